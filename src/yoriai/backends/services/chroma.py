"""Chroma, as a server or embedded. Each partition is a collection."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import filelock

from yoriai.backends.services.adapter import Adapter, Point
from yoriai.index.arrays import Array
from yoriai.ledger.partitions import Partition
from yoriai.model.errors import StorageError
from yoriai.model.extras import needs_extra
from yoriai.model.forking import go_before_filelock

with needs_extra("chroma"):
    import chromadb
    from chromadb import errors
    from chromadb.api import ClientAPI
    from chromadb.config import Settings

_CLOUD_BATCH = 300
_COLLECTIONS_KEPT = 4_096


class _Chroma(Adapter):
    refusals = (errors.ChromaAuthError, errors.AuthorizationError, errors.InvalidArgumentError, errors.QuotaError)
    _client: ClientAPI

    def __init__(self, prefix: str) -> None:
        self.name = f"Chroma ({prefix})"
        self._prefix = prefix
        self._collections: dict[Partition, chromadb.Collection] = {}

    def batch_size(self, dimensions: int) -> int:
        return _CLOUD_BATCH

    def upsert(self, partition: Partition, points: Sequence[Point]) -> None:
        self._client.get_or_create_collection(
            self._title(partition), configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
        ).upsert(
            ids=[f"{point.seq}.{point.passage}" for point in points],
            embeddings=[point.vector for point in points],
            metadatas=[{"seq": point.seq} for point in points],
        )

    def delete(self, partition: Partition, seqs: Sequence[int]) -> None:
        where: Any = {"seq": {"$in": list(seqs)}}
        with suppress(errors.NotFoundError):
            self._client.get_collection(self._title(partition), embedding_function=None).delete(where=where)

    def search(self, partition: Partition, vector: Array, count: int, only: int | None) -> list[int]:
        if len(self._collections) >= _COLLECTIONS_KEPT:
            self._collections.clear()
        try:
            # An audit looks the collection up afresh, in case it was deleted and made again.
            collection = self._collections.get(partition) if only is None else None
            collection = collection or self._client.get_collection(self._title(partition), embedding_function=None)
            self._collections[partition] = collection
            found = collection.query([vector], n_results=count, where={"seq": only} if only else None, include=[])
        except errors.NotFoundError:
            self._collections.pop(partition, None)
            return []
        return [int(key.partition(".")[0]) for key in found["ids"][0]]

    def clear(self, partition: Partition) -> None:
        with suppress(errors.NotFoundError):
            self._client.delete_collection(self._title(partition))

    def close(self) -> None:
        self._client.close()  # type: ignore[attr-defined]

    def _title(self, partition: Partition) -> str:
        return f"{self._prefix}-{partition.name}"


class ChromaServer(_Chroma):
    def __init__(self, prefix: str, url: str, options: Mapping[str, Any]) -> None:
        super().__init__(prefix)
        self._url = url
        self._options = options

    def connect(self) -> None:
        self._client = chromadb.HttpClient(self._url, settings=_quiet(), **self._options)


class EmbeddedChroma(_Chroma):
    """Chroma loses vectors when two processes write to its files, so only one at a time may open them."""

    _started_by: int | None = None

    def __init__(self, prefix: str, folder: Path) -> None:
        super().__init__(prefix)
        self._folder = folder

    def connect(self) -> None:
        if EmbeddedChroma._started_by not in (None, os.getpid()):
            raise StorageError("it cannot run in a forked process")
        self._folder.mkdir(mode=0o700, exist_ok=True)
        go_before_filelock()
        self._lock = filelock.FileLock(self._folder / "yoriai.lock", mode=0o600, thread_local=False, is_singleton=True)
        try:
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise StorageError("another process has it open, and keeps it up to date") from None
        try:
            EmbeddedChroma._started_by = os.getpid()
            self._client = chromadb.PersistentClient(self._folder, settings=_quiet())
        except BaseException:
            self._lock.release()
            raise

    def close(self) -> None:
        super().close()
        self._lock.release()


def _quiet() -> Settings:
    return Settings(anonymized_telemetry=False)
