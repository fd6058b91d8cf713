"""Dates as people type them, turned into ISO text. An ambiguous one is never guessed."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

from dateutil import parser

from yoriai.model.errors import InvalidInput

ORDERS = ("dmy", "mdy", "ymd")

_NUMERIC = re.compile(r"(?<![\d:])(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{1,4})(?![\d:])")
_CJK_DATE = re.compile(r"(\d{4}) ?[年년] ?(\d+) ?[月월] ?(\d+) ?[日일](?: ?\(.\))?")
_CJK_TIME = re.compile(r"(\d+)時(\d+)分(?:(\d+)秒)?")
_EPOCH = re.compile(r"\d{9,10}(\.\d+)?|\d{12,13}")
_LONGEST = 80


class AmbiguousDate(InvalidInput):
    """The date can be read in two ways."""


def to_iso(value: object, order: str | None) -> str:
    if len(given := str(value).strip()) > _LONGEST:
        raise _not_a_date(given)
    text = unicodedata.normalize("NFKC", given).strip()
    if _EPOCH.fullmatch(text):
        seconds = float(text)
        return datetime.fromtimestamp(seconds / 1_000 if seconds > 1e10 else seconds, UTC).isoformat()
    for read in (date.fromisoformat, datetime.fromisoformat):
        with suppress(ValueError):
            return read(text).isoformat()
    plain = _CJK_TIME.sub(lambda time: f"{time[1]}:{time[2]}:{time[3] or 0}", _CJK_DATE.sub(r"\1-\2-\3 ", text))
    plain = _NUMERIC.sub(lambda found: _in_order(found, order), plain, count=1)
    # dateutil reads "GMT+9" as POSIX does, nine hours west, which no person means.
    plain = re.sub(r"(?:GMT|UTC)(?=[+-])", "", plain)
    with suppress(ValueError, OverflowError):
        # Whatever the text leaves out differs between the two readings.
        first, second = (
            parser.parse(plain, default=default, tzinfos=_zone)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2, 1))
        )
        if first.date() == second.date():
            return first.isoformat() if first == second else first.date().isoformat()
    raise _not_a_date(text)


def _not_a_date(text: str) -> InvalidInput:
    return InvalidInput(f"{text!r:.80} is not a whole date. Write it like 2024-03-01 or 2024-03-01T09:00+09:00.")


def _in_order(found: re.Match[str], order: str | None) -> str:
    first, separator, second, third = found.groups()
    if len(first) == 4:
        order = "ymd"
    elif order is None and separator == "." and len(third) == 4:
        order = "dmy"  # nobody puts the month first with dots
    readings = set()
    for candidate in [order] if order else ORDERS[: 2 if len(third) == 4 else 3]:
        parts = dict(zip(candidate, (first, second, third), strict=True))
        with suppress(ValueError):
            year = "%Y" if len(parts["y"]) == 4 else "%y"
            readings.add(datetime.strptime("{y}-{m}-{d}".format(**parts), f"{year}-%m-%d").date().isoformat())
    if len(readings) > 1:
        raise AmbiguousDate(f"{found[0]} could be {' or '.join(sorted(readings))}. Give --date-order dmy, mdy or ymd.")
    if not readings:
        raise InvalidInput(f"{found[0]} is not a date{f' in the order {order}' if order else ''}.")
    return readings.pop()


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is None and name:
        raise ValueError  # an abbreviation such as CST or IST stands for several zones
    return None if offset is None else timezone(timedelta(seconds=offset))
