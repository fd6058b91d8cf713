"""Applying a tenant's retention policy, and clearing away what has expired."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from yoriai.ledger import citations, memories, mutations
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Transaction, View
from yoriai.lifecycle import importance
from yoriai.lifecycle.erasure import cascade, running
from yoriai.model import clock
from yoriai.model.errors import Conflict
from yoriai.model.filters import Filter
from yoriai.model.lifecycle import Maintenance
from yoriai.model.policies import Rule
from yoriai.providers.cipher import Cipher
from yoriai.store import lifetimes
from yoriai.store.lifetimes import Rules
from yoriai.store.workspace import Workspace

_BATCH = 1_000


@dataclass
class _Plan:
    """Rows by seq. One that has been touched since has another seq, and so is spared until the next run."""

    archive: list[int] = field(default_factory=list)
    delete: list[int] = field(default_factory=list)
    reschedule: list[int] = field(default_factory=list)
    scale: importance.Scale | None = None


def preview(workspace: Workspace, rules: Rules) -> Maintenance:
    plan, ledger = _plan(workspace, rules), workspace.ledger
    doomed = _with_sources(memories.current(ledger, "seq", plan.delete))
    return Maintenance(
        "dry run",
        expired=len(memories.expired(ledger, clock.now(), 2**62)),
        archived=len(plan.archive),
        deleted=len(cascade.with_derived(ledger, doomed)),
        rescheduled=len(plan.reschedule),
    )


def maintain(workspace: Workspace, cipher: Cipher | None) -> Maintenance:
    ledger = workspace.ledger
    state = ledger.state()
    plan, report = _plan(workspace, lifetimes.rules_of(state)), Maintenance()

    def in_batches(seqs: Sequence[int], act: Callable[[Transaction, list[Record]], int]) -> int:
        def work(transaction: Transaction, some: Sequence[int]) -> int:
            if transaction.state().settings.get("retention") != state.settings.get("retention"):
                raise Conflict("The retention policy changed meanwhile. Run maintenance again.")
            return act(transaction, memories.current(transaction, "seq", some))

        return sum(ledger.write(partial(work, some=seqs[at : at + _BATCH])) for at in range(0, len(seqs), _BATCH))

    if plan.scale and plan.scale.has_news:
        ledger.write(plan.scale.keep_last_uses)
    report.deleted = in_batches(plan.delete, lambda writing, some: _remove(writing, _with_sources(some), cipher))
    report.archived = in_batches(plan.archive, _archive)
    report.rescheduled = in_batches(plan.reschedule, _reschedule)
    return purge(workspace, cipher, report)


def purge(workspace: Workspace, cipher: Cipher | None, report: Maintenance | None = None) -> Maintenance:
    """Take expired memories and sessions out of the files. Reads stopped showing them when they expired."""
    report, ledger = report or Maintenance(), workspace.ledger

    def work(transaction: Transaction) -> int:
        now = clock.now()
        transaction.rows("DELETE FROM sessions WHERE tenant = ? AND expires_at <= ?", (transaction.tenant, now))
        return _remove(transaction, memories.expired(transaction, now, _BATCH), cipher)

    ended = "SELECT 1 FROM sessions WHERE tenant = ? AND expires_at <= ? LIMIT 1"
    while memories.expired(ledger, clock.now(), 1) or ledger.rows(ended, (ledger.tenant, clock.now())):
        report.expired += ledger.write(work)
    if report.expired or report.deleted:
        report.unreached = running.clear(workspace)
    if report.expired or report.deleted or report.archived or report.rescheduled:
        report.outcome = "changed"
    return report


def _plan(workspace: Workspace, rules: Rules) -> _Plan:
    plan, ledger, now = _Plan(), workspace.ledger, clock.now()
    if any(rule.importance_below is not None for rule, _ in rules):
        plan.scale = importance.Scale(workspace)
    for record in _governed(ledger, rules):
        actions = {rule.action for rule, filter in rules if _applies(ledger, rule, filter, record, plan.scale, now)}
        if "delete" in actions:
            plan.delete.append(record.seq)
        elif actions and record.tier != "archive":
            plan.archive.append(record.seq)
        elif _is_off_schedule(rules, record):
            plan.reschedule.append(record.seq)
    return plan


def _governed(view: View, rules: Rules) -> Iterator[Record]:
    """With no rules, only an expiry that an earlier policy left behind needs looking at."""
    records = memories.scan_everyones(view, expiring_only=not rules)
    return (record for record in records if record.tier != "short_term" and record.kind != "insight")


def _is_off_schedule(rules: Rules, record: Record) -> bool:
    if record.ttl is not None:
        return False
    due = lifetimes.by_policy(rules, record)
    if record.sources:  # it follows its sources, and may end before the policy says
        return due is not None and (record.expires_at is None or due < record.expires_at)
    return due != record.expires_at


def _applies(
    view: View, rule: Rule, filter: Filter | None, record: Record, scale: importance.Scale | None, now: int
) -> bool:
    if rule.is_deadline and record.ttl is not None:  # its own ttl comes first
        return False
    if rule.action == "delete" and rule.importance_below is None and record.kind == "summary":
        return False  # each source is judged by its own time, and takes the summary with it
    # What someone fetched back from the archive gets its whole time again.
    restored = importance.restored_at(record) if rule.action == "archive" else 0
    happened = record.written_at if record.time is None else record.time
    for limit, since in ((rule.ttl, record.written_at), (rule.age, happened)):
        if limit is not None and lifetimes.after(limit, max(since, restored) if restored else since) > now:
            return False
    if filter and not filter.matches(record.entry()):
        return False
    if rule.importance_below is None or scale is None:
        return True
    if scale.weigh(record).score >= rule.importance_below:
        return False
    # A merged memory is used through its summary, so it stands or falls with that.
    return record.tier != "archive" or not citations.standing_in(view, [record.id])


def _with_sources(records: Sequence[Record]) -> list[str]:
    """Deleting a summary alone would keep what it says."""
    return list(dict.fromkeys(id for record in records for id in importance.history_of(record)))


def _remove(transaction: Transaction, ids: Sequence[str], cipher: Cipher | None) -> int:
    return len(cascade.remove(transaction, (), cipher, tainted=ids, recorded=False).removed)


def _archive(transaction: Transaction, records: list[Record]) -> int:
    archived = mutations.restate(transaction, records, "archived", tier="archive")
    lifetimes.follow_policy(transaction, archived)
    return len(archived)


def _reschedule(transaction: Transaction, records: list[Record]) -> int:
    lifetimes.follow_policy(transaction, records)
    return len(records)
