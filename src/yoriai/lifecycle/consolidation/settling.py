"""Closing the facts that are out of date, and archiving the memories that say only what is past."""

from collections.abc import Sequence
from functools import partial

from yoriai.graph import outdated, standing, timeline
from yoriai.graph.lens import Lens, Pen
from yoriai.ledger import memories, mutations
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Ledger, Transaction, View
from yoriai.lifecycle import extracts
from yoriai.lifecycle.consolidation.runs import Run
from yoriai.model import clock
from yoriai.model.validity import Span
from yoriai.providers.cipher import Cipher

_BATCH = 500
_SUSPECTS = """SELECT first, 1 FROM memory_links WHERE tenant = ? AND relation = 'supersedes'
    UNION SELECT memory, 0 FROM fact_sources WHERE tenant = ? ORDER BY 2, 1"""


def settle(ledger: Ledger, cipher: Cipher | None, run: Run, *, dry_run: bool) -> tuple[list[str], list[str]]:
    """The ids of the facts closed, and of the memories archived."""
    closed = [one.fact.id for one in outdated.find(Lens(ledger, cipher))]
    if closed and not dry_run:
        closed = ledger.write(partial(_close, cipher=cipher, run=run))
    suspects = list(dict[str, int](ledger.rows(_SUSPECTS, (ledger.tenant, ledger.tenant))).items())
    archived = []
    for start in range(0, len(suspects), _BATCH):
        some = dict(suspects[start : start + _BATCH])
        past = _past(ledger, some, run)
        if past and not dry_run:
            past = ledger.write(partial(_archive, suspects=some, run=run))
        archived += [record.id for record in past]
    return closed, archived


def _close(transaction: Transaction, cipher: Cipher | None, run: Run) -> list[str]:
    pen = Pen(transaction, cipher)
    closed = outdated.close(pen, outdated.find(pen))
    run.note_facts(transaction, closed)
    return [fact.id for fact in closed]


def _archive(transaction: Transaction, suspects: dict[str, int], run: Run) -> list[Record]:
    archived = mutations.restate(transaction, _past(transaction, suspects, run), "outdated", tier="archive")
    run.note_memories(transaction, "outdated", archived)
    return archived


def _past(view: View, suspects: dict[str, int], run: Run) -> list[Record]:
    """`suspects` says of each memory whether it was superseded whole.

    Any other must be one sentence, with no fact that still holds: a longer one may say more than its facts do.
    """
    records = [
        record
        for record in memories.readable_by(view, "id", list(suspects))
        if record.tier == "long_term"
        and not (run.is_automatic and record.change == "restored")
        and (suspects[record.id] or len(extracts.sentences(record.content)) == 1)
    ]
    lens = Lens(view)
    # What only one agent knows must not hide a memory from the others.
    return [
        *_judged_past(lens.public(), [record for record in records if record.owner is None]),
        *_judged_past(lens, [record for record in records if record.owner is not None]),
    ]


def _judged_past(lens: Lens, records: Sequence[Record]) -> list[Record]:
    revised_at = {one.id: clock.to_datetime(one.created_at) if one.version > 1 else None for one in records}
    standings = standing.judge(lens, revised_at, Span.at(lens.now))
    past = [record for record in records if record.id in standings and standings[record.id].past]
    facts = timeline.citing(lens, [record.id for record in past])
    still_evidence = {id for fact in facts if not fact.past for id in fact.sources}
    return [record for record in past if record.id not in still_evidence]
