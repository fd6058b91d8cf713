"""Whether two texts say the same thing in other words."""

import re
from collections.abc import Callable
from functools import cached_property

from yoriai.index import tokens
from yoriai.index.english import STOP_WORDS
from yoriai.index.language import is_foreign
from yoriai.index.tokens import HAN, HIRAGANA
from yoriai.lifecycle.consolidation import particulars

SHARED_WORDS = 0.6
"""With this share of their words in common, two texts are alike whatever a model makes of them."""
_FEWEST_SHARED_WORDS = 0.3

_STOP_TERMS = frozenset(tokens.terms(" ".join(STOP_WORDS)))
_PLAINLY_ENGLISH = frozenset(
    tokens.terms("the and with that this are were have has you your our they their from it it's i'm should will")
)
_JAPANESE_OR_CHINESE = re.compile(f"[{HAN}{HIRAGANA}]")
_PARTICLES = re.compile(f"[{HIRAGANA}]+")
_CAPITALISED = re.compile(r"(?<![.!?:\n\"“] )(?<![\"“\n])(?<!^)\b[A-ZÀ-Þ]\w+")


class Wording:
    def __init__(self, text: str) -> None:
        self.text = text
        self.terms = frozenset(tokens.terms(text))
        self.key_terms = frozenset(term for term in self.terms - _STOP_TERMS if not _PARTICLES.fullmatch(term))
        self.particulars = particulars.of(text)

    @cached_property
    def names(self) -> set[str]:
        return set(tokens.terms(" ".join(_CAPITALISED.findall(self.text)))) - _STOP_TERMS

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


def are_alike(first: Wording, second: Wording, mean_the_same: Callable[[], bool]) -> bool:
    """`mean_the_same` asks the embeddings. It is a last resort, and never overrules the words."""
    shared = overlap(first.key_terms, second.key_terms)
    if shared < _FEWEST_SHARED_WORDS or first.particulars != second.particulars:
        return False
    if first.terms == second.terms:
        return True
    if not (first.is_understood or second.is_understood):
        return False
    only_first, only_second = first.terms - second.terms, second.terms - first.terms
    if particulars.are_opposed(only_first, only_second) or first.denied & only_second or second.denied & only_first:
        return False
    if first.names - second.terms and second.names - first.terms:  # each is about someone or somewhere else
        return False
    return shared >= SHARED_WORDS or mean_the_same()
