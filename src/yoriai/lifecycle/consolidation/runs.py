"""The record of what each consolidation did, and undoing it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from yoriai.graph import outdated, timeline
from yoriai.graph.lens import Pen
from yoriai.ledger import citations, memories, mutations
from yoriai.ledger.records import Record
from yoriai.ledger.tables.lifecycle import CONSOLIDATED_FACTS, CONSOLIDATED_MEMORIES, CONSOLIDATIONS
from yoriai.ledger.tenant import Ledger, Transaction, View
from yoriai.lifecycle import archiving
from yoriai.model import clock
from yoriai.model.errors import Conflict, NotFound
from yoriai.model.facts import Fact
from yoriai.model.lifecycle import ConsolidationRun, Undone
from yoriai.providers.cipher import Cipher

_BATCH = 500


@dataclass(frozen=True)
class Run:
    id: str
    cause: str

    @property
    def is_automatic(self) -> bool:
        return self.cause != "request"

    def note_memories(self, transaction: Transaction, step: str, records: Sequence[Record]) -> None:
        if records:
            self._begin(transaction)
            rows = [(transaction.tenant, self.id, record.id, step) for record in records]
            transaction.many(CONSOLIDATED_MEMORIES.insert, rows)

    def note_facts(self, transaction: Transaction, closed: Sequence[Fact]) -> None:
        if closed:
            self._begin(transaction)
            rows = [(transaction.tenant, self.id, fact.id, clock.to_micros(fact.end)) for fact in closed if fact.end]
            transaction.many(CONSOLIDATED_FACTS.insert, rows)

    def _begin(self, transaction: Transaction) -> None:
        """A run that changes nothing leaves no record."""
        row = (transaction.tenant, self.id, transaction.agent, self.cause, transaction.now)
        transaction.rows(f"{CONSOLIDATIONS.insert} ON CONFLICT DO NOTHING", row)


def history(view: View, limit: int) -> list[ConsolidationRun]:
    sql = "SELECT id, at, agent, cause FROM consolidations WHERE tenant = ? ORDER BY at DESC LIMIT ?"
    rows = view.rows(sql, (view.tenant, limit))
    return [ConsolidationRun(id, clock.to_datetime(at), agent, cause) for id, at, agent, cause in rows]


def undo(ledger: Ledger, cipher: Cipher | None, id: str | None) -> Undone:
    """Reverse as much of a run as this agent can see. An interrupted undo can be run again."""
    id = id or next((run.id for run in history(ledger, 1)), None)
    if id is None or not ledger.rows("SELECT 1 FROM consolidations WHERE tenant = ? AND id = ?", (ledger.tenant, id)):
        raise NotFound(f"There is no consolidation {repr(id) + ' ' if id else ''}to undo. It may be undone already.")
    sql = "SELECT memory_id, step FROM consolidated_memories WHERE tenant = ? AND run = ?"
    steps: dict[str, str] = dict(ledger.rows(sql, (ledger.tenant, id)))
    ids = [record.id for record in memories.readable_by(ledger, "id", list(steps))]
    if built_upon := citations.standing_in(ledger, ids):
        raise Conflict(
            f"A later consolidation merged more into {next(iter(built_upon))!r}, which this one wrote. Undo that first."
        )
    undone = Undone()
    for start in range(0, len(ids), _BATCH):
        some = {memory_id: steps[memory_id] for memory_id in ids[start : start + _BATCH]}
        summaries, restored = ledger.write(partial(_undo_memories, run=id, steps=some))
        undone.summaries += summaries
        undone.restored += restored
    undone.reopened_facts = ledger.write(partial(_undo_facts, run=id, cipher=cipher))
    return undone


def _undo_memories(transaction: Transaction, run: str, steps: dict[str, str]) -> tuple[int, int]:
    records = memories.readable_by(transaction, "id", list(steps))
    written = [record for record in records if steps[record.id] == "written" and record.tier != "archive"]
    archived = [record for record in records if steps[record.id] == "outdated" and record.tier == "archive"]
    restored = archiving.dissolve(transaction, written, "restored")
    restored += mutations.restate(transaction, archived, "restored", tier="long_term")
    transaction.many(
        "DELETE FROM consolidated_memories WHERE tenant = ? AND run = ? AND memory_id = ?",
        [(transaction.tenant, run, id) for id in steps],
    )
    return len(written), len(restored)


def _undo_facts(transaction: Transaction, run: str, cipher: Cipher | None) -> int:
    pen, this_run = Pen(transaction, cipher), (transaction.tenant, run)
    sql = "SELECT fact_id, valid_until FROM consolidated_facts WHERE tenant = ? AND run = ?"
    ends: dict[str, int] = dict(transaction.rows(sql, this_run))
    # An end that someone has set since is theirs, and stays.
    ids = [fact.id for fact in timeline.by_id(pen, list(ends))]
    ours = [id for id in ids if timeline.statements_of(pen, id)[0].valid_until == ends[id]]
    outdated.reopen(pen, ours)
    if not transaction.rows("SELECT 1 FROM consolidated_memories WHERE tenant = ? AND run = ? LIMIT 1", this_run):
        transaction.rows("DELETE FROM consolidated_facts WHERE tenant = ? AND run = ?", this_run)
        transaction.rows("DELETE FROM consolidations WHERE tenant = ? AND id = ?", this_run)
    return len(ours)
