"""Storage back ends to pass to `yoriai.open` or `MemoryManager`."""

from yoriai.store.storage import InMemoryStorage, SQLStorage, Storage

__all__ = ["InMemoryStorage", "SQLStorage", "Storage"]
