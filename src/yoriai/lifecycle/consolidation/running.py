"""Running a consolidation.

Each batch of summaries is one transaction, which first checks that their sources are as they were read.
So a source that was revised, erased or merged by another process meanwhile is simply left out.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import orjson

from yoriai.ledger import memories, mutations
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Transaction
from yoriai.lifecycle.consolidation import grouping, news, settling
from yoriai.lifecycle.consolidation.composing import Composer
from yoriai.lifecycle.consolidation.grouping import Group
from yoriai.lifecycle.consolidation.runs import Run
from yoriai.model import limits
from yoriai.model.entry import Progress
from yoriai.model.lifecycle import Consolidation, Summary
from yoriai.providers.cipher import Cipher
from yoriai.providers.llms import LLM
from yoriai.store import admission, batches, drafts, lifetimes
from yoriai.store.batches import Batch, Stored
from yoriai.store.drafts import Draft
from yoriai.store.workspace import Workspace

_BATCH = 200
_LLM_BATCH = 8
_DEAD_SHARE = 0.05


class _Planned(NamedTuple):
    group: Group
    draft: Draft
    shortened: bool


def consolidate(
    workspace: Workspace,
    llm: LLM | None,
    cipher: Cipher | None,
    cause: str,
    longer_than: int,
    dry_run: bool,
    progress: Progress | None,
) -> Consolidation:
    ledger, run = workspace.ledger, Run(drafts.new_id(), cause)
    report = Consolidation(hot_before=memories.count(ledger))
    report.closed_facts, report.outdated = settling.settle(ledger, cipher, run, dry_run=dry_run)
    removed = len(report.outdated)

    state = ledger.state()
    policy = admission.policy_of(state)
    # Nobody has verified a model's words, and a dry run should cost nothing.
    llm = None if dry_run or (policy and policy.verify) else llm
    composer, done = Composer(longer_than, llm), 0
    records = news.since_last_run(workspace, state.seq) if run.is_automatic else memories.scan(ledger, ["long_term"])
    for some in _in_batches(grouping.groups(ledger, records, longer_than), _LLM_BATCH if llm else _BATCH):
        planned = [_plan(group, composer) for group in some]
        for one in planned if dry_run else _carry_out(workspace, run, planned):
            removed += len(one.group.joined)
            report.merged += len(one.group.hot) if one.group.joined else 0
            report.shortened += one.shortened
            if len(report.summaries) < limits.RESULTS:
                record = one.draft.record
                report.summaries.append(Summary(None if dry_run else record.id, record.content, record.source_ids))
        done += len(some)
        if progress:
            progress(done, None)

    if run.is_automatic:
        ledger.write(partial(news.note_seen, seq=state.seq))
    report.notices += composer.notices
    report.hot_after = report.hot_before - removed if dry_run else memories.count(ledger)
    if dry_run:
        report.outcome = "dry run"
    elif report.summaries or report.closed_facts or report.outdated:
        report.id, report.outcome = run.id, "changed"
        _compact(workspace)
    return report


def _compact(workspace: Workspace) -> None:
    """Indexes only mark the rows that leave them. Starting again from saved blocks frees that memory."""
    follower = workspace.cache.hot
    follower.save_snapshots(workspace.ledger)
    if follower.nbytes:
        with workspace.catalog() as catalog:
            is_worthwhile = catalog.dropped > _DEAD_SHARE * len(catalog)
        if is_worthwhile:
            follower.reset()
            with workspace.catalog():  # loaded here, so that the next search need not wait
                pass


def _in_batches(groups: Iterator[Group], size: int) -> Iterator[list[Group]]:
    while some := list(islice(groups, size)):
        yield some


def _plan(group: Group, composer: Composer) -> _Planned:
    """The summary has its leader's fields and its place in the order of writing, so it has the same neighbours."""
    originals, leader = group.originals, group.leader
    text, shortened = composer.compose([record.content for record in originals])
    cited = [*(group.summary.source_ids if group.summary else [leader.id]), *(record.id for record in group.joined)]
    is_in_a_thread = grouping.is_event(leader) or leader.title is not None
    signed = leader if is_in_a_thread else max(originals, key=lambda record: record.created_at)
    record = leader._replace(
        id=drafts.new_id(),
        version=1,
        change="added",
        content=text,
        importance=max(record.importance for record in originals),
        expires_at=lifetimes.earliest(*(record.expires_at for record in originals)),
        tier="long_term",
        kind="summary",
        sources=orjson.dumps([*cited, group.summary.id] if group.summary else cited).decode(),
        agent=signed.agent,
        created_at=signed.created_at,
        repeated_at=max(record.written_at for record in originals),
    )
    same_text = next((original.seq for original in originals if original.content == text), None)
    return _Planned(group, Draft(record, vectors_from=same_text), shortened)


def _carry_out(workspace: Workspace, run: Run, planned: Sequence[_Planned]) -> list[_Planned]:
    some = [one.draft for one in planned]
    if not workspace.model.automatic and not workspace.model.fixed:  # the caller supplies this tenant's vectors
        some = [draft._replace(vectors_from=one.group.leader.seq) for draft, one in zip(some, planned, strict=True)]
    batch = batches.embedded(workspace, some, range(len(some)))
    stored = workspace.ledger.write(partial(_store, run=run, planned=planned, batch=batch))
    batches.finish(workspace, batch, stored)
    written = {record.id for record in stored.records}
    return [one for one in planned if one.draft.record.id in written]


def _store(transaction: Transaction, run: Run, planned: Sequence[_Planned], batch: Batch) -> Stored:
    seqs = [record.seq for one in planned for record in one.group.hot]
    untouched = {record.seq for record in memories.readable_by(transaction, "seq", seqs)}
    stored = Stored(transaction.state())
    replaced: list[Record] = []
    for position, one in enumerate(planned):
        if untouched.issuperset(record.seq for record in one.group.hot):
            replaced += one.group.hot
            record = one.draft.record.placed(transaction.take_seqs(1).start, transaction.now, None)
            stored.records.append(record)
            if position in batch.data and batch.fits(stored.state):
                stored.data[record.seq] = batch.data[position]
    mutations.restate(transaction, replaced, "consolidated", tier="archive")
    run.note_memories(transaction, "written", stored.records)
    return batches.insert(transaction, batch, stored)
