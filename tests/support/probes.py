"""Notes with known vectors, and a look at what a vector service holds."""

import numpy as np

from yoriai.ledger import partitions

VECTORS = np.random.default_rng(0).standard_normal((600, 16)).astype(np.float32)


def notes(numbers):
    return (
        {"content": f"note {n}", "id": f"n{n}", "metadata": {"n": n, "odd": n % 2}, "embedding": VECTORS[n]}
        for n in numbers
    )


def ledger_of(mem):
    return mem.storage.ledger(mem.tenant, None)


def partition_of(mem):
    assert mem.storage.vector_service.catch_up(ledger_of(mem))
    (partition,) = partitions.positions(ledger_of(mem))
    return partition


def adapter_of(mem):
    return mem.storage.vector_service._gateway.adapter


def held(mem, partition):
    """The service's own answer: a seq for each passage that it has."""
    return sorted(adapter_of(mem).search(partition, np.ones(partition.dimensions, np.float32), 300, None))


def seqs(mem):
    return {change.id: change.cursor for change in mem.changes() if change.kind != "erased"}


def nearest(mem, number, **arguments):
    found = mem.search("zzz", vector=VECTORS[number], **{"limit": 5, **arguments})
    assert found.notices == []
    return [hit.id for hit in found]
