"""Whether a question gives away erased text.

It does when it shares a word, or a run of words, with that text and no remaining memory has it.
Only some remaining memories are read, so any error is on the side of withholding a question.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise, takewhile

from yoriai.index import tokens
from yoriai.ledger.database import rows_in
from yoriai.ledger.query_use import MINE
from yoriai.ledger.tenant import View

Piece = str | tuple[str, ...]

_RUN = 4
_NEWEST_WITNESSES = 300
_WITNESS_CHARS = 20_000
_MOST_SIEVED = 400
_SHORTEST_STEM = 3
_HIRAGANA = re.compile(f"[{tokens.HIRAGANA}]+")


def words(terms: Sequence[str]) -> set[str]:
    """The terms that carry meaning. Two hiragana are as likely to be grammar as a word, so it takes three."""
    found = set(terms) - tokens.STOP_TERMS
    if kana := {term for term in found if not term.isascii() and _HIRAGANA.fullmatch(term)}:
        found -= kana
        found.update(first + second[1:] for first, second in pairwise(terms) if first in kana and second in kana)
    return found


def pieces(terms: Sequence[str]) -> set[Piece]:
    return {*words(terms), *zip(*(terms[start:] for start in range(_RUN)), strict=False)}


def contains(terms: Sequence[str], run: Sequence[str]) -> bool:
    return run[0] in terms and "\0".join(("", *run, "")) in "\0".join(("", *terms, ""))


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def pieces_of(texts: Iterable[str]) -> set[Piece]:
    return {piece for text in texts for piece in pieces(tokens.terms(text))}


def unwitnessed(view: View, suspects: set[Piece], ids: Sequence[str] | None = None) -> set[Piece]:
    """The suspects that these memories, or else the newest, do not contain.

    Another agent's private memory excuses nothing, or what an erasure spares would tell of its words.
    """
    remaining = set(suspects)
    if not remaining:
        return remaining
    select = f"SELECT title, speaker, substr(content, 1, {_WITNESS_CHARS}) FROM memories WHERE tenant = ? AND {MINE}"
    bound = (view.tenant, view.agent or "")
    for texts in (
        view.rows(f"{select} ORDER BY seq DESC LIMIT {_NEWEST_WITNESSES}", bound)
        if ids is None
        else rows_in(view, f"{select} AND id IN ({{}})", bound, ids)
    ):
        remaining -= pieces(tokens.terms(" ".join(filter(None, texts))))
        if not remaining:
            break
    return remaining


class Sieve:
    """Finds the texts that may have any of some pieces. Looking for substrings is far quicker than making terms."""

    def __init__(self, wanted: Collection[Piece], sources: Iterable[str]) -> None:
        """`sources` are the texts that the pieces came from."""
        self._groups: list[list[str]] = [[]]
        if len(wanted) <= _MOST_SIEVED:
            spellings = defaultdict[str, set[str]](set)
            for word, term in (pair for text in sources for pair in tokens.words_and_terms(text)):
                spellings[term].add(word)
            runs = ((piece,) if isinstance(piece, str) else piece for piece in wanted)
            self._groups = [sorted((_needle(term, spellings[term]) for term in run), key=len)[::-1] for run in runs]

    def places(self, texts: Sequence[str]) -> set[int]:
        folded = list(map(tokens.normalise, texts))
        whole, found = "\n".join(folded), set[int]()
        having: dict[str, list[int]] = {}
        for needles in self._groups:
            if not needles:
                return set(range(len(texts)))
            if (longest := needles[0]) not in having:
                having[longest] = [at for at, text in enumerate(folded) if longest in text] if longest in whole else []
            places = having[longest]
            for needle in needles[1:]:
                places = [at for at in places if needle in folded[at]]
            found.update(places)
        return found


def _needle(term: str, spellings: set[str]) -> str:
    """What the word's spellings start with, and its other forms too unless they are irregular."""
    stem = _common_start([term, *spellings])
    return stem if len(stem) >= _SHORTEST_STEM or not spellings else _common_start(spellings)


def _common_start(spellings: Collection[str]) -> str:
    columns = takewhile(lambda letters: len(set(letters)) == 1, zip(*spellings, strict=False))
    return "".join(letters[0] for letters in columns)
