"""Small NumPy tools that the indexes share."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]


class Growing:
    """An array that can be appended to in constant time. `values` is its filled part."""

    def __init__(self, dtype: DTypeLike, width: int | None = None) -> None:
        self._buffer = np.empty((0,) if width is None else (0, width), dtype)
        self.values: Array = self._buffer

    def __len__(self) -> int:
        return len(self.values)

    def reserve(self, capacity: int) -> None:
        if capacity > len(self._buffer):
            size = len(self.values)
            grown = np.empty((capacity + capacity // 2 + 64, *self._buffer.shape[1:]), self._buffer.dtype)
            grown[:size] = self.values
            self._buffer, self.values = grown, grown[:size]

    def extend(self, items: Any) -> None:
        start = len(self.values)
        end = start + len(items)
        self.reserve(end)
        self._buffer[start:end] = items
        self.values = self._buffer[:end]


class Codes(dict[Hashable, int]):
    """Numbers each distinct label, from 0. None is always 0."""

    def __init__(self) -> None:
        super().__init__({None: 0})

    def __missing__(self, label: Hashable) -> int:
        code = self[label] = len(self)
        return code

    def of(self, labels: Iterable[Hashable]) -> list[int]:
        return list(map(self.__getitem__, labels))


def bytes_held(*owners: object) -> int:
    """The size of these objects' growing arrays."""
    return sum(part.values.nbytes for owner in owners for part in vars(owner).values() if isinstance(part, Growing))


def top(scores: Array, count: int) -> Array:
    """The positions of the highest scores, in no particular order."""
    if len(scores) <= count:
        return np.arange(len(scores))
    return scores.argpartition(-count)[-count:]


def distinct(values: Array) -> Array:
    """Sorted, without repeats. On small arrays `np.unique` takes five times as long."""
    ordered = np.sort(values, axis=None)
    is_first = np.empty(len(ordered), bool)
    is_first[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    return ordered[is_first]


def unit(vectors: ArrayLike) -> Array:
    """Rows scaled to length 1. A zero row stays zero."""
    rows = np.asarray(vectors, np.float32)
    lengths = np.sqrt(np.einsum("...i,...i", rows, rows))[..., None]
    return rows / np.maximum(lengths, 1e-30)  # type: ignore[no-any-return]
