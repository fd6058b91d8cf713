"""Carries a tenant's change feed to a vector service. Any number of processes may do so at once."""

import threading
from collections.abc import Mapping

import numpy as np

from yoriai.backends.services.adapter import Point
from yoriai.backends.services.gateway import Gateway
from yoriai.index.arrays import unit
from yoriai.ledger import feed, partitions, vectors
from yoriai.ledger.database import Database
from yoriai.ledger.partitions import Partition
from yoriai.ledger.tenant import View

_STEP = 1_000


class Feeder:
    def __init__(self, database: Database, gateway: Gateway) -> None:
        self._database = database
        self._gateway = gateway
        self._service = gateway.adapter.name
        self._lock = threading.Lock()
        self._unchecked: dict[str, tuple[Partition, list[int]]] = {}

    def step(self, tenant: str) -> bool:
        """Send the next run of changes, and say whether the service then has all that there were."""
        view = View(self._database, tenant, None)
        with self._lock:
            self._take_back_erased(view)
            # In this order, so that a partition newer than the state is never taken for an old one.
            positions, state = partitions.positions(view), view.state()
            current = Partition.current(view.tenant, self._service, state)
            for partition in positions:
                if partition.service == self._service and partition != current:
                    self._retire(partition)
            if current is None:
                return True
            if current not in positions:  # first, so that nothing is ever sent without a record
                partitions.advance(self._database, current, 0, 0)
            sent = positions.get(current, partitions.Position()).sent
            until = min(state.seq, sent + _STEP)
            if sent < until:
                self._send(view, current, sent, until)
                partitions.advance(self._database, current, sent, until)
            return until == state.seq

    def _send(self, view: View, partition: Partition, after: int, until: int) -> None:
        events = feed.events_between(view, after, until)
        late = [target for kind, target in events if kind == "embedded"]
        data = vectors.hot(view, partition.space, [*late, *range(after + 1, until + 1)])
        self._gateway.delete(partition, [target for kind, target in events if kind in ("retired", "erased")])
        if data:
            self._unchecked[view.tenant] = partition, list(data)
            self._gateway.upsert(partition, points(data, partition.dimensions))
            self._take_back_erased(view)

    def _take_back_erased(self, view: View) -> None:
        """Another process may have erased a row, and sent its delete, while our upsert was on its way."""
        if unchecked := self._unchecked.get(view.tenant):
            partition, seqs = unchecked
            if partition == Partition.current(view.tenant, self._service, view.state()):
                self._gateway.delete(partition, sorted(set(seqs) - vectors.present(view, partition.space, seqs)))
            else:
                self._retire(partition)
            del self._unchecked[view.tenant]

    def _retire(self, partition: Partition) -> None:
        self._gateway.clear(partition)
        partitions.remove(self._database, partition)


def points(data: Mapping[int, bytes], dimensions: int) -> list[Point]:
    """A zero vector is left out: it is near nothing, and some services refuse it."""
    return [
        Point(seq, passage, vector)
        for seq, raw in data.items()
        for passage, vector in enumerate(unit(np.frombuffer(raw, "<f4").reshape(-1, dimensions)))
        if vector.any()
    ]
