"""Instants. The ledger keeps them as microseconds since 1970 in UTC, whatever the process's TZ."""

import re
import time
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from yoriai.model import checks, limits
from yoriai.model.errors import InvalidInput

When = datetime | date | str
Duration = timedelta | float | str

SECOND = 1_000_000
DAY = 86_400 * SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800, "y": 31_557_600}
_DURATION = re.compile(r"([0-9]+(?:\.[0-9]+)?)\s*([smhdwy]?)")


def now() -> int:
    return time.time_ns() // 1_000


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def to_datetime(micros: int, utc_offset: int | None = None) -> datetime:
    moment = _EPOCH + timedelta(microseconds=micros)
    return moment.astimezone(timezone(timedelta(seconds=utc_offset))) if utc_offset else moment


def parse_time(value: object, zone: tzinfo, name: str = "time") -> datetime:
    """Read an instant. One without an offset is in `zone`, and a bare date is its midnight."""
    moment = value
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value.strip())
        except ValueError:
            moment = None
    elif isinstance(value, date) and not isinstance(value, datetime):
        moment = datetime(value.year, value.month, value.day)
    # The first and last years cannot be shown in every zone.
    if not isinstance(moment, datetime) or not 1 < moment.year < 9999:
        raise InvalidInput(
            f"{name} must be a date or a time such as '2024-03-01' or '2024-03-01T09:00+09:00', "
            f"not {checks.shown(value)}."
        )
    return moment.replace(tzinfo=zone) if moment.utcoffset() is None else moment


def parse_duration(value: object, name: str) -> float:
    """Read a length of time, in seconds."""
    seconds = 0.0
    if isinstance(value, timedelta):
        seconds = value.total_seconds()
    elif isinstance(value, str) and (match := _DURATION.fullmatch(value.strip())):
        seconds = float(match[1]) * _UNIT_SECONDS[match[2]]
    elif isinstance(value, int | float) and not isinstance(value, bool):
        seconds = value
    if not 0 < seconds <= limits.SECONDS:
        raise InvalidInput(
            f"{name} must be a positive number of seconds, a timedelta, or text such as '90m', "
            f"'12h' or '30d', up to 200 years; not {checks.shown(value)}."
        )
    return float(seconds)


def parse_zone(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (LookupError, ValueError, TypeError, OSError):
        raise InvalidInput(f"{checks.shown(name)} is not a time zone. Use a name such as 'Asia/Tokyo'.") from None
