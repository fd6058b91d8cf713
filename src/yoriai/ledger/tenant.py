"""One tenant's part of the ledger, as one agent sees it."""

import secrets
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import tzinfo
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from yoriai.ledger import departures
from yoriai.ledger.database import Connection, Database, Reader, Row, T
from yoriai.ledger.tables.core import TENANTS
from yoriai.model import clock
from yoriai.model.errors import StorageError

_STATE = ", ".join(TENANTS.columns)


@dataclass(frozen=True)
class Space:
    """The embedding model that a set of vectors belongs to."""

    number: int
    model: str
    dimensions: int
    automatic: bool = False
    """Chosen by embedder="auto", which may therefore replace it."""
    probe: Sequence[float] | None = None
    """The start of a fixed sentence's vector, which tells models apart whatever their names."""


@lru_cache(maxsize=1024)
def _parse_settings(text: str) -> dict[str, Any]:
    return _parsed(text, dict)


@lru_cache(maxsize=1024)
def _parse_space(text: str | None) -> Space | None:
    return _parsed(text, Space) if text else None


def _parsed(text: str, kind: Callable[..., T]) -> T:
    try:
        return kind(**orjson.loads(text))
    except (ValueError, TypeError):
        raise StorageError("The tenant's settings are damaged. Restore the store from a backup.") from None


class TenantState(NamedTuple):
    """The tenant's row. The defaults describe a tenant that has never been written to."""

    seq: int = 0
    clock: int = 0
    epoch: int = 0
    settings_json: str = "{}"
    space_json: str | None = None
    next_space_json: str | None = None
    texts: int = 0
    foreign_texts: int = 0

    @property
    def settings(self) -> dict[str, Any]:
        """Shared between readers: do not change it."""
        return _parse_settings(self.settings_json)

    @property
    def zone(self) -> tzinfo:
        return clock.parse_zone(self.settings.get("timezone", "UTC"))

    @property
    def space(self) -> Space | None:
        return _parse_space(self.space_json)

    @property
    def next_space(self) -> Space | None:
        return _parse_space(self.next_space_json)


class View:
    """Reads bound to a tenant and an agent. Queries are functions that take one."""

    def __init__(self, reader: Reader, tenant: str, agent: str | None) -> None:
        self.rows: Callable[..., list[Row]] = reader.rows
        self.tenant = tenant
        self.agent = agent

    def state(self) -> TenantState:
        found = self.rows(f"SELECT {_STATE} FROM tenants WHERE tenant = ?", (self.tenant,))
        return TenantState(*found[0]) if found else TenantState()


class Transaction(View):
    """A write. It holds the tenant's lock, so what it reads stays true until it commits."""

    def __init__(
        self, connection: Connection, dialect: str, tenant: str, agent: str | None, *, is_move: bool = False
    ) -> None:
        super().__init__(connection, tenant, agent)
        self.many = connection.many
        self.dialect = dialect
        lock = f"SELECT {_STATE} FROM tenants WHERE tenant = ?{' FOR UPDATE' if dialect == 'postgres' else ''}"
        while not (found := self.rows(lock, (tenant,))):
            departures.refuse_if_gone(connection, tenant)
            self.rows(f"{TENANTS.insert} ON CONFLICT DO NOTHING", (tenant, *TenantState(epoch=new_epoch())))
        stored = TenantState(*found[0])
        if not is_move and (fence := stored.settings.get(departures.FENCE)):
            raise departures.TenantMoving(
                f"Tenant {tenant!r} is being moved to {fence['to']}, and nothing was written. "
                "If that move was interrupted, run `yoriai move-tenant` again."
            )
        self.is_first = stored.clock == 0
        """This write starts the tenant."""
        self.now = max(clock.now(), stored.clock + 1)
        """This write's time. It is later than every earlier write's, even if the clock steps back."""
        self._state = stored._replace(clock=self.now)

    def state(self) -> TenantState:
        return self._state

    def update_state(self, **changes: Any) -> None:
        self._state = self._state._replace(**changes)

    def take_seqs(self, count: int) -> range:
        """Reserve the next places in the change feed."""
        first = self._state.seq + 1
        self.update_state(seq=first + count - 1)
        return range(first, first + count)

    def save_setting(self, key: str, value: object) -> None:
        """Set one of the tenant's settings. None removes it."""
        settings = {name: item for name, item in {**self._state.settings, key: value}.items() if item is not None}
        self.update_state(settings_json=orjson.dumps(settings, option=orjson.OPT_SORT_KEYS).decode())

    def save_state(self) -> None:
        assignments = " = ?, ".join(TENANTS.columns)
        self.rows(f"UPDATE tenants SET {assignments} = ? WHERE tenant = ?", (*self._state, self.tenant))


rider: ContextVar[Callable[[Transaction], None] | None] = ContextVar("rider", default=None)
"""Work that joins every write made in this context, and commits or fails with it."""


class Ledger(View):
    def __init__(self, database: Database, tenant: str, agent: str | None) -> None:
        super().__init__(database, tenant, agent)
        self._database = database
        self._view = View(database, tenant, agent)
        self._trusted_until = 0.0
        self.rows = self._rows

    @property
    def database(self) -> Database:
        return self._database

    def state(self) -> TenantState:
        """Raises if the tenant has been moved away, so that it is never taken for an empty one."""
        started = time.monotonic()
        state = self._view.state()
        if not state.epoch:
            departures.refuse_if_gone(self._database, self.tenant)
        elif (fence := state.settings.get(departures.FENCE)) and fence["stage"] == "departed":
            raise departures.gone(self.tenant, fence["to"])
        self._trusted_until = started + departures.ROUTE_SECONDS
        return state

    def _rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        if time.monotonic() > self._trusted_until:
            self.state()
        return self._database.rows(sql, parameters)

    def write(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` atomically. It may be retried, and must not call a model or the network."""

        def locked(connection: Connection) -> T:
            transaction = Transaction(connection, self.database.dialect, self.tenant, self.agent)
            result = work(transaction)
            if extra := rider.get():
                extra(transaction)
            transaction.save_state()
            return result

        return self.database.write(locked)

    def snapshot(self, work: Callable[[View], T]) -> T:
        return self.database.snapshot(lambda reader: work(View(reader, self.tenant, self.agent)))


def new_epoch() -> int:
    """Random, so that a tenant that is erased or restored never matches an index built before."""
    return secrets.randbits(52) + 1
