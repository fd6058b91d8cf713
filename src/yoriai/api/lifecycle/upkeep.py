"""Importance, retention and consolidation."""

from dataclasses import asdict
from heapq import nsmallest
from typing import ClassVar

from yoriai.api.memories.searching import Searching
from yoriai.api.operations import namespace, operation
from yoriai.ledger import memories
from yoriai.ledger.tenant import Transaction
from yoriai.lifecycle import chores, importance, retention
from yoriai.lifecycle.consolidation import runs
from yoriai.model import checks, limits, policies
from yoriai.model.clock import Duration
from yoriai.model.entry import Progress
from yoriai.model.lifecycle import Consolidation, ConsolidationRun, Importance, Maintenance, Undone
from yoriai.model.policies import RetentionLike, Rule, Triggers
from yoriai.model.results import Found
from yoriai.providers.cipher import Cipher
from yoriai.recall.request import Request
from yoriai.store import lifetimes
from yoriai.store.workspace import Workspace

_LONG = 4_000
_SHORTEST_LONG = 200


class _Policy:
    def __init__(self, workspace: Workspace, cipher: Cipher | None, chores: chores.Chores) -> None:
        self._workspace, self._cipher, self._chores = workspace, cipher, chores

    def _save(self, chore: str, value: object) -> None:
        def save(transaction: Transaction) -> None:
            transaction.save_setting(chore, value)
            chores.note_start(transaction, chore)

        self._workspace.ledger.write(save)
        self._chores.follow(self._workspace.ledger.state())


class Retention(_Policy):
    @operation("read")
    def get(self) -> list[Rule] | None:
        """Show the retention rules. There are none for "forever", and it gives None if no policy is set."""
        state = self._workspace.ledger.state()
        return [rule for rule, _ in lifetimes.rules_of(state)] if chores.RETENTION in state.settings else None

    @operation("admin", destructive=True)
    def set(self, policy: RetentionLike, *, dry_run: bool = False) -> Maintenance:
        """Replace the retention policy, and apply it to what is already stored.

        `policy` is "forever", a ttl such as "90d", a rule, or a list of rules. A rule has any of `ttl`, `age`
        and `importance_below`, an `action` of "archive" or "delete", and optionally `filters`.
        """
        rules = policies.parse_retention(policy)
        if checks.flag(dry_run, "dry_run"):
            return retention.preview(self._workspace, lifetimes.with_filters(rules, self._workspace.zone))
        is_new = rules != self.get()
        if is_new:
            self._save(chores.RETENTION, [asdict(rule) for rule in rules])
        report = retention.maintain(self._workspace, self._cipher)
        report.outcome = "changed" if is_new else report.outcome
        return report


class Consolidations(_Policy):
    @operation("read")
    def history(self, *, limit: int = 100) -> list[ConsolidationRun]:
        """List the consolidations that can be undone, newest first."""
        return runs.history(self._workspace.ledger, checks.whole(limit, "limit", 1, limits.RESULTS))

    @operation("write")
    def undo(self, id: str | None = None) -> Undone:
        """Reverse a consolidation, by default the latest. Automatic runs leave alone what comes back."""
        return runs.undo(self._workspace.ledger, self._cipher, checks.optional_name(id, "id"))

    @operation("admin")
    def automate(
        self, *, every: Duration | None = None, after_writes: int | None = None, stale_share: float | None = None
    ) -> Triggers:
        """Consolidate on a schedule, after so many writes, or when this share of recent hits is out of date.

        It replaces the triggers set before, so with no arguments it turns them off.
        """
        triggers = policies.parse_triggers(every, after_writes, stale_share)
        self._save(chores.CONSOLIDATION, None if triggers == Triggers() else asdict(triggers))
        return triggers


class Upkeep(Searching):
    _OPTIONS: ClassVar[tuple[str, ...]] = ("retention",)

    def _start(self) -> None:
        super()._start()
        policy = self._options.get("retention")
        rules = None if policy is None else policies.parse_retention(policy)
        self._chores = chores.Chores(self._workspace, self._perform)
        storage = self._workspace.storage
        storage.closers.add(self._chores.close)
        self._workspace.closers += [self._chores.close, lambda: storage.closers.discard(self._chores.close)]
        if policy is not None and rules != self.retention.get():
            self.retention.set(policy)

    @namespace
    def retention(self) -> Retention:
        return Retention(self._workspace, self._cipher, self._chores)

    @namespace
    def consolidations(self) -> Consolidations:
        return Consolidations(self._workspace, self._cipher, self._chores)

    @operation("read")
    def importance(self, id: str) -> Importance:
        """Show how important a memory is now: its stated importance, moved by use, ratings and age."""
        record = memories.require(self._workspace.ledger, checks.name(id, "id"))
        return importance.Scale(self._workspace, importance.history_of(record)).weigh(record)

    @operation("read")
    def due_for_review(self, *, limit: int = 100) -> list[Importance]:
        """List the long-term memories that have lain unused and count for little, the least important first."""
        most = checks.whole(limit, "limit", 1, limits.RESULTS)
        return nsmallest(most, importance.due_for_review(self._workspace), key=lambda weighed: weighed.score)

    @operation("write", destructive=True)
    def maintain(self, *, dry_run: bool = False) -> Maintenance:
        """Apply the retention policy now, and take expired memories out of the files."""
        if checks.flag(dry_run, "dry_run"):
            return retention.preview(self._workspace, lifetimes.rules_of(self._workspace.ledger.state()))
        return retention.maintain(self._workspace, self._cipher)

    @operation("write")
    def consolidate(
        self, *, dry_run: bool = False, longer_than: int = _LONG, progress: Progress | None = None
    ) -> Consolidation:
        """Close outdated facts, merge memories that say the same, and summarise long ones.

        The sources go to the archive, and `consolidations.undo` brings them back. `longer_than` is in characters.
        """
        checks.whole(longer_than, "longer_than", _SHORTEST_LONG)
        return self._consolidate("request", checks.flag(dry_run, "dry_run"), longer_than, progress)

    def _consolidate(
        self, cause: str, dry_run: bool = False, longer_than: int = _LONG, progress: Progress | None = None
    ) -> Consolidation:
        from yoriai.lifecycle.consolidation.running import consolidate  # its word lists take time to build

        return consolidate(self._workspace, self._llm, self._cipher, cause, longer_than, dry_run, progress)

    def _perform(self, cause: str) -> object:
        if cause == "expiry":
            return retention.purge(self._workspace, self._cipher)
        return self.maintain() if cause == chores.RETENTION else self._consolidate(cause)

    def _retrieve(self, request: Request) -> Found:
        found = super()._retrieve(request)
        if not request.archive and request.as_of is None:
            self._chores.saw(hit.past for hit in found)
        return found
