"""Reading the log as one agent may see it."""

import logging
import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import orjson

from yoriai.inquiry.log import packing
from yoriai.inquiry.log.pending import first_id_at, to_rows
from yoriai.inquiry.writer import LONGEST_WAIT, Writer, flush_tenant
from yoriai.ledger import memories, query_use
from yoriai.ledger.database import Row, rows_in
from yoriai.ledger.query_use import MINE
from yoriai.ledger.tables.queries import ARCHIVED_QUERIES, QUERIES
from yoriai.model import clock
from yoriai.model.errors import NotFound, StorageError
from yoriai.model.queries import ENCRYPTED, SPIKE, WITHHELD, QueryEdge, QueryRecord
from yoriai.providers.cipher import WrongKey
from yoriai.store.workspace import Workspace

_COLUMNS = ", ".join(QUERIES.columns)
_PAGE = 1_000
_CLOCK_SKEW = 1.0
_AFTER_EVERY_ID = "r"


class LogRow(NamedTuple):
    """The table's columns, in its order."""

    namespace: str
    id: str
    at: int
    kind: str
    agent: str | None
    owner: str | None
    outcome: str
    has_spike: int
    bypassed: int
    confidence: float
    seconds: float
    hits: int
    attempts: int
    question: str | None
    response: str | None
    vec: bytes | None
    space: int | None
    edges: str
    quoted: str | None
    success: int | None
    rated_at: int | None


