"""Adding rows so that adding them again changes nothing, and a bad one does not stop the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import orjson

from yoriai.ledger import erasures, memories
from yoriai.ledger.database import rows_in
from yoriai.ledger.records import Record
from yoriai.ledger.tables.transfer import IMPORTED
from yoriai.ledger.tenant import Transaction, View
from yoriai.lifecycle import revising
from yoriai.model import clock
from yoriai.model.entry import Progress
from yoriai.model.errors import InvalidInput, NotFound
from yoriai.model.transfer import ImportReport, Problem
from yoriai.store import drafts, writing
from yoriai.store.drafts import Draft
from yoriai.store.workspace import Workspace

_BATCH_ROWS = 1_000
_BATCH_CHARS = 2_000_000
_REVISED = ("content", "title", "metadata", "speaker", "session", "time", "source")


class _Row(NamedTuple):
    number: int
    draft: Draft
    fingerprint: str | None
    """Stands in for the id that the row does not have."""


def said(record: Record) -> bytes:
    """What makes two rows the same. Their lifetimes and scores may have moved since they were stored."""
    words = (record.content, record.title, orjson.loads(record.metadata), record.speaker, record.session)
    return orjson.dumps((*words, record.time, record.source, record.owner), option=orjson.OPT_SORT_KEYS)


class Importer:
    def __init__(self, workspace: Workspace, *, update: bool) -> None:
        self._workspace = workspace
        self._update = update
        self._report = ImportReport()

    def run(self, entries: Iterable[Mapping[str, Any]], progress: Progress | None) -> ImportReport:
        for rows in self._batches(entries):
            last = rows[-1].number
            while rows:
                rows = self._add(rows)
            if progress:
                progress(last + 1, None)
        self._workspace.cache.upkeep.wait()
        return self._report

    def _batches(self, entries: Iterable[Mapping[str, Any]]) -> Iterator[list[_Row]]:
        agent, zone = self._workspace.agent, self._workspace.zone
        rows: list[_Row] = []
        size, occurrences = 0, Counter[str]()
        for number, entry in enumerate(entries):
            try:
                draft = drafts.draft(entry, agent, zone)
            except InvalidInput as error:
                self._refuse(number, error)
                continue
            fingerprint = None if draft.has_own_id else erasures.fingerprint(said(draft.record).decode())
            if fingerprint and draft.digest is None:  # "ok" said twice in one chat is two memories
                occurrences[fingerprint] += 1
                fingerprint = f"{fingerprint}#{occurrences[fingerprint]}"
            rows.append(_Row(number, draft, fingerprint))
            size += len(draft.record.content) + len(draft.record.metadata)
            if len(rows) == _BATCH_ROWS or size >= _BATCH_CHARS:
                yield rows
                rows, size = [], 0
        if rows:
            yield rows

    def _add(self, rows: list[_Row]) -> list[_Row]:
        """Store rows up to the first that is refused, and return those that are left."""
        workspace, report = self._workspace, self._report
        rows = self._new_among(rows)
        if not rows:
            return []
        batch = writing.prepare(workspace, [row.draft for row in rows])
        while rows and (stored := workspace.ledger.write(partial(_store, rows=rows, batch=batch))):
            report.added += len(stored.records)
            report.unchanged += len(stored.results) - len(stored.records)
            report.unembedded += writing.finish(workspace, batch, stored)
            done = len(stored.results)
            if stored.refusal:
                self._refuse(rows[done].number, stored.refusal)
                done += 1
            rows, vectors = rows[done:], {at - done: data for at, data in batch.data.items() if at >= done}
            batch = replace(batch, drafts=batch.drafts[done:], data=vectors)
        return rows

    def _new_among(self, rows: list[_Row]) -> list[_Row]:
        ledger, now, new = self._workspace.ledger, clock.now(), []
        known = _imported_before(ledger, rows)
        history: dict[str, list[Record]] = {}
        for version in memories.versions(ledger, [row.draft.record.id for row in rows if not row.fingerprint]):
            history.setdefault(version.id, []).append(version)
        for row in rows:
            record = row.draft.record
            versions = history.get(record.id, [])
            if versions and (versions[-1].has_expired(now) or not versions[-1].is_readable_by(ledger.agent)):
                versions = []  # the write refuses its id, or takes it over if the memory has expired
            if row.fingerprint in known or (versions and said(record) in map(said, versions)):
                self._report.unchanged += 1
            elif versions:
                self._revise(row, versions[-1])
            else:
                new.append(row)
        return new

    def _revise(self, row: _Row, stored: Record) -> None:
        record = row.draft.record
        if not self._update or record.owner != stored.owner:
            advice = "Give --update to make this its new version." if record.owner == stored.owner else ""
            self._refuse(row.number, f"The store has a different memory with the id {record.id!r}. {advice}".strip())
            return
        entry = record.entry()
        changes = {name: getattr(entry, name) for name in _REVISED} | {"embedding": row.draft.embedding}
        try:
            revising.revise(self._workspace, record.id, changes, None)
            self._report.revised += 1
        except (InvalidInput, NotFound) as error:
            self._refuse(row.number, error)

    def _refuse(self, number: int, cause: object) -> None:
        self._report.problems.append(Problem(f"row {number}", str(cause)))


def _imported_before(view: View, rows: Sequence[_Row]) -> set[str]:
    sql = "SELECT fingerprint, memory_id FROM imported WHERE tenant = ? AND fingerprint IN ({})"
    fingerprints = [row.fingerprint for row in rows if row.fingerprint]
    ids: dict[str, str] = dict(rows_in(view, sql, (view.tenant,), fingerprints))
    stored, now = memories.current(view, "id", list(ids.values())), clock.now()
    living = {record.id for record in stored if not record.has_expired(now)}
    return {fingerprint for fingerprint, id in ids.items() if id in living}


def _store(transaction: Transaction, rows: list[_Row], batch: writing.Batch) -> writing.Stored | None:
    """None if another import stored some of the rows first."""
    if _imported_before(transaction, rows):
        return None
    stored = writing.store(transaction, batch)
    noted = {row.fingerprint: written.record.id for row, written in zip(rows, stored.results, strict=False)}
    noted.pop(None, None)
    transaction.many(
        f"{IMPORTED.insert} ON CONFLICT (tenant, fingerprint) DO UPDATE SET memory_id = excluded.memory_id",
        [(transaction.tenant, *pair) for pair in noted.items()],
    )
    return stored
