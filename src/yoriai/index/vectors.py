"""Nearest neighbours by cosine, over int8 vectors. A row has one vector for each of its passages."""

from functools import cached_property

import numpy as np
import simsimd

from yoriai.index.arrays import Array, Growing, top, unit

EXACT_UP_TO = 30_000
"""Past this many vectors, one bit a dimension picks a shortlist, and only that is scored."""

_CHUNK = 8_192
_SAMPLE = 192
_SMALL = 4_096


def quantise(vectors: Array) -> tuple[Array, Array]:
    """int8 codes, and for each the factor that turns it back into a unit vector."""
    peaks = np.maximum(np.maximum(vectors.max(axis=-1), -vectors.min(axis=-1)), 1e-30)
    rounded = np.rint(vectors * (127 / peaks)[..., None])
    lengths = np.sqrt(np.einsum("...i,...i", rounded, rounded))
    return rounded.astype(np.int8), 1 / np.maximum(lengths, 1)


class Probe:
    """A query vector, ready to compare."""

    def __init__(self, vector: Array) -> None:
        rounded = np.rint(vector * (127 / max(float(np.abs(vector).max()), 1e-30)))
        self.code = rounded.astype(np.int8)[None]
        self.scale = 1 / max(float(rounded @ rounded) ** 0.5, 1)


