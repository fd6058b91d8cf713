"""The marks that a move leaves on a tenant while it runs, and in the store that the tenant has left."""

import hashlib

from yoriai.ledger.database import Reader
from yoriai.ledger.tables.moves import DEPARTURES
from yoriai.model.errors import StorageError

FENCE = "moving"
"""The tenant setting that stops every write while the tenant is being moved."""

ROUTE_SECONDS = 0.5
"""How long a process may go on believing that it knows where a tenant is."""


class TenantMoving(StorageError):
    """The tenant is on its way to another store, or has gone there."""


def destination(reader: Reader, tenant: str) -> str | None:
    found = reader.rows("SELECT destination FROM departures WHERE tenant = ?", (_key(tenant),))
    return found[0][0] if found else None


def refuse_if_gone(reader: Reader, tenant: str) -> None:
    if place := destination(reader, tenant):
        raise gone(tenant, place)


def gone(tenant: str, place: str) -> TenantMoving:
    return TenantMoving(f"Tenant {tenant!r} has moved to {place}. Open it there.")


def record(connection: Reader, tenant: str, place: str) -> None:
    forget(connection, tenant)
    connection.rows(DEPARTURES.insert, (_key(tenant), place))


def forget(connection: Reader, tenant: str) -> None:
    connection.rows("DELETE FROM departures WHERE tenant = ?", (_key(tenant),))


def _key(tenant: str) -> str:
    return f"moved:{hashlib.sha256(tenant.encode()).hexdigest()[:32]}"
