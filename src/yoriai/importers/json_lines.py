"""JSON Lines with MemoryEntry's fields. Any other field is kept as metadata."""

from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from yoriai.model.errors import InvalidInput
from yoriai.store.drafts import FIELDS


def read(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                row = orjson.loads(line)
            except orjson.JSONDecodeError as error:
                raise InvalidInput(f"Line {number} is not JSON: {error.msg}.") from None
            if not isinstance(row, dict):
                raise InvalidInput(f"Line {number} is not a JSON object.")
            entry = {key: value for key, value in row.items() if key in FIELDS}
            if extra := {key: value for key, value in row.items() if key not in FIELDS}:
                entry["metadata"] = {**extra, **(entry.get("metadata") or {})}
            yield entry
