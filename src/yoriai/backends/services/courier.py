"""The thread that keeps a service level with the ledger, so that no write or search waits for it."""

import atexit
import logging
import threading
import time
from contextlib import suppress

from yoriai.backends.services.auditor import Auditor
from yoriai.backends.services.feeder import Feeder
from yoriai.backends.services.gateway import Gateway
from yoriai.ledger import partitions
from yoriai.ledger.database import Database
from yoriai.model.errors import StorageError

log = logging.getLogger("yoriai")

_GATHER_SECONDS = 0.05
_SWEEP_SECONDS = 5
_SWEEP_SHARE = 0.005
_CLOSE_SECONDS = 10


class Courier:
    def __init__(self, database: Database, gateway: Gateway, feeder: Feeder, auditor: Auditor) -> None:
        self._database = database
        self._gateway = gateway
        self._feeder = feeder
        self._auditor = auditor
        self._changed = threading.Condition()
        self._waiting: dict[str, bool] = {}
        """The tenants to visit, and whether each is also to be audited."""
        self._thread: threading.Thread | None = None
        self._stop_by: float | None = None

    def visit(self, tenant: str, *, audit: bool = False) -> None:
        with self._changed:
            self._waiting[tenant] = audit or self._waiting.get(tenant, False)
            self._changed.notify()
            if self._thread is None and self._stop_by is None:
                self._thread = threading.Thread(target=self._run, name="yoriai-vector-feed", daemon=True)
                self._thread.start()
                atexit.register(self.stop)

    def stop(self) -> None:
        """Send what is waiting, for a short while. Whoever opens the store next sends the rest."""
        with self._changed:
            self._stop_by = time.monotonic() + _CLOSE_SECONDS
            self._changed.notify()
        if self._thread:
            self._thread.join(_CLOSE_SECONDS)
            atexit.unregister(self.stop)

    def disown(self) -> None:
        """For a forked child, in which the thread does not exist."""
        atexit.unregister(self.stop)

    def _run(self) -> None:
        sweep_at = 0.0
        while self._stop_by is None:
            if time.monotonic() >= sweep_at:
                sweep_at = self._sweep()
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._stop_by, sweep_at - time.monotonic())
                self._changed.wait_for(lambda: self._stop_by, _GATHER_SECONDS)  # a burst of writes shares a request
            self._round()
        while self._waiting and time.monotonic() < self._stop_by and self._round():
            pass

    def _sweep(self) -> float:
        """Pick up what other processes left unsent, and say when to look again."""
        started = time.monotonic()
        with suppress(StorageError):
            for tenant in partitions.tenants_behind(self._database, self._gateway.adapter.name):
                self.visit(tenant)
        return time.monotonic() + max(_SWEEP_SECONDS, (time.monotonic() - started) / _SWEEP_SHARE)

    def _round(self) -> bool:
        """Give each tenant one step, so that a large backlog holds up nobody else."""
        for tenant in list(self._waiting):
            if self._gateway.is_resting:
                return False
            with self._changed:
                audit = self._waiting.pop(tenant)
            try:
                is_level = self._feeder.step(tenant)
                if audit:
                    self._auditor.audit(tenant)
            except StorageError as error:
                log.debug("Vectors will be sent later: %s", error)
                self.visit(tenant, audit=audit)
                return False
            if audit or not is_level:  # an audit may have called for everything again
                self.visit(tenant)
        return True