class QueryLog:
    def __init__(self, workspace: Workspace, writer: Writer) -> None:
        self.workspace = workspace
        self.writer = writer
        self.cipher = writer.cipher
        self.scope = (workspace.tenant, writer.settings.namespace, workspace.agent or "")
        """The parameters of `where`."""
        self.where = f"tenant = ? AND namespace = ? AND {MINE}"
        self.corrupt: set[str] = set()
        """The ids of the records that this handle has had to skip."""

    def flush(self) -> None:
        flush_tenant(self.workspace)

    def skip(self, id: str) -> None:
        if id not in self.corrupt:
            self.corrupt.add(id)
            logging.getLogger("yoriai").warning("The logged query %s is damaged, and was skipped.", id)

    def select(
        self,
        columns: str,
        condition: str = "1 = 1",
        parameters: Sequence[object] = (),
        *,
        since: int | None = None,
        before: str | None = None,
        page: int = _PAGE,
        archive: bool = False,
    ) -> Iterator[Row]:
        """The id and then `columns` of each record, newest first."""
        sql = f"""SELECT id, {columns} FROM {ARCHIVED_QUERIES.name if archive else QUERIES.name}
            WHERE {self.where} AND id >= ? AND id < ? AND {condition} ORDER BY id DESC LIMIT ?"""
        first, before = first_id_at(since or 0), before or _AFTER_EVERY_ID
        while rows := self.workspace.ledger.rows(sql, (*self.scope, first, before, *parameters, page)):
            yield from rows
            if len(rows) < page:
                return
            before = rows[-1][0]

    def rows(self, condition: str = "1 = 1", parameters: Sequence[object] = (), **bounds: Any) -> Iterator[LogRow]:
        return (LogRow._make(row[1:]) for row in self.select(_COLUMNS, condition, parameters, **bounds))

    def rows_of(self, ids: Sequence[str], *, archive: bool = False) -> list[LogRow]:
        table = ARCHIVED_QUERIES.name if archive else QUERIES.name
        sql = f"SELECT {_COLUMNS} FROM {table} WHERE {self.where} AND id IN ({{}})"
        return list(map(LogRow._make, rows_in(self.workspace.ledger, sql, self.scope, ids)))

    def rated(self, after: int, most: int) -> list[LogRow]:
        """The records that got feedback after a time, the latest first."""
        # This runs after every write, and with a bare LIMIT ? SQLite would plan it anew each time.
        sql = f"""SELECT {_COLUMNS} FROM queries WHERE {self.where} AND rated_at IS NOT NULL AND rated_at > ?
            ORDER BY rated_at DESC LIMIT ? + 0"""
        return list(map(LogRow._make, self.workspace.ledger.rows(sql, (*self.scope, after, most))))

    def history(
        self, limit: int, wanted: Mapping[str, object], memory_id: str | None, before: str | None, archive: bool
    ) -> list[QueryRecord]:
        """`wanted` holds columns with the values that they must have, which the caller has checked."""
        self.flush()

        def matches(row: LogRow) -> bool:
            return memory_id is None or memory_id in query_use.linked_ids(row.edges)

        # Written into the SQL, so that the partial index of spikes can be chosen.
        conditions = [f"{column} = {value!r}" for column, value in wanted.items()]
        naming, patterns = query_use.naming([memory_id] if memory_id else [])
        stored = self.rows(" AND ".join([*conditions, naming]), patterns, before=before, page=limit, archive=archive)
        found = list(islice(self._decoded(filter(matches, stored)), limit))
        if waiting := [
            row
            for row in (() if archive else self._unsaved())
            if matches(row) and wanted.items() <= row._asdict().items() and row.id < (before or _AFTER_EVERY_ID)
        ]:
            merged = {row.id: (row, record) for row, record in (*found, *self._decoded(waiting))}
            found = [merged[id] for id in sorted(merged, reverse=True)[:limit]]
        return self._screened(found)

    def with_edges(self) -> Iterator[tuple[QueryRecord, list[QueryEdge]]]:
        """Every record, newest first, without its response. The edges may name memories that are gone."""
        self.flush()
        for row, record in self._decoded(self.rows()):
            record.response = None
            yield record, self._parsed_edges(row)

    def require(self, id: str) -> LogRow:
        """A query that was asked a moment ago may be queued in another process, so that one is waited for."""
        self.flush()
        began = clock.now()
        while not (found := self.rows_of([id]) or [row for row in self._unsaved() if row.id == id]):
            if found := self.rows_of([id], archive=True):
                break
            earliest = clock.now() - round(2 * LONGEST_WAIT * clock.SECOND)
            if not first_id_at(earliest) < id < first_id_at(began):
                raise NotFound(f"There is no logged query {id!r}. Check the id, tenant, agent and namespace.")
            time.sleep(0.05)
        return found[0]

    def record(self, id: str) -> QueryRecord:
        if not (records := self.records([self.require(id)])):
            raise StorageError(f"The logged query {id!r} is damaged. Erase it, or restore it from a backup.")
        return records[0]

    def records(self, rows: Sequence[LogRow]) -> list[QueryRecord]:
        return self._screened(list(self._decoded(rows)))

    def edges(self, row: LogRow) -> list[QueryEdge]:
        ledger, edges = self.workspace.ledger, self._parsed_edges(row)
        readable = self.readable([edge.memory_id for edge in edges])
        sql = f"SELECT memory_id, useful FROM query_ratings WHERE tenant = ? AND query_id = ? AND {MINE}"
        ratings: dict[str, int] = dict(ledger.rows(sql, (ledger.tenant, row.id, ledger.agent or "")))
        for edge in edges:
            edge.useful = bool(ratings[edge.memory_id]) if edge.memory_id in ratings else None
        return sorted((edge for edge in edges if edge.memory_id in readable), key=lambda edge: edge.rank or 0)

    def readable(self, ids: Sequence[str]) -> set[str]:
        ledger = self.workspace.ledger
        sql = f"SELECT id FROM memories WHERE tenant = ? AND {memories.VISIBLE} AND id IN ({{}})"
        return {id for (id,) in rows_in(ledger, sql, (ledger.tenant, *memories.visible(ledger)), ids)}

    def _parsed_edges(self, row: LogRow) -> list[QueryEdge]:
        try:
            return query_use.parse_edges(row.edges, bool(row.has_spike))
        except packing.CORRUPT:
            self.skip(row.id)
            return []

    def _decoded(self, rows: Iterable[LogRow]) -> Iterator[tuple[LogRow, QueryRecord]]:
        for row in rows:
            try:
                record = _bare_record(row)
                orjson.loads(row.quoted or "[]")
                with suppress(WrongKey):
                    self._add_wording(row, record)
            except packing.CORRUPT:
                self.skip(row.id)
            else:
                yield row, record

    def _add_wording(self, row: LogRow, record: QueryRecord) -> None:
        if row.question:
            asked = packing.unpack_json(row.question, row.id, "question", self.cipher)
            record.text = asked["text"]
            record.metadata.update(asked.get("metadata", ()))
        if row.response:
            record.response = packing.unpack_json(row.response, row.id, "response", self.cipher)
        if row.vec:
            record.vec = packing.unpack_vector(row.vec, row.id, self.cipher).tolist()

    def _screened(self, pairs: Sequence[tuple[LogRow, QueryRecord]]) -> list[QueryRecord]:
        """A response is shown only while every memory that it drew on can be read."""
        quoted = {row.id: orjson.loads(row.quoted) for row, _ in pairs if row.quoted}
        ledger, readable = self.workspace.ledger, self.readable(list({id for ids in quoted.values() for id in ids}))
        # One that was written after the query has only taken an expired memory's id.
        sql = "SELECT id, created_at FROM memories WHERE tenant = ? AND version = 1 AND id IN ({})"
        written_at = dict[str, int](rows_in(ledger, sql, (ledger.tenant,), list(readable)))
        for row, record in pairs:
            ended = math.inf if row.kind == "saved" else row.at + (row.seconds + _CLOCK_SKEW) * clock.SECOND
            if not all(id in readable and written_at.get(id, 0) <= ended for id in quoted.get(record.id, ())):
                record.response = None
        return [record for _, record in pairs]

    def _unsaved(self) -> list[LogRow]:
        """What this handle has queued and the store would not take."""
        writer, workspace = self.writer, self.workspace
        if not writer.failure:
            return []
        rows = to_rows(writer.queue[:], writer.settings, self.cipher, workspace.tenant, workspace.agent)
        return [LogRow._make(row[1:]) for row in rows]


def _bare_record(row: LogRow) -> QueryRecord:
    edges = orjson.loads(row.edges)
    metadata = {}
    if row.kind != "saved":
        metadata = {
            "cycle_number": row.attempts,
            "reasoning_quality": row.confidence,
            "graph_metrics": None,
            "retrieved_docs_count": row.hits,
            "processing_time": row.seconds,
            "llm_provider": None,
            "error_state": None,
            "adaptive_loop": None,
        }
    return QueryRecord(
        id=row.id,
        text=ENCRYPTED if row.question else WITHHELD,
        timestamp=clock.to_datetime(row.at),
        kind=row.kind,
        outcome=row.outcome,
        agent=row.agent,
        has_spike=bool(row.has_spike),
        spike_episode_id=edges[SPIKE][0][0] if edges.get(SPIKE) else None,
        bypassed=bool(row.bypassed),
        success=None if row.success is None else bool(row.success),
        metadata=metadata,
    )
