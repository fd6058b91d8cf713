"""Facts in a JSON or JSON Lines file."""

import io
from collections.abc import Collection, Iterator
from datetime import UTC
from pathlib import Path
from typing import Any

from yoriai.importers import dates, json_values
from yoriai.model import checks, validity
from yoriai.model.errors import InvalidInput

_SYNONYMS = {"valid_to": "valid_until"}


def read(path: Path, ignore: Collection[str], date_order: str | None) -> Iterator[tuple[int, Any]]:
    """Each row after its line number. One that cannot be read is an InvalidInput."""
    if date_order is not None:
        checks.choice(date_order, "date_order", dates.ORDERS)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8. Save it in that encoding.") from None
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    ignored = {name.lower() for name in ignore}
    for line, _, row in json_values.read(io.StringIO(text)):
        try:
            yield line, _tidied(row, ignored, date_order) if isinstance(row, dict) else row
        except InvalidInput as error:
            yield line, error


def _tidied(row: dict[str, Any], ignored: Collection[str], date_order: str | None) -> dict[str, Any]:
    given = {key.strip().lower(): value for key, value in row.items() if value not in ("", None)}
    fields = {_SYNONYMS.get(key, key): value for key, value in given.items() if key not in ignored}
    for key in fields.keys() & {"valid_from", "valid_until"}:
        try:
            validity.start_bound(fields[key], UTC)
        except InvalidInput:
            fields[key] = dates.to_iso(fields[key], date_order)
    return fields
