"""The record of how far each vector service has followed each tenant."""

import hashlib
from typing import NamedTuple, Self

from yoriai.ledger.database import Database, Reader
from yoriai.ledger.tables.services import PARTITIONS
from yoriai.ledger.tenant import TenantState, View
from yoriai.model import clock

_THIS_ONE = "tenant = '' AND subject = ? AND service = ? AND epoch = ? AND space = ?"


class Partition(NamedTuple):
    """The part of a service that holds one tenant's vectors from one model."""

    tenant: str
    service: str
    epoch: int
    space: int
    dimensions: int

    @classmethod
    def current(cls, tenant: str, service: str, state: TenantState) -> Self | None:
        space = state.space
        return cls(tenant, service, state.epoch, space.number, space.dimensions) if space else None

    @property
    def name(self) -> str:
        """All that the service learns of whose vectors these are."""
        return hashlib.sha256(f"{self.epoch}/{self.space}/{self.tenant}".encode()).hexdigest()[:24]


class Position(NamedTuple):
    sent: int = 0
    sent_at: int = 0


def positions(view: View) -> dict[Partition, Position]:
    sql = f"SELECT {', '.join(PARTITIONS.columns)} FROM partitions WHERE tenant = '' AND subject = ?"
    return {Partition(*row[:-2]): Position(*row[-2:]) for row in view.rows(sql, (view.tenant,))}


def advance(database: Database, partition: Partition, after: int, until: int) -> None:
    """Note that a stretch of the feed has been sent. If the position was rewound meanwhile, that stands."""
    sql = f"""{PARTITIONS.insert} ON CONFLICT (tenant, {", ".join(PARTITIONS.key)})
              DO UPDATE SET sent = excluded.sent, sent_at = excluded.sent_at
              WHERE partitions.sent >= ? AND partitions.sent < excluded.sent"""
    database.write(lambda connection: connection.rows(sql, ("", *partition, until, clock.now(), after)))


def rewind(database: Database, partition: Partition) -> None:
    sql = f"UPDATE partitions SET sent = 0 WHERE {_THIS_ONE}"
    database.write(lambda connection: connection.rows(sql, partition[:4]))


def remove(database: Database, partition: Partition) -> None:
    database.write(lambda connection: connection.rows(f"DELETE FROM partitions WHERE {_THIS_ONE}", partition[:4]))


def tenants_behind(reader: Reader, service: str) -> list[str]:
    """The tenants that have changed, or gone, since this service last followed them."""
    sql = "SELECT subject, epoch, space, sent FROM partitions WHERE tenant = '' AND service = ?"
    sent = reader.rows(sql, (service,))
    level = set()
    for tenant, epoch, seq, space_json in reader.rows("SELECT tenant, epoch, seq, space FROM tenants"):
        if space := TenantState(space_json=space_json).space:
            level.add((tenant, epoch, space.number, seq))
    return sorted({row[0] for row in sent if row not in level})


def services_holding_erased(view: View) -> list[str]:
    """The services that may still have vectors which the ledger has erased."""
    state = view.state()
    erased_since = "SELECT 1 FROM events WHERE tenant = ? AND seq > ? AND kind = 'erased' LIMIT 1"
    return sorted(
        {
            partition.service
            for partition, position in positions(view).items()
            if partition != Partition.current(view.tenant, partition.service, state)
            or view.rows(erased_since, (view.tenant, position.sent))
        }
    )
