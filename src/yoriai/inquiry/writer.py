"""Writes the log in batches, on a thread, and holds records while the store is failing."""

import logging
import threading
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

from yoriai.inquiry import forgetting
from yoriai.inquiry.log import retention
from yoriai.inquiry.log.pending import Pending, to_rows
from yoriai.inquiry.log.settings import BUFFER, QueryStorage
from yoriai.ledger.database import marks
from yoriai.ledger.tables.queries import LOSSES, QUERIES
from yoriai.ledger.tenant import Ledger, Transaction
from yoriai.model.errors import YoriaiError
from yoriai.model.forking import ForkAware, held_off
from yoriai.providers.cipher import Cipher
from yoriai.store.workspace import Workspace

log = logging.getLogger("yoriai")

LONGEST_WAIT = 1.0
"""Seconds until a record is written, if its batch does not fill first."""

_TICK = 0.1
_PRUNE_EVERY = 3_600
_ROWS_A_STATEMENT = 100
_MORE_VALUES = f", ({marks(len(QUERIES.columns) + 1)})"

_writers: "weakref.WeakSet[Writer]" = weakref.WeakSet()
_registry = threading.Lock()


class _TenantErased(Exception):
    """Rolls back a flush that has nothing left to write, so that it does not create the tenant again."""


class Writer(ForkAware):
    def __init__(self, ledger: Ledger, settings: QueryStorage, cipher: Cipher | None) -> None:
        self.ledger = ledger
        self.settings = settings
        self.cipher = cipher
        self._prune_at = 0.0
        self._closed = False
        self._reset()
        with held_off(), _registry:
            _writers.add(self)
        self.watch_forks()

    def after_fork_in_child(self) -> None:
        """What was queued before a fork is the parent's to write."""
        self._reset()

    def _reset(self) -> None:
        self.queue: list[Pending] = []
        self.dropped = 0
        """Records lost to overflow, that the store has not yet been told of."""
        self.failure: str | None = None
        self._queueing = threading.Lock()
        self._flushing = threading.RLock()
        self._full = threading.Event()
        self._running = False

    def put(self, record: Pending) -> None:
        with self._queueing:
            if len(self.queue) < BUFFER:
                self.queue.append(record)
            else:
                self.dropped += 1
            starts, self._running = not self._running, True
        if starts:
            self._start()
        if not self.settings.async_save and not self.failure:
            self.flush()
        if len(self.queue) >= self.settings.batch_size and not self.failure:
            if len(self.queue) > BUFFER // 2:  # the thread is not keeping up
                self.flush()
            self._full.set()

    def flush(self) -> bool:
        """Write everything queued. If the store fails, keep it all and return False."""
        with self._flushing:
            with self._queueing:
                records, dropped = self.queue[:], self.dropped
            if not records and not dropped:
                return True
            try:
                self.ledger.write(lambda transaction: self._write(transaction, records, dropped))
            except _TenantErased:
                pass
            except YoriaiError as error:
                if self.failure is None:
                    log.warning("The query log cannot be written, and will be tried again: %s", error)
                self.failure = str(error)
                return False
            with self._queueing:
                del self.queue[: len(records)]
                self.dropped -= dropped
            self.failure = None
            return True

    def close(self) -> None:
        """From now on, a record that cannot be written is reported and given up."""
        with self._flushing:
            self._closed = True
            if not self.flush():
                with self._queueing:
                    log.warning("%d queries were not logged: %s", len(self.queue) + self.dropped, self.failure)
                    self.queue, self.dropped = [], 0
        self._full.set()

    def _start(self) -> None:
        self._full.clear()
        if threading.main_thread().is_alive():
            with suppress(RuntimeError):  # the process can start no more threads
                # Not a daemon: every process waits for it, including workers that never run atexit hooks.
                threading.Thread(target=self._run, name="yoriai-query-log", daemon=False).start()
                return
        self._running = False
        self.flush()

    def _run(self) -> None:
        """Lasts until a whole wait has passed with nothing queued."""
        while True:
            due = time.monotonic() + LONGEST_WAIT
            while threading.main_thread().is_alive() and time.monotonic() < due and not self._full.wait(_TICK):
                pass
            with self._queueing:
                if not self.queue:
                    self._running = False
                    return
            if threading.main_thread().is_alive() and not self._closed:
                self.flush()
            else:
                self.close()
            self._full.clear()

    def _write(self, transaction: Transaction, queued: Sequence[Pending], dropped: int) -> None:
        records = forgetting.screen(transaction, queued)
        if queued and not records:
            raise _TenantErased
        settings = self.settings.under(transaction.state())
        if time.monotonic() >= self._prune_at and retention.prune(transaction, settings) < retention.STEP:
            self._prune_at = time.monotonic() + _PRUNE_EVERY
        rows = to_rows(records, settings, self.cipher, transaction.tenant, transaction.agent)
        # Many rows a statement, because each statement hands the GIL to the searching thread and back.
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            some = rows[start : start + _ROWS_A_STATEMENT]
            sql = f"{QUERIES.insert}{_MORE_VALUES * (len(some) - 1)} ON CONFLICT DO NOTHING"
            transaction.rows(sql, tuple(chain.from_iterable(some)))
        if dropped:
            transaction.rows(LOSSES.insert, (transaction.tenant, settings.namespace, transaction.now, dropped))


def flush_tenant(workspace: Workspace) -> None:
    """Write what any handle in this process has queued for the tenant. Never call it inside a transaction."""
    place = (workspace.tenant, workspace.ledger.database.location)
    with held_off(), _registry:
        writers = list(_writers)
    for writer in writers:
        if writer.queue and (writer.ledger.tenant, writer.ledger.database.location) == place:
            writer.flush()
