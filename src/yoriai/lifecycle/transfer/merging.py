"""Merging a scratch copy of an export or a backup into a tenant. It adds, and never takes anything away."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from yoriai.index.arrays import unit
from yoriai.index.language import is_foreign
from yoriai.ledger import copying, erasures, memories, mutations, vectors
from yoriai.ledger.database import Row
from yoriai.ledger.records import Record
from yoriai.ledger.table import Table
from yoriai.ledger.tables.core import MEMORIES
from yoriai.ledger.tables.graph import ENTITIES, FACTS
from yoriai.ledger.tenant import Ledger, Space, Transaction, View
from yoriai.lifecycle.erasure import cascade, replay
from yoriai.lifecycle.transfer import joining, lines, withholding
from yoriai.lifecycle.transfer.importing import said
from yoriai.lifecycle.transfer.withholding import Withholding
from yoriai.model.entry import Progress
from yoriai.model.errors import Conflict, InvalidInput, ModelMismatch
from yoriai.model.transfer import ImportReport, Problem
from yoriai.model.wording import listed
from yoriai.providers.cipher import Cipher
from yoriai.providers.embedders import ENGLISH, MULTILINGUAL
from yoriai.store import lifetimes, spaces
from yoriai.store.workspace import Workspace

_PAGE = 512
_SAME_PROBE = 0.97


def merge(
    workspace: Workspace, copy: Ledger, cipher: Cipher | None, *, skip_bad: bool, progress: Progress | None
) -> ImportReport:
    target = workspace.ledger
    if target.agent is not None and withholding.has_private_rows(copy, besides=target.agent):
        raise InvalidInput("This has other agents' private rows. Import it with no agent. Nothing was imported.")
    space = copy.state().space
    usable = space if space and _suits(workspace, space) else None
    erased, report = 0, None
    problems: list[Problem] = []
    while report is None:
        recorded = erasures.recorded(target)
        erased += copy.write(partial(replay.replay, recorded=recorded, cipher=cipher))["memories"]
        if clashes := list(_clashes(copy, target)):
            if not skip_bad:
                raise Conflict(
                    f"The store has different memories with these ids: {listed(clashes)}. Nothing was imported. "
                    "Import into another tenant, or give --skip-bad to leave them out, with all derived from them."
                )
            gone = copy.write(partial(cascade.remove, ids=[], tainted=clashes, cipher=cipher)).removed
            causes = dict.fromkeys(clashes, "The store has a different memory with this id.")
            problems += [Problem(r.id, causes.get(r.id, "It is derived from one that was left out.")) for r in gone]
        report = target.write(partial(_attempt, copy=copy, applied=recorded, usable=usable, progress=progress))
    report.problems = problems
    if erased:
        report.skipped["memories that this tenant has erased"] = erased
    _embed_the_rest(workspace, report, space)
    return report


def _suits(workspace: Workspace, space: Space) -> bool:
    """Whether this handle could search a tenant with these vectors. A file never chooses which model is loaded."""
    if workspace.model.fixed is None:
        is_default = space.probe is None and space.model in (ENGLISH, MULTILINGUAL)
        loads_nothing = space.probe is not None or space.model == spaces.SUPPLIED
        return is_default or (loads_nothing and not workspace.model.automatic)
    try:
        workspace.model.for_space(space)
    except ModelMismatch:
        return False
    return True


def _is_same_model(one: Space, other: Space) -> bool:
    if one.probe and other.probe and one.dimensions == other.dimensions:
        return float(unit(one.probe) @ unit(other.probe)) > _SAME_PROBE
    return (one.model, one.dimensions, one.probe) == (other.model, other.dimensions, other.probe)


def _embed_the_rest(workspace: Workspace, report: ImportReport, space: Space | None) -> None:
    if report.added + report.revised:
        workspace.wrote(report.added + report.revised, workspace.ledger.state())
        workspace.cache.upkeep.wait()
    if report.unembedded:
        if space:
            report.notices.append(
                f"{report.unembedded:,} came with no vector that this tenant can use. The file's are from "
                f"{space.model!r}: to keep them, import into a new tenant with that embedder."
            )
        workspace.embed_late(report.unembedded)
        workspace.cache.upkeep.wait()
        if not workspace.cache.upkeep.failure:
            report.unembedded = 0


def _histories(copy: View, target: View) -> Iterator[tuple[list[Record], list[Record]]]:
    """For each memory in the copy, its versions there and in the target, in the order first written."""
    for page in lines.memory_pages(copy):
        ids = [record.id for record in page]
        stored = sorted(memories.versions(target, ids), key=lambda record: record.id)
        known = {id: list(versions) for id, versions in groupby(stored, key=lambda record: record.id)}
        for id, versions in groupby(page, key=lambda record: record.id):
            yield list(versions), known.get(id, [])


def _agree(incoming: Sequence[Record], stored: Sequence[Record]) -> bool:
    """Whether one history is the start of the other."""
    return all(said(one) == said(other) for one, other in zip(incoming, stored, strict=False))


def _clashes(copy: View, target: View) -> Iterator[str]:
    return (incoming[0].id for incoming, stored in _histories(copy, target) if not _agree(incoming, stored))


def _attempt(
    target: Transaction, copy: Ledger, applied: replay.Recorded, usable: Space | None, progress: Progress | None
) -> ImportReport | None:
    """None if the tenant has changed in a way that the copy must first allow for."""
    if erasures.recorded(target) != applied or any(_clashes(copy, target)):
        return None
    return _Merge(copy, target, usable, progress).run()


class _Merge:
    def __init__(self, copy: View, target: Transaction, usable: Space | None, progress: Progress | None) -> None:
        self._copy, self._target, self._progress = copy, target, progress
        self._sieve = Withholding(copy, None)
        self._report = ImportReport()
        self._theirs, own = copy.state().space, target.state()
        if usable and not (own.space or own.next_space):
            target.update_state(space_json=spaces.to_json(usable))
        ours = target.state().space
        self._ours = ours if ours and self._theirs and _is_same_model(ours, self._theirs) else None

    def run(self) -> ImportReport:
        self._take_settings()
        self._take_memories()
        entities = joining.Entities(self._copy, self._target)
        for table in lines.plain_tables():
            count = f"SELECT count(*) FROM {table.name} WHERE tenant = ?"
            before = self._target.rows(count, (self._target.tenant,))[0][0]
            for page in copying.pages(self._copy, table):
                rows = self._sieve(table, page)
                if table is ENTITIES:
                    entities.take(rows)
                elif table is FACTS:
                    entities.take_facts(rows)
                else:
                    self._take(table, rows)
            if added := self._target.rows(count, (self._target.tenant,))[0][0] - before:
                self._report.others[table.name] = added
        self._report.notices += entities.finish()
        return self._report

    def _take_settings(self) -> None:
        """A tenant with memories keeps its own: another's retention policy could delete them."""
        target, own = self._target, self._target.state().settings
        theirs = withholding.without_fence(self._copy.state()).settings
        differing = {key: value for key, value in theirs.items() if own.get(key) != value}
        is_new = not target.rows("SELECT 1 FROM memories WHERE tenant = ? LIMIT 1", (target.tenant,))
        for key in [key for key in differing if is_new and key not in own]:
            target.save_setting(key, differing.pop(key))
        if differing:
            self._report.notices.append(f"The tenant keeps its own settings for: {', '.join(differing)}.")

    def _take_memories(self) -> None:
        target, report = self._target, self._report
        fresh: list[tuple[int, Record]] = []
        origins: dict[int, int] = {}
        for incoming, stored in _histories(self._copy, target):
            if not self._sieve(MEMORIES, [incoming[-1]]):
                report.skipped["memories that have expired"] = report.skipped.get("memories that have expired", 0) + 1
                continue
            if len(incoming) <= len(stored):
                report.unchanged += 1
                continue
            if stored:
                mutations.deprecate(target, stored[-1])
            report.revised += bool(stored)
            report.added += not stored
            for record, seq in zip(incoming[len(stored) :], target.take_seqs(len(incoming) - len(stored)), strict=True):
                origin = stored[0].origin if stored else origins.setdefault(record.origin, seq)
                fresh.append((record.seq, record._replace(seq=seq, origin=origin)))
            if len(fresh) >= _PAGE:
                self._insert(fresh)
                fresh = []
        self._insert(fresh)

    def _insert(self, fresh: list[tuple[int, Record]]) -> None:
        """Each record comes with its seq in the copy."""
        target, report = self._target, self._report
        mutations.insert(target, [record for _, record in fresh])
        current = {old: record for old, record in fresh if record.status != "deprecated"}
        data = {}
        if self._ours and self._theirs:
            data = vectors.of(self._copy, self._theirs.number, list(current))
            vectors.save(target, self._ours.number, {current[old].seq: vector for old, vector in data.items()})
        if lifetimes.rules_of(target.state()):
            unlimited = [one for one in current.values() if one.expires_at is None and one.tier != "short_term"]
            lifetimes.follow_policy(target, unlimited)
        report.unembedded += len(current) - len(data)
        state, foreign = target.state(), sum(is_foreign(record.content) for record in current.values())
        target.update_state(texts=state.texts + len(current), foreign_texts=state.foreign_texts + foreign)
        if self._progress:
            self._progress(report.added + report.revised + report.unchanged, None)

    def _take(self, table: Table, rows: list[Row]) -> None:
        """Where both have a row with the same key, the store's stands."""
        if {"vec", "space"} <= table.columns.keys():
            rows = [self._in_our_space(dict(zip(table.columns, row, strict=True))) for row in rows]
        self._target.many(f"{table.insert} ON CONFLICT DO NOTHING", [(self._target.tenant, *row) for row in rows])

    def _in_our_space(self, query: dict[str, object]) -> Row:
        if self._ours and self._theirs and query["space"] == self._theirs.number:
            query["space"] = self._ours.number
        elif query["space"] is not None and self._ours != self._theirs:
            query |= {"vec": None, "space": None}
        return tuple(query.values())
