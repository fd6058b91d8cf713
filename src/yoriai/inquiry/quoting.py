"""Whether a question gives away erased text.

It does when it shares a word, or a run of words, with that text and no remaining memory has it.
Only some remaining memories are read, so any error is on the side of withholding a question.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from yoriai.index import tokens
from yoriai.index.english import STOP_WORDS
from yoriai.ledger.database import rows_in
from yoriai.ledger.tenant import View

Piece = str | tuple[str, ...]

_RUN = 4
_NEWEST_WITNESSES = 300
_WITNESS_CHARS = 20_000
_STOP_TERMS = frozenset(tokens.terms(" ".join(STOP_WORDS)))
_HIRAGANA = re.compile(f"[{tokens.HIRAGANA}]+")


def words(terms: Sequence[str]) -> set[str]:
    """The terms that carry meaning. Two hiragana are as likely to be grammar as a word, so it takes three."""
    found = set(terms) - _STOP_TERMS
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


def unwitnessed(view: View, suspects: set[Piece], likely_ids: Sequence[str]) -> set[Piece]:
    """The suspects that neither these memories nor the newest ones contain."""
    remaining = set(suspects)
    select = f"SELECT title, speaker, substr(content, 1, {_WITNESS_CHARS}) FROM memories WHERE tenant = ?"

    def newest() -> Iterator[tuple[str | None, ...]]:
        yield from view.rows(f"{select} ORDER BY seq DESC LIMIT {_NEWEST_WITNESSES}", (view.tenant,))

    likely = rows_in(view, f"{select} AND id IN ({{}})", (view.tenant,), likely_ids)
    for texts in chain(likely, newest()) if remaining else ():
        remaining -= pieces(tokens.terms(" ".join(filter(None, texts))))
        if not remaining:
            break
    return remaining
