"""Whether two texts say the same thing, or nearly so, in other words."""

import re
from collections.abc import Callable
from functools import cached_property

from yoriai.index import tokens
from yoriai.index.language import is_foreign
from yoriai.index.tokens import HAN, HIRAGANA, KATAKANA, STOP_TERMS
from yoriai.lifecycle.consolidation import particulars

# The share of their key terms that two texts have in common.
_NEARLY_ALL, MOST, _SOME = 0.8, 0.6, 0.3
_FEWEST_IN_COMMON = 3
_COSINE_ALLOWANCE = 0.15
"""How much less is asked of the model when most of the words agree."""

_PLAINLY_ENGLISH = frozenset(
    tokens.terms("the and with that this are were have has you your our they their from it it's i'm should will")
)
_JAPANESE_OR_CHINESE = re.compile(f"[{HAN}{HIRAGANA}]")
_PARTICLES = re.compile(f"[{HIRAGANA}]+")
_NAME = re.compile(
    r"(?<=[^.!?:\s] )[A-ZÀ-Þ]\w+"  # a capital inside a sentence
    r"|^[A-ZÀ-Þ]\w+(?='s | (?:[A-Z(]|(?:is|was|has|had|will|[a-z]{2,}(?:ed|[^s]s))\b))"  # the subject of the first
    rf"|[{HAN}{KATAKANA}]{{1,16}}(?=さん|様|氏|先生)"
)


class Wording:
    def __init__(self, text: str) -> None:
        self.text = text
        self.terms = frozenset(tokens.terms(text))
        self.key_terms = self.terms - STOP_TERMS
        if not text.isascii():
            self.key_terms = frozenset(term for term in self.key_terms if not _PARTICLES.fullmatch(term))

    @cached_property
    def particulars(self) -> tuple[str, ...]:
        return particulars.of(self.text)

    @cached_property
    def names(self) -> set[str]:
        return set(tokens.key_terms(" ".join(_NAME.findall(self.text))))

    @cached_property
    def denied(self) -> set[str]:
        return particulars.denied_terms(self.text)

    @cached_property
    def is_understood(self) -> bool:
        """Its numbers and negations can be seen only in English, Japanese and Chinese."""
        if is_foreign(self.text):
            return bool(_JAPANESE_OR_CHINESE.search(self.text))
        return not _PLAINLY_ENGLISH.isdisjoint(self.terms)


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    return 2 * len(first & second) / max(len(first) + len(second), 1)


def are_alike(first: Wording, second: Wording, cosine: Callable[[], float | None], least_cosine: float) -> bool:
    """The fewer words they share, the more the model must agree. It can never overrule the words."""
    shared = overlap(first.key_terms, second.key_terms)
    if shared < _SOME or first.particulars != second.particulars:
        return False
    if first.terms == second.terms:
        return True
    if not (first.is_understood or second.is_understood) or _disagree(first, second):
        return False
    if shared >= _NEARLY_ALL:
        return True
    has_most = shared >= MOST and len(first.key_terms & second.key_terms) >= _FEWEST_IN_COMMON
    similarity = cosine()
    return has_most if similarity is None else similarity >= least_cosine - _COSINE_ALLOWANCE * has_most


def _disagree(first: Wording, second: Wording) -> bool:
    """They are about different people or places, or one has a word's opposite."""
    only_first, only_second = first.terms - second.terms, second.terms - first.terms
    return bool(
        (first.names & only_first and second.names & only_second)
        or particulars.are_opposed(only_first, only_second)
        or first.denied & only_second
        or second.denied & only_first
    )
