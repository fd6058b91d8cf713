"""What can be told of a memory from its words alone, before any question is asked."""

import re
from collections.abc import Collection, Sequence

from yoriai.index import tokens
from yoriai.index.english import MONTHS, WEEKDAYS
from yoriai.index.tokens import HAN, HANGUL, KATAKANA

ASKS, ENDS_ASKING, FIRST_PERSON, SECOND_PERSON, TELLS_TIME, SPOKEN, HAS_TIME = (1 << bit for bit in range(7))

SUBJECT = "="
"""Marks a term of the name that a memory is about. No ordinary term starts with it."""

TIME_TERMS = frozenset(
    tokens.terms(" ".join((*MONTHS, *WEEKDAYS, *(month[:3] for month in MONTHS if month != "march"))))
    + tokens.terms(
        "yesterday today tonight tomorrow ago last next week weekend month year morning spring summer winter"
    )
    + tokens.terms("autumn fall day night afternoon evening sept recently 年 月 日 週 昨 朝 夜 晩")
    + ["のう", "とと", "さっ"]  # きのう, おととい, あさって
)
_FIRST_PERSON = frozenset(tokens.terms("i i'm i've i'll i'd my me we we're we've our 私 僕 俺 我"))
_SECOND_PERSON = frozenset(tokens.terms("you your you're you've 君 你"))
_YEAR = re.compile(r"[12][0-9]{3}")

_CAPITALISED = r"[A-ZÀ-ÞĀ-ŽΑ-ΩА-Я][\w'’-]*"
CASED_NAME = (
    rf"{_CAPITALISED}(?:(?:(?<=\b\w)\.)? (?:(?:of|the|de|del|la|von|van|der|da|di|du|al) ){{0,2}}{_CAPITALISED})*"
)
UNCASED_NAME = rf"[{HAN}{KATAKANA}{HANGUL}A-Za-z0-9][{HAN}{KATAKANA}{HANGUL}A-Za-z0-9・=]+"
# A name that opens a text and is then described: "Ada Lovelace (1815-1852) was", "文京区の区の木は".
_OPENING_NAME = re.compile(
    rf"""["“]?({CASED_NAME})["”]?(?= ?[(,]| (?:is|was|are|were) )"""
    r"|[《『「]?([^\x00-\x7f]{2,20}?)(?=[》』」（(，、はの是为])"
)
_QUALIFIER = re.compile(r"\s*[(（][^()（）]*[)）]$")


def of(content: str, terms: Sequence[str]) -> int:
    traits = 0
    if "?" in content or "？" in content:
        traits = ASKS | ENDS_ASKING if content.rstrip()[-1] in "?？" else ASKS
    if not _FIRST_PERSON.isdisjoint(terms):
        traits |= FIRST_PERSON
    if not _SECOND_PERSON.isdisjoint(terms):
        traits |= SECOND_PERSON
    if may_tell_time(content, terms):
        traits |= TELLS_TIME
    return traits


def may_tell_time(text: str, terms: Collection[str]) -> bool:
    """A quick test that every text with a date in it passes."""
    return not TIME_TERMS.isdisjoint(terms) or bool(_YEAR.search(text))


def subject(title: str | None, content: str) -> str:
    """The name that a memory is about, or nothing."""
    if title:
        return _QUALIFIER.sub("", title)
    opening = _OPENING_NAME.match(content)
    return opening[1] or opening[2] if opening else ""