class VectorIndex:
    def __init__(self, dimensions: int) -> None:
        self._codes = Growing(np.int8, dimensions)
        self._scales = Growing(np.float32)
        self._owners = Growing(np.int32)
        self._first = Growing(np.int32)
        self.counts = Growing(np.int32)
        """Each row's number of vectors."""
        self._signs = _Signs(dimensions)
        self._sample = self._codes.values, self._scales.values
        self._sampled_at = 0

    def __len__(self) -> int:
        return len(self._scales)

    def reserve(self, vectors: int) -> None:
        self._codes.reserve(vectors)

    def append(self, counts: Array, codes: Array, scales: Array) -> None:
        rows = np.arange(len(self.counts), len(self.counts) + len(counts))
        self.counts.extend(counts)
        self._first.extend(counts)
        self.attach(rows, counts, codes, scales)

    def attach(self, rows: Array, counts: Array, codes: Array, scales: Array) -> None:
        """Give vectors to rows that have none."""
        self._first.values[rows] = len(self) + counts.cumsum() - counts
        self.counts.values[rows] = counts
        self._owners.extend(rows.repeat(counts))
        self._codes.extend(codes)
        self._scales.extend(scales)

    def nearest(self, probe: Probe, count: int, allowed: Array, population: int, *, exact: bool = False) -> Array:
        """Up to `count` allowed rows, nearest first or not, and possibly repeated."""
        owners = self._owners.values
        permitted = None if population == len(allowed) else allowed.take(owners)
        candidates = len(owners) if permitted is None else int(np.count_nonzero(permitted))
        # Picking vectors out costs about three times as much as scanning them.
        if permitted is not None and 3 * candidates < min(len(owners), EXACT_UP_TO):
            chosen = permitted.nonzero()[0]
        elif len(owners) > EXACT_UP_TO and not exact:
            wanted = max(8 * count, int(3 * candidates**0.5))
            chosen = self._signs.shortlist(self._codes.values, self._scales.values, probe, wanted, permitted)
        else:
            scores = _cosines(self._codes.values, self._scales.values, probe)
            if permitted is not None:
                np.putmask(scores, ~permitted, -2)
            return owners[top(scores, min(count, candidates))] if candidates else owners[:0]
        return owners[chosen[top(self._cosines_at(chosen, probe), count)]]

    def similarities(self, rows: Array, probe: Probe) -> Array:
        """Each row's best passage's cosine. NaN for a row with no vector."""
        counts, first = self.counts.values[rows], self._first.values[rows]
        if not np.count_nonzero(counts - 1):
            return self._cosines_at(first, probe)
        result = np.full(len(rows), np.nan, np.float32)
        starts = counts.cumsum() - counts
        if total := int(counts.sum()):
            cosines = self._cosines_at(np.arange(total) + (first - starts).repeat(counts), probe)
            result[counts > 0] = np.maximum.reduceat(cosines, starts[counts > 0])
        return result

    def passage_similarities(self, row: int, probe: Probe) -> Array:
        return self._cosines_at(self._first.values[row] + np.arange(self.counts.values[row]), probe)

    def background(self, probe: Probe, alive: Array, dropped: int) -> tuple[float, float]:
        """The mean and spread of the probe's cosine to memories in general."""
        # A small store is sampled after every change, so its scores do not depend on what this process has seen.
        changes = len(self) + dropped
        if changes > self._sampled_at + (0 if len(self) < _SMALL else len(self) // 20):
            living = alive[self._owners.values].nonzero()[0]
            chosen, self._sampled_at = living[:: max(1, len(living) // _SAMPLE)], changes
            self._sample = self._codes.values[chosen], self._scales.values[chosen]
        cosines = _cosines(*self._sample, probe)
        if not len(cosines):
            return 0.0, 0.0
        mean = float(cosines.sum()) / len(cosines)
        return mean, max(float(cosines @ cosines) / len(cosines) - mean**2, 0.0) ** 0.5

    def likeness(self, rows: Array, examples: Array) -> tuple[Array, Array]:
        """Each row's cosine to what sets the examples apart, and to what all memories have in common."""
        centre = self._sample[1] @ self._sample[0] / max(len(self._sample[1]), 1)
        codes, scales = quantise(np.array([self.leading(examples).mean(axis=0) - centre, centre]))
        first = np.minimum(self._first.values[rows], len(self) - 1)
        products = np.asarray(simsimd.cdist(codes, self._codes.values.take(first, axis=0), "dot", out_dtype="float32"))
        cosines = products.reshape(2, -1) * scales[:, None] * self._scales.values[first]
        cosines -= cosines.mean(axis=1, keepdims=True)
        cosines *= self.counts.values[rows] > 0
        return cosines[0], cosines[1]

    def leading(self, rows: Array) -> Array:
        """Each row's first vector, of unit length, or zeros if it has none."""
        if not len(self):
            return np.zeros((len(rows), self._codes.values.shape[1]), np.float32)
        first = np.minimum(self._first.values[rows], len(self) - 1)
        scales = self._scales.values[first] * (self.counts.values[rows] > 0)
        return self._codes.values[first] * scales[:, None]  # type: ignore[no-any-return]

    def _cosines_at(self, positions: Array, probe: Probe) -> Array:
        return _cosines(self._codes.values.take(positions, axis=0), self._scales.values[positions], probe)


def _cosines(codes: Array, scales: Array, probe: Probe) -> Array:
    if not len(codes):
        return np.empty(0, np.float32)
    products = np.asarray(simsimd.cdist(probe.code, codes, "dot", out_dtype="float32")).reshape(-1)
    return products * scales * np.float32(probe.scale)  # type: ignore[no-any-return]


class _Signs:
    """Which side of the mean each dimension falls on. Built when first needed, then kept up."""

    def __init__(self, dimensions: int) -> None:
        self._words = -(-dimensions // 64)
        # A distance past 255 wraps round, which only adds a far vector to the shortlist.
        self._distance_type = np.uint8 if dimensions <= 384 else np.uint16
        # Word-major chunks keep NumPy's inner loops long and inside the cache.
        self._chunks: list[Array] = []
        self._size = 0
        self._centre: Array | None = None

    @cached_property
    def _scratch(self) -> tuple[Array, Array]:
        return np.empty((self._words, _CHUNK), np.uint64), np.empty((self._words, _CHUNK), np.uint8)

    def shortlist(self, codes: Array, scales: Array, probe: Probe, count: int, permitted: Array | None) -> Array:
        self._catch_up(codes, scales)
        words = self._pack(probe.code, np.array([probe.scale], np.float32))
        distances: Array = np.empty(len(self._chunks) * _CHUNK, self._distance_type)
        differing, counts = self._scratch
        for chunk, out in zip(self._chunks, distances.reshape(-1, _CHUNK), strict=True):
            np.bitwise_count(np.bitwise_xor(chunk, words, out=differing), out=counts)
            np.add.reduce(counts, axis=0, dtype=self._distance_type, out=out)
        distances = distances[: self._size]
        positions = None if permitted is None else permitted.nonzero()[0]
        if positions is not None:
            distances = distances[positions]
        # A sample finds the cut-off far faster than a partition of everything would.
        stride = max(1, count // 64)
        cut_off = np.bincount(distances[::stride]).cumsum().searchsorted(count // stride)
        near = (distances <= int(cut_off)).nonzero()[0]
        return near if positions is None else positions[near]

    def _catch_up(self, codes: Array, scales: Array) -> None:
        if self._centre is None:
            self._centre = unit(codes[:: max(1, len(codes) // 4_096)]).mean(axis=0)
        while self._size < len(codes):
            offset = self._size % _CHUNK
            if offset == 0:
                self._chunks.append(np.zeros((self._words, _CHUNK), np.uint64))
            end = min(len(codes), self._size + _CHUNK - offset)
            packed = self._pack(codes[self._size : end], scales[self._size : end])
            self._chunks[-1][:, offset : offset + end - self._size] = packed
            self._size = end

    def _pack(self, codes: Array, scales: Array) -> Array:
        bits = np.packbits(codes * scales[:, None] > self._centre, axis=1)
        padded = np.zeros((len(bits), self._words * 8), np.uint8)
        padded[:, : bits.shape[1]] = bits
        return padded.view(np.uint64).T
