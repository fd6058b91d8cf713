"""A storage made of several stores. Each tenant lives whole in one of them."""

from collections.abc import Mapping, Sequence

import numpy as np

from yoriai.backends.sharding import moving
from yoriai.backends.sharding.moving import Moved
from yoriai.backends.sharding.routing import RoutedLedger, Router
from yoriai.backends.sharding.shards import StoreSpec, shard_from
from yoriai.index.arrays import Array
from yoriai.index.catalog import Catalog
from yoriai.index.vectors import Probe
from yoriai.ledger.tenant import Ledger
from yoriai.model import checks, limits
from yoriai.model.entry import Progress
from yoriai.model.errors import Conflict, InvalidInput, NotFound
from yoriai.providers.embedders import EmbedderLike
from yoriai.store.storage import Storage


class ShardedStorage(Storage):
    """`stores` are by name. A new tenant goes where `tenants` says, or else to one of `new_tenants`."""

    def __init__(
        self,
        stores: Mapping[str, StoreSpec],
        *,
        tenants: Mapping[str, str] | None = None,
        new_tenants: Sequence[str] | None = None,
        embedder: EmbedderLike = "auto",
        cache_mb: int | None = None,
    ) -> None:
        if not isinstance(stores, Mapping) or not stores:
            raise InvalidInput('stores must name at least one store, as in {"main": "team.db"}.')
        if not isinstance(tenants, Mapping | None):
            raise InvalidInput('tenants must map tenants to the names of stores, as in {"acme": "main"}.')
        shards = {checks.name(name, "A store's name"): shard_from(name, spec) for name, spec in stores.items()}
        placed = {
            tenant: checks.choice(name, f"The store of {tenant!r}", shards) for tenant, name in (tenants or {}).items()
        }
        open_to_new = list(shards) if new_tenants is None else checks.names(new_tenants, "new_tenants", limits.RESULTS)
        checks.known_keys(open_to_new, shards, "store in new_tenants")
        self._router = Router(shards, placed, open_to_new)
        super().__init__(embedder, _RoutedService(self._router), cache_mb)

    def ledger(self, tenant: str, agent: str | None) -> Ledger:
        return RoutedLedger(self._router, tenant, agent)

    def tenants(self) -> list[str]:
        stores = (store for shard in self._router.shards.values() for store in shard.stores())
        return sorted({tenant for store in stores for tenant in store.tenants()})

    def has_tenant(self, tenant: str) -> bool:
        return self._router.route(tenant).exists or self._router.route(tenant, afresh=True).exists

    def store_of(self, tenant: str) -> str:
        """The name of the store that has the tenant, or that would get it."""
        return self._router.route(checks.name(tenant, "tenant"), afresh=True).shard

    def move(self, tenant: str, to: str, *, progress: Progress | None = None) -> Moved:
        """Move a tenant to the named store, and verify the copy. Its writes wait meanwhile, and its reads go on.

        If a move is interrupted, run it again to finish it, or name the old store to call it off.
        """
        router = self._router
        checks.choice(to, "The destination", router.shards)
        if not self.has_tenant(checks.name(tenant, "tenant")):
            raise NotFound(f"There is no tenant {tenant!r} in any store. Check --tenant.")
        home, fences = self.store_of(tenant), router.fences(tenant)
        unfinished = next((name for name, fence in fences.items() if fence.stage == "departed"), None)
        if unfinished and to != home:
            raise Conflict(f"Tenant {tenant!r} is half-way to {home!r}. Run that move again to finish it.")
        source = router.shards[unfinished or home].store_for(tenant)
        if unfinished or to != home:
            moved = moving.move(tenant, source, router.shards[to].store_for(tenant), progress)
            router.route(tenant, afresh=True)
            return moved
        others = [router.shards[name].store_for(tenant).database for name in fences if name != home]
        return moving.stay(tenant, source.database, others)

    def _close_stores(self) -> None:
        for shard in self._router.shards.values():
            shard.close()
        self._router.is_closed = True


class _RoutedService:
    """The vector service of whichever store has the tenant, if that store has one."""

    def __init__(self, router: Router) -> None:
        self._router = router

    def notify(self, ledger: Ledger) -> None:
        if service := self._router.store(ledger.tenant).vector_service:
            service.notify(ledger)

    def catch_up(self, ledger: Ledger) -> bool:
        service = self._router.store(ledger.tenant).vector_service
        return service is None or service.catch_up(ledger)

    def nearest(self, ledger: Ledger, catalog: Catalog, vector: Array, count: int, allowed: Array) -> Array:
        if service := self._router.store(ledger.tenant).vector_service:
            return service.nearest(ledger, catalog, vector, count, allowed)
        return catalog.vectors.nearest(Probe(vector), count, allowed, int(np.count_nonzero(allowed)))

    def close(self) -> None:
        """Each store closes its own."""
