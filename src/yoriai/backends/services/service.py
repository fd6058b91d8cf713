"""A vector database, made to answer as if it were complete and up to date."""

import time
from collections.abc import Callable

import numpy as np

from yoriai.backends.services.adapter import Adapter
from yoriai.backends.services.auditor import Auditor
from yoriai.backends.services.courier import Courier
from yoriai.backends.services.feeder import Feeder
from yoriai.backends.services.gateway import MOST_RESULTS, Gateway
from yoriai.index.arrays import Array, top, unit
from yoriai.index.catalog import Catalog
from yoriai.index.vectors import Probe
from yoriai.ledger import partitions, vectors
from yoriai.ledger.database import Database
from yoriai.ledger.partitions import Partition, Position
from yoriai.ledger.tenant import Ledger
from yoriai.model.errors import StorageError
from yoriai.model.forking import ForkAware

_CATCH_UP_SECONDS = 15
_SURPLUS = 1.5


class ExternalIndex(ForkAware):
    """A `VectorService` over any adapter. What the service cannot answer, the process's own vectors do."""

    def __init__(self, database: Database, new_adapter: Callable[[], Adapter]) -> None:
        self._database = database
        self._new_adapter = new_adapter
        self._inherited: list[Gateway] = []
        self._assemble()
        self.watch_forks()

    def notify(self, ledger: Ledger) -> None:
        self._courier.visit(ledger.tenant)

    def catch_up(self, ledger: Ledger) -> bool:
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        try:
            while time.monotonic() < deadline:
                if self._feeder.step(ledger.tenant):
                    return True
        except StorageError:
            pass
        self.notify(ledger)
        return False

    def nearest(self, ledger: Ledger, catalog: Catalog, vector: Array, count: int, allowed: Array) -> Array:
        state = ledger.state()
        partition = Partition.current(ledger.tenant, self._gateway.adapter.name, state)
        embedded = catalog.alive.values & (catalog.vectors.counts.values > 0)
        allowed = allowed & embedded
        # The service knows no filters, so it is asked for enough that `count` should pass.
        wanted = int(_SURPLUS * count * int(embedded.sum()) / max(int(allowed.sum()), 1))
        if partition is None or state.space != catalog.space or wanted > MOST_RESULTS or not vector.any():
            return _scan(catalog, vector, count, allowed)

        position = partitions.positions(ledger).get(partition, Position())
        if position.sent < state.seq:
            self.notify(ledger)
        searchable = self._auditor.searchable(partition, position)
        fresh = catalog.seqs.values > searchable
        if 0 < searchable < state.seq:
            fresh[catalog.rows_of(vectors.embedded_late(ledger, searchable, state.seq))] = True
        settled = allowed & ~fresh

        proposed = catalog.rows_of(self._gateway.search(partition, unit(vector), max(wanted, 1)))
        proposed = proposed[settled[proposed]][:count]
        is_short = len(proposed) < min(count, int(settled.sum()))
        if self._auditor.is_due(partition, urgent=is_short or searchable < position.sent):
            self._courier.visit(ledger.tenant, audit=True)
        if is_short:
            return _scan(catalog, vector, count, allowed)
        rows = np.union1d(proposed, _scan(catalog, vector, count, allowed & fresh))
        return rows[top(catalog.vectors.similarities(rows, Probe(vector)), count)]

    def close(self) -> None:
        self._courier.stop()
        self._gateway.close()

    def after_fork_in_child(self) -> None:
        self._courier.disown()
        self._inherited.append(self._gateway)  # collecting its client could end the parent's connections
        self._assemble()

    def _assemble(self) -> None:
        self._gateway = Gateway(self._new_adapter())
        self._feeder = Feeder(self._database, self._gateway)
        self._auditor = Auditor(self._database, self._gateway)
        self._courier = Courier(self._database, self._gateway, self._feeder, self._auditor)


def _scan(catalog: Catalog, vector: Array, count: int, allowed: Array) -> Array:
    population = int(np.count_nonzero(allowed))
    return catalog.vectors.nearest(Probe(vector), count, allowed, population) if population else np.empty(0, np.intp)
