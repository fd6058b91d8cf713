"""Storage back ends to pass to `yoriai.open` or `MemoryManager`."""

from yoriai.store.storage import FileStorage, InMemoryStorage, SQLStorage, Storage

__all__ = ["FileStorage", "InMemoryStorage", "SQLStorage", "Storage"]
