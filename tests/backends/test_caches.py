"""The bounded cache of tenants' indexes."""

import numpy as np
import pytest

from yoriai import InvalidInput
from yoriai.storage import InMemoryStorage

VECTORS = np.random.default_rng(0).standard_normal((1_500, 1_024)).astype(np.float32)


def fill(mem, count):
    mem.add_many({"content": f"{mem.tenant} note {n}", "embedding": VECTORS[n]} for n in range(count))


def test_many_tenants_are_served_within_the_budget(open_at):
    storage = InMemoryStorage(cache_mb=1)
    handles = [open_at(storage, tenant=f"t{number}") for number in range(12)]
    for mem in handles:
        fill(mem, 200)
    busiest = storage.cache("t0")
    for mem in [*handles, *handles]:
        for asker in (handles[0], mem):
            assert asker.search("zzz", vector=VECTORS[7])[0].content == f"{asker.tenant} note 7"
            assert storage.caches.nbytes <= 1 << 20
    assert 2 < len(storage.caches) < 12
    assert storage.cache("t0") is busiest


def test_a_tenant_larger_than_the_budget_stays_while_it_is_the_one_in_use(open_at):
    storage = InMemoryStorage(cache_mb=1)
    small, large = open_at(storage, tenant="small"), open_at(storage, tenant="large")
    fill(small, 10)
    fill(large, 1_500)
    large.search("note")
    assert (len(storage.caches), storage.caches.nbytes > 1 << 20) == (1, True)
    small.search("note")
    assert storage.caches.nbytes < 1 << 20


def test_the_budget_can_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("YORIAI_CACHE_MB", "64")
    assert InMemoryStorage().caches.budget == 64 << 20
    monkeypatch.setenv("YORIAI_CACHE_MB", "2GB")
    with pytest.raises(InvalidInput, match="YORIAI_CACHE_MB must be a whole number"):
        InMemoryStorage()
