"""Storage back ends to pass to `yoriai.open` or `MemoryManager`."""

from yoriai.backends.ledgers import FileStorage, InMemoryStorage, SQLStorage
from yoriai.backends.sharding.relocation import move_tenant
from yoriai.backends.sharding.storage import ShardedStorage
from yoriai.backends.vendors import ChromaVectorStorage, PineconeVectorStorage, WeaviateVectorStorage
from yoriai.store.storage import Storage

__all__ = [
    "ChromaVectorStorage",
    "FileStorage",
    "InMemoryStorage",
    "PineconeVectorStorage",
    "SQLStorage",
    "ShardedStorage",
    "Storage",
    "WeaviateVectorStorage",
    "move_tenant",
]
