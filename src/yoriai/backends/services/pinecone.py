"""Pinecone, through its Documents API. Each size of vector has an index, and each partition a namespace."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from yoriai.backends.services.adapter import Adapter, Point
from yoriai.index.arrays import Array
from yoriai.ledger.partitions import Partition
from yoriai.model.extras import needs_extra

with needs_extra("pinecone"):
    import pinecone
    from pinecone import errors
    from pinecone.index import Index

_REQUEST_BYTES = 2_000_000
_REQUEST_DOCUMENTS = 1_000
_JSON_BYTES_A_NUMBER = 13  # the longest is -0.00001234 or -1.234e-6, once rounded
_DIGITS = 8
_TIMEOUT_SECONDS = 15


class Pinecone(Adapter):
    lags = True
    refusals = (errors.PineconeError,)  # the SDK has already retried what it could

    def __init__(self, prefix: str, api_key: str, host: str | None, cloud: str, region: str) -> None:
        self.name = f"Pinecone ({prefix})"
        self._prefix = prefix
        self._api_key = api_key
        self._host = host
        self._deployment = {"deployment_type": "managed", "cloud": cloud, "region": region}
        self._indexes: dict[int, Index] = {}

    def connect(self) -> None:
        self._client = pinecone.Pinecone(self._api_key, host=self._host, timeout=_TIMEOUT_SECONDS)

    def batch_size(self, dimensions: int) -> int:
        return min(_REQUEST_DOCUMENTS, _REQUEST_BYTES // (_JSON_BYTES_A_NUMBER * dimensions + 100))

    def upsert(self, partition: Partition, points: Sequence[Point]) -> None:
        documents = [
            {"_id": f"{point.seq}.{point.passage}", "seq": point.seq, "vector": _numbers(point.vector)}
            for point in points
        ]
        with self._unless_missing(partition):
            self._index(partition).documents.upsert(namespace=partition.name, documents=documents)
            return
        field = {"type": "dense_vector", "dimension": partition.dimensions, "metric": "cosine"}
        with suppress(errors.ConflictError):  # another process is creating it
            self._client.indexes.create(
                name=self._title(partition), schema={"fields": {"vector": field}}, deployment=self._deployment
            )
        self._index(partition).documents.upsert(namespace=partition.name, documents=documents)

    def delete(self, partition: Partition, seqs: Sequence[int]) -> None:
        with self._unless_missing(partition):
            self._index(partition).documents.delete(namespace=partition.name, filter={"seq": {"$in": list(seqs)}})

    def search(self, partition: Partition, vector: Array, count: int, only: int | None) -> list[int]:
        with self._unless_missing(partition):
            found = self._index(partition).documents.search(
                namespace=partition.name,
                score_by=[pinecone.DenseVectorQuery(field="vector", values=_numbers(vector))],
                top_k=count,
                filter={"seq": {"$in": [only]}} if only else None,
            )
            return [int(match.id.partition(".")[0]) for match in found.matches]
        return []

    def clear(self, partition: Partition) -> None:
        with self._unless_missing(partition):
            self._index(partition).namespaces.delete(name=partition.name)

    def close(self) -> None:
        for index in self._indexes.values():
            index.close()
        self._client.close()

    def _title(self, partition: Partition) -> str:
        return f"{self._prefix}-{partition.dimensions}"

    def _index(self, partition: Partition) -> Index:
        index = self._indexes.get(partition.dimensions)
        if index is None:
            host = self._client.indexes.describe(self._title(partition)).host or ""
            index = self._indexes[partition.dimensions] = Index(
                host=host, api_key=self._api_key, timeout=_TIMEOUT_SECONDS
            )
        return index

    @contextmanager
    def _unless_missing(self, partition: Partition) -> Iterator[None]:
        try:
            yield
        except errors.NotFoundError:
            self._indexes.pop(partition.dimensions, None)  # an index that is made again has another host


def _numbers(vector: Array) -> list[float]:
    """Rounded, which halves the JSON."""
    return vector.astype(float).round(_DIGITS).tolist()  # type: ignore[no-any-return]
