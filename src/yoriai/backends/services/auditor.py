"""Checks what a service can really find, which may be less than it has acknowledged."""

import logging
import time
from typing import NamedTuple

from yoriai.backends.services.feeder import points
from yoriai.backends.services.gateway import Gateway
from yoriai.ledger import feed, partitions, vectors
from yoriai.ledger.database import Database
from yoriai.ledger.partitions import Partition, Position
from yoriai.ledger.tenant import View
from yoriai.model import clock

log = logging.getLogger("yoriai")

_ROUTINE_SECONDS = 60
_URGENT_SECONDS = 0.5
_LONGEST_LAG = 300 * clock.SECOND
_PARTITIONS_KEPT = 50_000


class _Audit(NamedTuple):
    searchable: int = 0
    at: float = float("-inf")


class Auditor:
    def __init__(self, database: Database, gateway: Gateway) -> None:
        self._database = database
        self._gateway = gateway
        self._audits: dict[Partition, _Audit] = {}

    def searchable(self, partition: Partition, position: Position) -> int:
        """The point in the feed up to which the service's answers can be trusted."""
        if not self._gateway.adapter.lags:
            return position.sent
        return min(position.sent, self._audits.get(partition, _Audit()).searchable)

    def is_due(self, partition: Partition, *, urgent: bool) -> bool:
        age = time.monotonic() - self._audits.get(partition, _Audit()).at
        return age > (_URGENT_SECONDS if urgent else _ROUTINE_SECONDS)

    def audit(self, tenant: str) -> None:
        """Services apply writes in order, so the newest row shows their progress, and the oldest a loss."""
        view = View(self._database, tenant, None)
        partition = Partition.current(tenant, self._gateway.adapter.name, view.state())
        position = partitions.positions(view).get(partition) if partition else None
        if partition is None or position is None:
            return
        searchable = self.searchable(partition, position)
        ends = vectors.first_and_last_hot(view, partition.space, position.sent)
        late = vectors.embedded_late(view, searchable, position.sent)
        is_level = all(self._finds(view, partition, position, seq) for seq in {*ends[1:], *late[-1:]})
        has_had_time = is_level or not self._gateway.adapter.lags or clock.now() - position.sent_at > _LONGEST_LAG
        if has_had_time and not (is_level and all(self._finds(view, partition, position, seq) for seq in ends[:1])):
            log.warning("%s has lost vectors, so they are being sent again.", partition.service)
            partitions.rewind(self._database, partition)
            searchable = 0
        elif is_level:
            searchable = position.sent
        if len(self._audits) >= _PARTITIONS_KEPT:
            self._audits.clear()
        self._audits[partition] = _Audit(searchable, time.monotonic())

    def _finds(self, view: View, partition: Partition, position: Position, seq: int) -> bool:
        own = points(vectors.of(view, partition.space, [seq]), partition.dimensions)
        if not own or self._gateway.search(partition, own[0].vector, 1, only=seq):
            return True
        # A row that has changed since then is rightly absent.
        return any(target == seq for _, target in feed.events_between(view, position.sent, view.state().seq))
