"""How alike questions are, by their words and, where they have vectors, by their meaning."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from yoriai.index import tokens
from yoriai.index.arrays import Array, Growing, top, unit
from yoriai.inquiry import quoting
from yoriai.inquiry.log import packing
from yoriai.inquiry.log.reader import LogRow, QueryLog
from yoriai.ledger.tenant import Space
from yoriai.providers.cipher import WrongKey

T = TypeVar("T")

_MEANING = 0.6


class Question(NamedTuple):
    text: str
    vector: Array | None = None


class Questions(Generic[T]):
    """A growing set of questions, each with an item of the caller's."""

    def __init__(self, space: Space | None) -> None:
        self.items: list[T] = []
        self._dimensions = space.dimensions if space else 1
        self._vectors = Growing(np.float32, self._dimensions)
        self._meaning = Growing(np.float32)
        self._sizes = Growing(np.float32)
        self._postings: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, question: Question, item: T) -> None:
        words, vector = _words(question.text), self._usable(question.vector)
        for word in words:
            self._postings[word].append(len(self.items))
        self._sizes.extend([len(words) or 1])
        self._vectors.extend([np.zeros(self._dimensions) if vector is None else vector])
        self._meaning.extend([0 if vector is None else _MEANING])
        self.items.append(item)

    def likeness(self, question: Question) -> Array:
        """From 0 to 1 for each question, where 1 is the same question."""
        count, words = len(self.items), _words(question.text)
        covered, shared, total = np.zeros(count, np.float32), np.zeros(count, np.float32), 0.0
        for word in words:
            rows = self._postings.get(word, ())
            # A word that most questions have, such as the user's name, says little.
            total += (rarity := math.log1p(count / max(len(rows), 1)))
            if rows:
                where = np.array(rows)
                covered[where] += rarity
                shared[where] += 1
        wording: Array = np.sqrt(covered / (total or 1) * shared / self._sizes.values)
        if (vector := self._usable(question.vector)) is None:
            return wording
        return wording + self._meaning.values * ((self._vectors.values @ vector).clip(0, 1) - wording)  # type: ignore[no-any-return]

    def nearest(self, question: Question, count: int, least: float = 0.0) -> list[tuple[T, float]]:
        """The likest first, and of equals the newest."""
        scores = self.likeness(question)
        rows = [row for row in top(scores, count).tolist() if scores[row] > least]
        return [(self.items[row], float(scores[row])) for row in sorted(rows, key=lambda row: (-scores[row], -row))]

    def _usable(self, vector: Array | None) -> Array | None:
        return unit(vector) if vector is not None and len(vector) == self._dimensions else None


def questions_of(log: QueryLog, rows: Iterable[LogRow], space: Space | None) -> Iterator[tuple[LogRow, Question]]:
    """The rows whose wording can be read. A vector from an earlier model is left out."""
    for row in rows:
        try:
            if row.question:
                text = packing.unpack_json(row.question, row.id, "question", log.cipher)["text"]
                current = space and row.space in (None, space.number)
                vector = packing.unpack_vector(row.vec, row.id, log.cipher) if row.vec and current else None
                yield row, Question(text, vector)
        except WrongKey:
            pass
        except packing.CORRUPT:
            log.skip(row.id)


def _words(text: str) -> set[str]:
    terms = tokens.terms(text)
    return quoting.words(terms) or set(terms)
