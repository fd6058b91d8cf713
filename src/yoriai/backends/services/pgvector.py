"""pgvector, in the ledger's own database."""

from collections.abc import Sequence

import orjson

from yoriai.backends.services.adapter import Adapter, Point
from yoriai.index.arrays import Array
from yoriai.ledger import schema
from yoriai.ledger.database import Connection, Database, marks
from yoriai.ledger.partitions import Partition
from yoriai.model.errors import StorageError

_EXACT_UP_TO = 2_000
_HNSW_DIMENSIONS = 4_000
_BATCH = 250


def is_installed(database: Database) -> bool:
    return database.rows("SELECT to_regclass('yoriai.pgvector_index') IS NOT NULL") == [(True,)]


def install(database: Database) -> None:
    def create(connection: Connection) -> None:
        schema.lock(connection)
        connection.rows("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
        connection.rows(
            """CREATE TABLE IF NOT EXISTS pgvector_index (partition TEXT COLLATE "C", seq BIGINT, passage INTEGER,
               dimensions INTEGER NOT NULL, embedding HALFVEC NOT NULL, PRIMARY KEY (partition, seq, passage))"""
        )

    try:
        database.write(create)
    except StorageError as error:
        raise StorageError(f"{error}. Install pgvector 0.8 or later, and run CREATE EXTENSION vector.") from error


class Pgvector(Adapter):
    name = "pgvector"

    def __init__(self, database: Database) -> None:
        self._database = database
        self._indexed: set[int] = set()

    def connect(self) -> None:
        pass

    def batch_size(self, dimensions: int) -> int:
        return _BATCH

    def upsert(self, partition: Partition, points: Sequence[Point]) -> None:
        self._ensure_index(partition.dimensions)
        sql = "INSERT INTO pgvector_index VALUES (?, ?, ?, ?, ?::halfvec) ON CONFLICT DO NOTHING"
        rows = [(partition.name, seq, passage, partition.dimensions, _text(vector)) for seq, passage, vector in points]
        self._database.write(lambda connection: connection.many(sql, rows))

    def delete(self, partition: Partition, seqs: Sequence[int]) -> None:
        sql = f"DELETE FROM pgvector_index WHERE partition = ? AND seq IN ({marks(len(seqs))})"
        self._database.rows(sql, (partition.name, *seqs))

    def search(self, partition: Partition, vector: Array, count: int, only: int | None) -> list[int]:
        own, size = "FROM pgvector_index WHERE partition = ?", partition.dimensions
        if only:
            return [seq for (seq,) in self._database.rows(f"SELECT seq {own} AND seq = ?", (partition.name, only))]
        # The graph holds every tenant, and is filtered as it is walked, so it would rarely meet a small one.
        is_large = self._database.rows(f"SELECT 1 {own} OFFSET {_EXACT_UP_TO} LIMIT 1", (partition.name,))
        if is_large and size <= _HNSW_DIMENSIONS:
            # The cast matches the graph's expression, and `|| ''` keeps the planner from the primary key.
            sql = f"""SELECT seq FROM pgvector_index WHERE partition || '' = ? AND dimensions = {size}
                      ORDER BY embedding::halfvec({size}) <#> ?::halfvec LIMIT ?"""
        else:
            sql = f"SELECT seq {own} ORDER BY embedding <#> ?::halfvec LIMIT ?"
        return [seq for (seq,) in self._database.rows(sql, (partition.name, _text(vector), count))]

    def clear(self, partition: Partition) -> None:
        self._database.rows("DELETE FROM pgvector_index WHERE partition = ?", (partition.name,))

    def close(self) -> None:
        pass

    def _ensure_index(self, size: int) -> None:
        def create(connection: Connection) -> None:
            schema.lock(connection)
            connection.rows(
                f"""CREATE INDEX IF NOT EXISTS pgvector_{size} ON pgvector_index
                    USING hnsw ((embedding::halfvec({size})) halfvec_ip_ops) WHERE dimensions = {size}"""
            )

        if size not in self._indexed and size <= _HNSW_DIMENSIONS:
            if self._database.rows("SELECT to_regclass(?) IS NULL", (f"pgvector_{size}",)) == [(True,)]:
                self._database.write(create)
            self._indexed.add(size)


def _text(vector: Array) -> str:
    return orjson.dumps(vector, option=orjson.OPT_SERIALIZE_NUMPY).decode()
