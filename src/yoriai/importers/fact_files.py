"""Facts in a JSON or JSON Lines file."""

import io
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from yoriai.importers import json_values
from yoriai.model.errors import InvalidInput

_SYNONYMS = {"valid_to": "valid_until"}


def read(path: Path, ignore: Collection[str]) -> Iterator[tuple[int, Any]]:
    """Each row after its line number. One that cannot be read is an InvalidInput."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8. Save it in that encoding.") from None
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    ignored = {name.lower() for name in ignore}
    for line, _, row in json_values.read(io.StringIO(text)):
        if isinstance(row, dict):
            fields = {key.strip().lower(): value for key, value in row.items()}
            row = {
                _SYNONYMS.get(key, key): value for key, value in fields.items() if key not in ignored and value != ""
            }
        yield line, row
