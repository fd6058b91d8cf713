"""Calendar arithmetic on local times. Weeks start on Monday."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

Span = tuple[datetime, datetime]


def day(start: datetime, count: int = 1) -> Span:
    return start, start + timedelta(days=count)


def months(year: int, month: int, count: int = 1) -> Span:
    """`month` may run past either end of the year."""
    first, last = (divmod(12 * year + month - 1 + step, 12) for step in (0, count))
    return datetime(first[0], first[1] + 1, 1), datetime(last[0], last[1] + 1, 1)


def third(span: Span, which: int) -> Span:
    """The early (0), middle (1) or late (2) part, in whole days."""
    days = (span[1] - span[0]).days
    return span[0] + timedelta(days=days * which // 3), span[0] + timedelta(days=-(-days * (which + 1) // 3))


@dataclass(frozen=True)
class Anchor:
    now: datetime
    lean: int

    @property
    def today(self) -> datetime:
        return datetime(self.now.year, self.now.month, self.now.day)

    def shifted(self, unit: str, steps: int) -> Span:
        """The calendar day, week, weekend, month or year that many steps from this one."""
        if unit == "day":
            return day(self.today + timedelta(days=steps))
        if unit == "week":
            return day(self.weekday(0, steps)[0], 7)
        if unit == "weekend":
            return day(self.weekday(5, steps)[0], 2)
        if unit == "month":
            return months(self.now.year, self.now.month + steps)
        return months(self.now.year + steps, 1, 12)

    def trailing(self, unit: str, count: int) -> Span:
        days = {"day": 1, "week": 7, "month": 31, "year": 366}[unit] * count
        return day(self.today - timedelta(days=days), days + 1)

    def weekday(self, number: int, weeks: int) -> Span:
        return day(self.today + timedelta(days=number - self.today.weekday(), weeks=weeks))

    def nearest_weekday(self, number: int, direction: int = 0) -> Span:
        return self.choose([self.weekday(number, weeks) for weeks in (-1, 0, 1)], direction)

    def yearly(self, span_in: Callable[[int], Span], year: int | None, direction: int = 0) -> Span:
        if year is not None:
            return span_in(year)
        spans = []
        for candidate in range(self.now.year - 1, self.now.year + 2):
            try:
                spans.append(span_in(candidate))
            except ValueError:  # 29 February
                continue
        return self.choose(spans, direction)

    def choose(self, spans: list[Span], direction: int) -> Span:
        """The last that is over (-1), the next to begin (1), or else the one that `lean` prefers."""
        if direction:
            spans = [span for span in spans if (span[1] <= self.now if direction < 0 else span[0] > self.now)]
        elif self.lean:
            spans = [span for span in spans if (span[0] <= self.now if self.lean < 0 else span[1] > self.now)]
        return min(spans, key=lambda span: max(span[0] - self.now, self.now - span[1]))


class Rule(NamedTuple):
    pattern: str
    resolve: Callable[[re.Match[str], Anchor], Span]
    is_relative: bool = False
