"""Closing the facts that are out of date, and archiving the memories that say only what is past."""

from collections.abc import Sequence
from functools import partial

from yoriai.graph import links, outdated, standing, timeline
from yoriai.graph.lens import Lens, Pen
from yoriai.ledger import memories, mutations
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Ledger, Transaction, View
from yoriai.lifecycle import extracts
from yoriai.lifecycle.consolidation.runs import Run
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
    """`suspects` says of each memory whether it was superseded whole."""
    lens, past = Lens(view), []
    records = [
        record
        for record in memories.readable_by(view, "id", list(suspects))
        if record.tier == "long_term" and not (run.is_automatic and record.change == "restored")
    ]
    # What only one agent knows must not hide a memory from the others.
    for own_lens, is_private in ((lens.public(), False), (lens, True)):
        some = [record for record in records if (record.owner is not None) == is_private]
        superseded = _superseded(own_lens, [record.id for record in some if suspects[record.id]])
        lapsed = _lapsed(own_lens, [record.id for record in some if _says_one_thing(record)])
        past += [record for record in some if record.id in superseded or record.id in lapsed]
    return past


def _says_one_thing(record: Record) -> bool:
    """A longer memory, or one that was revised, may say more than its facts do."""
    return record.version == 1 and len(extracts.sentences(record.content)) == 1


def _superseded(lens: Lens, ids: Sequence[str]) -> set[str]:
    found = (link for link in links.touching(lens, ids) if link.relation == "supersedes" and link.since <= lens.now)
    return {link.first for link in found}.intersection(ids)


def _lapsed(lens: Lens, ids: Sequence[str]) -> set[str]:
    """Those whose facts have all ended."""
    past = [id for id, own in standing.judge(lens, dict.fromkeys(ids), Span.at(lens.now), False).items() if own.past]
    return set(past) - {id for fact in timeline.citing(lens, past) if not fact.past for id in fact.sources}
