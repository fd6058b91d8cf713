"""When a fact holds: from <= t < until. A bound may be a year, a month, a day, an instant, or open."""

import re
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

from yoriai.model import clock
from yoriai.model.errors import InvalidInput

Moment = clock.When | int
"""A time, or a date as coarse as "2024-03", "2024" or 2024."""

OPEN = ".."
"""How ISO 8601 writes a bound that is open."""
FOREVER = 2**62

_DATE = re.compile(r"([0-9]{4})(?:[-/]([0-9]{1,2})(?:[-/]([0-9]{1,2}))?)?")


class Bound(NamedTuple):
    """A date as it was written, and the stretch of time that it covers."""

    text: str | None
    start: int
    end: int


BEGINNING = Bound(None, -FOREVER, -FOREVER)
NEVER = Bound(None, FOREVER, FOREVER)


class Span(NamedTuple):
    start: int = -FOREVER
    end: int = FOREVER

    @classmethod
    def at(cls, instant: int) -> "Span":
        return cls(instant, instant + 1)


def instant(micros: int, zone: tzinfo) -> Bound:
    return Bound(clock.to_datetime(micros).astimezone(zone).isoformat(), micros, micros)


def bound(value: object, zone: tzinfo, name: str) -> Bound:
    """A year, month or day is read in `zone`, and so is a time with no offset."""
    text = value
    if isinstance(value, int) and not isinstance(value, bool) and 0 < value < 10_000:
        text = f"{value:04}"
    elif isinstance(value, date) and not isinstance(value, datetime):
        text = value.isoformat()
    try:
        if isinstance(text, str) and (match := _DATE.fullmatch(text.strip())):
            return _calendar_bound(*(int(part) for part in match.groups() if part), zone=zone)
        moment = clock.parse_time(value, zone)
    except ValueError:
        raise InvalidInput(
            f"{name} must be a year, month, day or time, such as '2024', '2024-03', '2024-03-01' or "
            f"'2024-03-01T09:00+09:00'; not {value!r:.80}."
        ) from None
    micros = clock.to_micros(moment)
    return Bound(moment.isoformat(), micros, micros)


def start_bound(value: object, zone: tzinfo, name: str = "valid_from") -> Bound:
    return BEGINNING if value is None or value == OPEN else bound(value, zone, name)


def end_bound(value: object, zone: tzinfo, name: str = "valid_until") -> Bound:
    return NEVER if value is None or value == OPEN else bound(value, zone, name)


def between(first: Bound, last: Bound) -> Span:
    """Equal bounds mean that whole year, month or day."""
    end = last.end if last.start == first.start else last.start
    if end <= first.start:
        raise InvalidInput(
            f"The interval from {first.text} until {last.text} "
            f"{'is empty' if end == first.start else 'ends before it starts'}. Check both dates."
        )
    return Span(first.start, end)


def _calendar_bound(year: int, month: int | None = None, day: int | None = None, *, zone: tzinfo) -> Bound:
    first = clock.parse_time(date(year, 1 if month is None else month, 1 if day is None else day), zone)
    if month is None:
        following, width = first.replace(year=year + 1), 4
    elif day is None:
        following, width = (first + timedelta(days=31)).replace(day=1), 7
    else:
        following, width = first + timedelta(days=1), 10
    return Bound(first.isoformat()[:width], clock.to_micros(first), clock.to_micros(following))
