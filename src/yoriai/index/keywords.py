"""An inverted index, scored with BM25."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from yoriai.index.arrays import Array, Growing

COUNT_BITS = 4
"""A posting is one uint32: the row, then this many bits for the term's count in it."""

_K1 = 1.0
_B = 0.5
_UNSEEN_ROWS = 20  # or in a store of three memories, any word that is there would look common
_BYTES_A_TERM = 190  # its text, its bytearray and its place in the dictionary


class Matches(NamedTuple):
    """Where a list of terms occurs, among the allowed rows. The first three have an item a posting."""

    rows: Array
    terms: Array
    weights: Array
    frequencies: Array
    """For each term, the number of allowed rows that have it."""
    rarities: Array
    """For each term, its inverse document frequency."""


class KeywordIndex:
    def __init__(self) -> None:
        self._postings: defaultdict[str, bytearray] = defaultdict(bytearray)
        self.lengths = Growing(np.float32)
        self._total_length = self._dropped_length = self._dropped_rows = 0

    @property
    def nbytes(self) -> int:
        return 4 * self._total_length + _BYTES_A_TERM * len(self._postings)

    def append(self, vocabulary: Sequence[str], ends: Array, postings: Array, lengths: Array) -> None:
        data = (postings + np.uint32(len(self.lengths) << COUNT_BITS)).tobytes()
        start, all_postings = 0, self._postings
        for term, end in zip(vocabulary, (ends * 4).tolist(), strict=True):
            all_postings[term] += data[start:end]
            start = end
        self.lengths.extend(lengths)
        self._total_length += int(lengths.sum())

    def drop(self, rows: Array) -> None:
        """Their postings stay, and searches mask them out."""
        self._dropped_rows += len(rows)
        self._dropped_length += int(self.lengths.values[rows].sum())

    def frequency(self, term: str) -> int:
        """An upper bound on the rows that have this term: it counts dropped and private ones."""
        return len(self._postings.get(term, b"")) // 4

    def rows(self, term: str) -> Array:
        postings = np.frombuffer(self._postings.get(term, b""), "<u4")
        return np.asarray(postings >> COUNT_BITS, np.intp)

    def row_list(self, term: str) -> list[int]:
        """As `rows`, but quicker for a rare term."""
        postings = self._postings.get(term)
        return [posting >> COUNT_BITS for posting in array("I", postings)] if postings else []

    def rows_of_any(self, terms: Sequence[str]) -> tuple[Array, Array]:
        """For every posting of these terms: its row, and its term's place in the list."""
        postings, numbers = self._joined(terms)
        return (postings >> COUNT_BITS).astype(np.intp), numbers

    def _joined(self, terms: Sequence[str]) -> tuple[Array, Array]:
        lists = [self._postings.get(term, b"") for term in terms]
        return np.frombuffer(b"".join(lists), "<u4"), np.arange(len(terms)).repeat([len(own) >> 2 for own in lists])

    def match(self, terms: Sequence[str], emphasis: Array, allowed: Array, population: int) -> Matches:
        """Rarity is measured among the allowed rows, so a score says nothing of the others."""
        postings, numbers = self._joined(terms)
        rows = (postings >> COUNT_BITS).astype(np.intp)
        if population < len(allowed):
            kept = allowed[rows].nonzero()[0]
            postings, rows, numbers = postings[kept], rows[kept], numbers[kept]
        ends = numbers.searchsorted(np.arange(len(terms) + 1))
        frequencies = ends[1:] - ends[:-1]
        rarities = np.log((population + _UNSEEN_ROWS) / (frequencies + 0.5), dtype=np.float32) * emphasis
        counts = (postings & (1 << COUNT_BITS) - 1).astype(np.float32)
        mean_length = max(self._total_length - self._dropped_length, 1) / max(len(self.lengths) - self._dropped_rows, 1)
        damping = _K1 * (1 - _B) + (_K1 * _B / mean_length) * self.lengths.values[rows]
        weights = (rarities * (_K1 + 1)).repeat(frequencies) * counts / (counts + damping)
        return Matches(rows, numbers, weights, frequencies, rarities)
