"""Starting maintenance and consolidation when they are due. They run on a thread, so no caller waits for them."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable

from yoriai.ledger import memories
from yoriai.ledger.tables.lifecycle import CHORES
from yoriai.ledger.tenant import TenantState, Transaction, View
from yoriai.model import clock
from yoriai.model.errors import StorageError, YoriaiError
from yoriai.model.forking import ForkAware
from yoriai.model.policies import Triggers
from yoriai.store import lifetimes
from yoriai.store.workspace import Workspace

log = logging.getLogger("yoriai")

CONSOLIDATION = "consolidation"
RETENTION = "retention"

_LOOK_EVERY = 60.0
_RETENTION_EVERY = 86_400.0
_PURGE_AFTER = 3_600.0  # gathers many expiries into one rewrite of the files
_STALE_PAUSE = 3_600.0  # results can stay stale for reasons that consolidation does not cure
_FEWEST_HITS, _HITS_KEPT = 20, 200


def triggers_of(state: TenantState) -> Triggers:
    return Triggers(**state.settings.get("consolidation", {}))


def note_start(transaction: Transaction, chore: str) -> None:
    at, texts = clock.now(), transaction.state().texts
    upsert = f"{CHORES.insert} ON CONFLICT (tenant, name) DO UPDATE SET at = ?, texts = ?"
    transaction.rows(upsert, (transaction.tenant, chore, at, texts, at, texts))


class Chores(ForkAware):
    """`perform` is given a cause: "expiry", "retention", or one of consolidation's."""

    def __init__(self, workspace: Workspace, perform: Callable[[str], object]) -> None:
        self._workspace, self._perform = workspace, perform
        self._lock = threading.RLock()
        self._worker: threading.Thread | None = None
        self._timer: threading.Timer | None = None
        self._closed = False
        self._next_look = 0.0
        self._writes_left = float("inf")
        self._stale_share: float | None = None
        self._staleness: deque[bool] = deque(maxlen=_HITS_KEPT)
        self.failure: str | None = None
        """Why the last chore failed, if it did."""
        workspace.write_watchers.append(self._wrote)
        self.follow(workspace.ledger.state())
        self.watch_forks()

    def after_fork_in_child(self) -> None:
        self._lock, self._worker, self._timer, self._next_look = threading.RLock(), None, None, 0.0

    def follow(self, state: TenantState) -> None:
        """Take note of the tenant's policies. Only those that depend on time cost a timer."""
        triggers = triggers_of(state)
        with self._lock:
            self._stale_share, self._next_look = triggers.stale_share, 0.0
            is_timed = triggers.every or lifetimes.rules_of(state)
            self._wait(min(triggers.every or _LOOK_EVERY, _LOOK_EVERY) if is_timed else None)

    def saw(self, stale: Iterable[bool]) -> None:
        """For each hit of a search, whether it no longer holds."""
        if self._stale_share is not None:
            with self._lock:
                was_stale = self._are_results_stale()
                self._staleness.extend(stale)
                if self._are_results_stale() and (not was_stale or time.monotonic() >= self._next_look):
                    self._look()

    def close(self) -> None:
        with self._lock:
            self._closed, worker = True, self._worker
            self._wait(None)
        if worker:
            worker.join()

    def _wrote(self, count: int) -> None:
        self._writes_left -= count
        if self._writes_left <= 0 or time.monotonic() >= self._next_look:
            self._look()

    def _look(self) -> None:
        with self._lock:
            if self._closed or self._worker:
                return
            try:
                self.follow(self._workspace.ledger.state())
                self._next_look = time.monotonic() + _LOOK_EVERY
                if self._due(self._workspace.ledger):
                    self._worker = threading.Thread(target=self._work, name="yoriai-chores")
                    self._worker.start()
            except StorageError as error:  # the write that led here has succeeded, and must not seem to fail
                self.failure = str(error)

    def _work(self) -> None:
        try:
            for cause in self._workspace.ledger.write(self._claim):
                self._perform(cause)
            self.failure = None
        except YoriaiError as error:
            log.warning("Automatic upkeep of tenant %r failed: %s", self._workspace.tenant, error)
            self.failure = str(error)
        finally:
            with self._lock:
                self._worker = None
                self._staleness.clear()
                self._wait(self._timer.interval if self._timer else None)

    def _wait(self, seconds: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(seconds, self._look) if seconds and not self._closed else None
        if self._timer:
            self._timer.daemon = True
            self._timer.start()

    def _claim(self, transaction: Transaction) -> list[str]:
        """Of several processes that find a chore due, the first to get here runs it."""
        due = self._due(transaction)
        for chore in due.keys() & {RETENTION, CONSOLIDATION}:
            note_start(transaction, chore)
        self._due(transaction)  # counts the writes from here
        return list(due.values())

    def _due(self, view: View) -> dict[str, str]:
        """Each chore that is due, with its cause."""
        state, now, due = view.state(), clock.now(), {}
        rules, triggers = lifetimes.rules_of(state), triggers_of(state)
        has_policy = rules or triggers != Triggers()
        rows = view.rows("SELECT name, at, texts FROM chores WHERE tenant = ?", (view.tenant,)) if has_policy else []
        last = {RETENTION: (0, 0), CONSOLIDATION: (0, 0)} | {name: (at, texts) for name, at, texts in rows}

        if rules and lifetimes.after(_RETENTION_EVERY, last[RETENTION][0]) <= now:
            due[RETENTION] = "retention"
        elif memories.expired(view, lifetimes.after(-_PURGE_AFTER), 1):
            due["expiry"] = "expiry"

        at, texts = last[CONSOLIDATION]
        self._writes_left = triggers.after_writes - (state.texts - texts) if triggers.after_writes else float("inf")
        if self._writes_left <= 0:
            due[CONSOLIDATION] = "writes"
        elif triggers.every and lifetimes.after(triggers.every, at) <= now:
            due[CONSOLIDATION] = "schedule"
        elif self._are_results_stale() and lifetimes.after(_STALE_PAUSE, at) <= now:
            due[CONSOLIDATION] = "stale"
        return due

    def _are_results_stale(self) -> bool:
        seen = len(self._staleness)
        return (
            self._stale_share is not None and seen >= _FEWEST_HITS and sum(self._staleness) >= self._stale_share * seen
        )
