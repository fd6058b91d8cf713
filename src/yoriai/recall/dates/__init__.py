"""Dates and relative expressions in English and Japanese."""

import re
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import NamedTuple

from yoriai.index import tokens
from yoriai.recall.dates import english, japanese
from yoriai.recall.dates.calendar import Anchor, Rule, Span

_JOINS_A_RANGE = re.compile(r"\s*(?:to|until|till|through|thru|[-–—~〜]|から)\s*")
_OPENS_FORWARD = re.compile(r"\b(since|after)\s+$")
_OPENS_BACKWARD = re.compile(r"\b(before|until|prior to)\s+$")


class Mention(NamedTuple):
    phrase: str
    start: datetime
    end: datetime
    is_relative: bool
    side: int = 0
    """-1 for "before" this span, and 1 for "after" or "since" it."""


@cache
def _rules(rules: tuple[Rule, ...]) -> list[tuple[re.Pattern[str], Rule]]:
    return [(re.compile(rule.pattern), rule) for rule in rules]


def read(text: str, now: datetime, *, lean: int = 0) -> list[Mention]:
    """Every date in the text, in `now`'s zone.

    A date with no year, or a bare weekday, is the last one for `lean` -1, the next for 1, and the nearest for 0.
    """
    text, anchor = tokens.normalise(text), Anchor(now.replace(tzinfo=None), lean)
    found: list[tuple[int, int, Span, bool]] = []
    rules = english.rules_for(text) if text.isascii() else japanese.RULES + english.rules_for(text)
    for pattern, rule in _rules(rules):
        for match in pattern.finditer(text):
            # Rules are listed with the most specific first, and the first to claim some text keeps it.
            if not any(match.start() < end and start < match.end() for start, end, _, _ in found):
                with suppress(ValueError, OverflowError):  # such as 31 February
                    found.append((*match.span(), rule.resolve(match, anchor), rule.is_relative))
    mentions: list[Mention] = []
    opened = closed = 0
    for start, end, (first, last), is_relative in sorted(found):
        if not 1 < first.year <= last.year < 9999:
            continue
        first, last = first.replace(tzinfo=now.tzinfo), last.replace(tzinfo=now.tzinfo)
        gap = text[closed:start]
        is_between = gap.strip() == "and" and text[:opened].endswith("between ")
        if mentions and (is_between or _JOINS_A_RANGE.fullmatch(gap)):
            earlier = mentions[-1].start
            if (
                earlier.year != first.year
                and not re.search(r"\d{4}", mentions[-1].phrase)
                and not mentions[-1].is_relative
            ):
                with suppress(ValueError):  # "from March to May 2021": the year belongs to both
                    earlier = earlier.replace(year=first.year - (earlier.month > first.month))
            mentions[-1] = Mention(text[opened:end], min(earlier, first), last, is_relative)
        else:
            mentions.append(Mention(text[start:end], first, last, is_relative, _side(text[:start], text[end:])))
            opened = start
        closed = end
    return mentions


def _side(before: str, after: str) -> int:
    if _OPENS_FORWARD.search(before[-12:]) or after.startswith(("以降", "以来", "より後")):
        return 1
    return -1 if _OPENS_BACKWARD.search(before[-12:]) or after.startswith(("以前", "より前")) else 0
