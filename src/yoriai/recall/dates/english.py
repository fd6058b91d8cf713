"""English dates. The patterns run on case-folded text."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from yoriai.index.english import MONTHS, WEEKDAYS
from yoriai.recall.dates.calendar import Anchor, Rule, Span, day, months, third

Match = re.Match[str]

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {word: number for number, word in enumerate(_NUMBERS, 1)}
_COUNTS |= {"a": 1, "an": 1, "a couple of": 2, "a couple": 2, "a few": 3, "few": 3, "several": 4}
_STEPS = {"last": -1, "this past": -1, "previous": -1, "this": 0, "next": 1, "this coming": 1}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_THIRDS = {"early": 0, "start of": 0, "beginning of": 0, "mid": 1, "middle of": 1, "late": 2, "end of": 2}
_WEEKS = {"first": 0, "second": 1, "third": 2, "fourth": 3, "last": -1}
_DAYS = {
    "day before yesterday": -2,
    "day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "tomorrow": 1,
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening"), 0),
}


def _any(name: str, words: Iterable[str]) -> str:
    return f"(?P<{name}>{'|'.join(sorted(words, key=len, reverse=True))})"


_MONTH = _any("month", {*MONTHS, *(month[:3] for month in MONTHS), "sept"}) + r"\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?:\s*,?\s*(?:of )?(?P<year>[12]\d{3})\b)?"
_STEP = _any("step", _STEPS)
_UNIT = r"(?P<unit>day|weekend|week|month|year)s?\b"
_COUNT = _any("count", [*_COUNTS, r"\d{1,3}"])
_WEEKDAY = _any("weekday", WEEKDAYS) + r"\b"
_PART = rf"(?:{_any('part', _THIRDS)}[- ]|{_any('week', _WEEKS)} week(?:end)? of )"


def _year(match: Match) -> int | None:
    return int(match["year"]) if match["year"] else None


def _month(match: Match) -> int:
    return next(number for number, name in enumerate(MONTHS, 1) if name.startswith(match["month"]))


def _count(match: Match) -> int:
    return _COUNTS.get(match["count"]) or int(match["count"])


def _date(match: Match, anchor: Anchor) -> Span:
    return anchor.yearly(lambda year: day(datetime(year, _month(match), int(match["day"]))), _year(match))


def _whole_month(match: Match, anchor: Anchor) -> Span:
    parts = match.groupdict()
    span = anchor.yearly(lambda year: months(year, _month(match)), _year(match), _STEPS.get(parts.get("step") or "", 0))
    if week := parts.get("week"):
        return day(span[_WEEKS[week] < 0] + timedelta(weeks=_WEEKS[week]), 7)
    return third(span, _THIRDS[parts["part"]]) if parts.get("part") else span


def _season(match: Match, anchor: Anchor) -> Span:
    if not (match["step"] or match["year"]):
        raise ValueError("a season alone is seldom a date")
    return anchor.yearly(
        lambda year: months(year, _SEASONS[match["season"]], 3), _year(match), _STEPS.get(match["step"], 0)
    )


def _ago(match: Match, anchor: Anchor) -> Span:
    unit, count = match["unit"], _count(match)
    if "few" in match["count"] or match["count"] == "several":
        return anchor.shifted(unit, -count - 2)[0], anchor.shifted(unit, -2)[1]
    if unit == "week":  # the days around then, which a calendar week may barely include
        return day(anchor.shifted("day", -7 * count - 3)[0], 7)
    return anchor.shifted(unit, -count)


def _weekday(match: Match, anchor: Anchor) -> Span:
    number, step = WEEKDAYS.index(match["weekday"]), _STEPS[match["step"]]
    return anchor.nearest_weekday(number, step) if step else anchor.weekday(number, 0)


_NUMERIC = (
    Rule(
        r"(?<![\w-])(\d{4})([-/.])(\d\d?)\2(\d\d?)(?![\d-])",
        lambda match, _: day(datetime(int(match[1]), int(match[3]), int(match[4]))),
    ),
)
_WITH_A_MONTH = (
    Rule(rf"\b{_MONTH} (?:the )?{_DAY}{_YEAR}", _date),
    Rule(rf"\b{_DAY} (?:of )?{_MONTH}{_YEAR}", _date),
    Rule(rf"\b{_PART}{_MONTH}{_YEAR}", _whole_month),
    Rule(rf"\b{_MONTH}\s*,?\s*(?:of )?(?P<year>[12]\d{{3}})\b", _whole_month),
    Rule(rf"\b{_STEP} {_MONTH}{_YEAR}", _whole_month, True),
    # May, March, April and June are other words too, so a month alone needs a preposition.
    Rule(
        rf"(?:(?<=\bin )|(?<=during )|(?<=since )|(?<=until )|(?<=before )|(?<=between )|(?<=from )){_MONTH}{_YEAR}",
        _whole_month,
    ),
)
_WITH_A_TIME_WORD = (
    Rule(rf"\b(?:{_STEP} )?{_any('season', _SEASONS)}\b{_YEAR}", _season),
    Rule(rf"\b{_any('word', _DAYS)}\b", lambda match, anchor: anchor.shifted("day", _DAYS[match["word"]]), True),
    Rule(rf"\b{_COUNT} {_UNIT} (?:ago|back)\b", _ago, True),
    Rule(
        rf"\b(?:the|this) (?:last|past) (?:{_COUNT} )?(?P<unit>day|week|month|year)s?\b(?! of)",
        lambda match, anchor: anchor.trailing(match["unit"], _count(match) if match["count"] else 1),
        True,
    ),
    Rule(
        rf"\b{_WEEKDAY} (?:of )?{_STEP} week\b",
        lambda match, anchor: anchor.weekday(WEEKDAYS.index(match["weekday"]), _STEPS[match["step"]]),
        True,
    ),
    Rule(rf"\b{_STEP} {_WEEKDAY}", _weekday, True),
    Rule(
        rf"\b{_STEP} {_UNIT}(?! of)", lambda match, anchor: anchor.shifted(match["unit"], _STEPS[match["step"]]), True
    ),
    Rule(
        rf"(?:(?<=\bon )|(?<=since )){_WEEKDAY}",
        lambda match, anchor: anchor.nearest_weekday(WEEKDAYS.index(match["weekday"])),
        True,
    ),
)
_YEAR_ALONE = (
    # Not the digits of an id, a price or a decimal.
    Rule(
        r"(?<![\w#$/.])(?<![a-z]-)(1\d{3}|20\d\d)(?![\w/]|[-.](?![12]\d{3}\b)\w)",
        lambda match, _: months(int(match[1]), 1, 12),
    ),
)

_MONTH_STARTS = [month[:3] for month in MONTHS]
_TIME_WORDS = [*_SEASONS, "day", "week", "month", "year", "night", "tomorrow", "morning", "afternoon", "evening"]


def rules_for(text: str) -> tuple[Rule, ...]:
    """The rules that could match, most specific first. Finding out is far quicker than running them all."""
    has = text.__contains__
    by_month = _WITH_A_MONTH if any(map(has, _MONTH_STARTS)) else ()
    return _NUMERIC + by_month + (_WITH_A_TIME_WORD if any(map(has, _TIME_WORDS)) else ()) + _YEAR_ALONE
