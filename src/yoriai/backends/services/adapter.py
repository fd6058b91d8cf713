"""All that yoriai needs from a vector database."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from yoriai.index.arrays import Array
from yoriai.ledger.partitions import Partition


class Point(NamedTuple):
    """One passage of one memory row."""

    seq: int
    passage: int
    vector: Array
    """float32, of unit length."""


class Adapter(ABC):
    """Each method makes its request once, may be repeated safely, and treats a missing partition as empty."""

    name: str
    """Identifies the index in the ledger and in messages. It holds no address, because those change."""
    lags = False
    """A write may be acknowledged before a search can find it."""
    refusals: tuple[type[Exception], ...] = ()
    """Errors that trying again would not cure."""

    @abstractmethod
    def connect(self) -> None: ...

    @abstractmethod
    def batch_size(self, dimensions: int) -> int:
        """The most points that one upsert may carry."""

    @abstractmethod
    def upsert(self, partition: Partition, points: Sequence[Point]) -> None: ...

    @abstractmethod
    def delete(self, partition: Partition, seqs: Sequence[int]) -> None:
        """Remove every passage of these rows, of which there are at most 250."""

    @abstractmethod
    def search(self, partition: Partition, vector: Array, count: int, only: int | None) -> list[int]:
        """The seqs of the nearest points, at most 300, among one row's points if `only` is given."""

    @abstractmethod
    def clear(self, partition: Partition) -> None: ...

    @abstractmethod
    def close(self) -> None: ...
