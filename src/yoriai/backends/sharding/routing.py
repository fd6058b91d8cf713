"""Finding the store that has a tenant, and following the tenant when it moves."""

import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from yoriai.backends.sharding import moving
from yoriai.backends.sharding.shards import Shard
from yoriai.ledger import departures
from yoriai.ledger.database import Database, Row, T
from yoriai.ledger.departures import FENCE, TenantMoving
from yoriai.ledger.tenant import Ledger, TenantState, Transaction, View
from yoriai.model.errors import StorageError
from yoriai.store.storage import SingleStore

_MOVE_WAIT_SECONDS = 60
_ROUTES_KEPT = 100_000


class Route(NamedTuple):
    shard: str
    exists: bool
    checked_at: float

    @property
    def age(self) -> float:
        return time.monotonic() - self.checked_at


class Router:
    """The stores themselves say where a tenant is. The settings only place new ones, so editing them loses none."""

    def __init__(self, shards: Mapping[str, Shard], placed: Mapping[str, str], open_to_new: Sequence[str]) -> None:
        self.shards = shards
        self.is_closed = False
        self._placed = placed
        self._open_to_new = open_to_new
        self._routes: dict[str, Route] = {}

    def route(self, tenant: str, *, afresh: bool = False) -> Route:
        if self.is_closed:
            raise StorageError("This storage is closed. Open it again.")
        route = self._routes.get(tenant)
        if afresh or route is None or route.age > departures.ROUTE_SECONDS:
            started = time.monotonic()
            route = Route(*self._find(tenant, route.shard if route and route.exists else None), started)
            if len(self._routes) >= _ROUTES_KEPT:
                self._routes.clear()
            self._routes[tenant] = route
        return route

    def store(self, tenant: str) -> SingleStore:
        return self.shards[self.route(tenant).shard].store_for(tenant)

    def fences(self, tenant: str) -> dict[str, moving.Fence]:
        held = {name: shard.store_for(tenant) for name, shard in self.shards.items() if shard.may_hold(tenant)}
        fences = {name: moving.fence_of(View(store.database, tenant, None)) for name, store in held.items()}
        return {name: fence for name, fence in fences.items() if fence}

    def _find(self, tenant: str, last_seen: str | None) -> tuple[str, bool]:
        preferred = self._preferences(tenant)
        for _ in range(2):  # a move can slip past one look, but it leaves a mark that calls for another
            fences: dict[str, moving.Fence] = {}
            left: set[str] = set()
            failure: StorageError | None = None
            for name in dict.fromkeys([last_seen, *preferred] if last_seen else preferred):
                if not self.shards[name].may_hold(tenant):
                    continue
                try:
                    view = View(self.shards[name].store_for(tenant).database, tenant, None)
                    state = view.state()
                    fence = moving.Fence(**state.settings[FENCE]) if FENCE in state.settings else None
                    if state.epoch and (fence is None or fence.stage == "leaving"):
                        return name, True
                    if fence:
                        fences[name] = fence
                    if fence or departures.destination(view, tenant):
                        left.add(name)
                except StorageError as error:  # a store that is down matters only if no other has the tenant
                    failure = error
            for name, fence in fences.items():
                if fence.stage == "arriving" and fence._replace(stage="departed") in fences.values():
                    return name, True
            if failure:
                raise failure
            if not left:
                break
        vacant = next((name for name in preferred if name not in left), None)
        if vacant is None or any(fence.stage == "departed" for fence in fences.values()):
            raise StorageError(f"Tenant {tenant!r} has moved to a store that these settings do not list. Add it.")
        return vacant, False

    def _preferences(self, tenant: str) -> list[str]:
        """Rendezvous hashing: every process gets the same order, and a new store changes few first choices."""
        return sorted(
            self.shards,
            key=lambda name: (
                name != self._placed.get(tenant),
                name not in self._open_to_new,
                hashlib.sha256(f"{name}\0{tenant}".encode()).digest(),
            ),
        )


class RoutedLedger(Ledger):
    def __init__(self, router: Router, tenant: str, agent: str | None) -> None:
        self._router = router
        self.rows = self._routed_rows
        self.tenant = tenant
        self.agent = agent

    @property
    def database(self) -> Database:
        return self._router.store(self.tenant).database

    def state(self) -> TenantState:
        return self._follow(lambda ledger: ledger.state())

    def write(self, work: Callable[[Transaction], T]) -> T:
        return self._follow(lambda ledger: ledger.write(work))

    def snapshot(self, work: Callable[[View], T]) -> T:
        return Ledger(self.database, self.tenant, self.agent).snapshot(work)

    def _routed_rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        while True:
            route = self._router.route(self.tenant)
            rows = self._router.shards[route.shard].store_for(self.tenant).database.rows(sql, parameters)
            # A read that was held up may have reached the store after the tenant had left it.
            if route.age < 2 * departures.ROUTE_SECONDS or self._router.route(self.tenant).shard == route.shard:
                return rows

    def _follow(self, action: Callable[[Ledger], T]) -> T:
        deadline = time.monotonic() + _MOVE_WAIT_SECONDS
        while True:
            try:
                return action(Ledger(self.database, self.tenant, self.agent))
            except TenantMoving:
                if time.monotonic() > deadline:
                    raise
            time.sleep(departures.ROUTE_SECONDS / 10)
            self._router.route(self.tenant, afresh=True)
