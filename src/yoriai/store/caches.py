"""What a process keeps in memory about its tenants, within a budget."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module

from yoriai.index.catalog import Catalog
from yoriai.index.follower import Follower
from yoriai.ledger.memories import HOT_TIERS
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Ledger, TenantState
from yoriai.model import checks
from yoriai.model.forking import ForkAware
from yoriai.store.embedding import Upkeep

_DEFAULT_MEGABYTES = 1_024
_EMPTY_TENANT_BYTES = 16_384


class _MeteredFollower(Follower):
    def __init__(self, tiers: Sequence[str], on_use: Callable[[], None]) -> None:
        super().__init__(tiers)
        self._on_use = on_use
        self._timeline: str | None = None

    @contextmanager
    def current(self, ledger: Ledger) -> Iterator[Catalog]:
        with ExitStack() as held:
            catalog = held.enter_context(super().current(ledger))
            if self._reset_after_failover(ledger):
                catalog = held.enter_context(super().current(ledger))
            yield catalog
            self._on_use()

    @contextmanager
    def at_least(self, ledger: Ledger, seen: TenantState) -> Iterator[Catalog]:
        self._reset_after_failover(ledger)
        with super().at_least(ledger, seen) as catalog:
            yield catalog
            self._on_use()  # a filter may have added columns

    def offer(self, state: TenantState, records: Sequence[Record], data: dict[int, bytes]) -> None:
        super().offer(state, records, data)
        self._on_use()

    def _reset_after_failover(self, ledger: Ledger) -> bool:
        """A promoted replica may have given the last places in the feed to other writes."""
        built_on, self._timeline = self._timeline, ledger.database.timeline
        if has_failed_over := built_on not in (None, self._timeline):
            self.reset()
        return has_failed_over


class TenantCache:
    def __init__(self, on_use: Callable[[], None]) -> None:
        self.hot: Follower = _MeteredFollower(HOT_TIERS, on_use)
        self.archive: Follower = _MeteredFollower(("archive",), on_use)
        self.upkeep = Upkeep()
        self.counted_bytes = 0


class Caches(ForkAware):
    """Drops the tenants that were used longest ago. The one in use stays, even if it alone is over budget."""

    def __init__(self, megabytes: int | None) -> None:
        name, given = "cache_mb", megabytes
        if given is None:
            name = "YORIAI_CACHE_MB"
            text = os.environ.get(name, "").strip() or str(_DEFAULT_MEGABYTES)
            given = int(text) if text.isdecimal() else text  # type: ignore[assignment]
        self.budget = checks.whole(given, name) << 20
        self._tenants: OrderedDict[str, TenantCache] = OrderedDict()
        self._counted_bytes = 0
        self._lock = threading.RLock()
        self.watch_forks()

    def __len__(self) -> int:
        return len(self._tenants)

    @property
    def nbytes(self) -> int:
        with self._lock:
            return sum(map(_size, self._tenants.values()))

    def of(self, tenant: str) -> TenantCache:
        with self._lock:
            if cache := self._tenants.get(tenant):
                self._tenants.move_to_end(tenant)
                return cache
            latest = next(reversed(self._tenants), tenant)
            cache = self._tenants[tenant] = TenantCache(partial(self._weigh, tenant))
            self._weigh(latest)  # a lone tenant is not weighed
            self._weigh(tenant)
            return cache

    def close(self) -> None:
        for cache in list(self._tenants.values()):
            cache.upkeep.stop()
        with self._lock:
            self._tenants.clear()
            self._counted_bytes = 0

    def before_fork(self) -> None:
        """NumPy imports this during some search, and a child would wait for ever on an import that was under way."""
        import_module("numpy.ma")

    def after_fork_in_child(self) -> None:
        """Another thread may have been half-way through updating any of them."""
        self._tenants, self._counted_bytes, self._lock = OrderedDict(), 0, threading.RLock()

    def _weigh(self, tenant: str) -> None:
        if len(self._tenants) < 2:
            return
        with self._lock:
            if cache := self._tenants.get(tenant):
                size = _size(cache)
                self._counted_bytes += size - cache.counted_bytes
                cache.counted_bytes = size
            if self._counted_bytes > self.budget:
                for other in list(self._tenants)[:-1]:
                    if other != tenant and not self._tenants[other].upkeep.is_running:
                        self._drop(other)
                    if self._counted_bytes <= self.budget:
                        break

    def _drop(self, tenant: str) -> None:
        self._counted_bytes -= self._tenants.pop(tenant).counted_bytes


def _size(cache: TenantCache) -> int:
    return _EMPTY_TENANT_BYTES + cache.hot.nbytes + cache.archive.nbytes
