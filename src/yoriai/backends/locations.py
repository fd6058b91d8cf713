"""Which storage a path or a URL names."""

from pathlib import Path

from yoriai.backends.ledgers import SQLStorage
from yoriai.providers.embedders import EmbedderLike
from yoriai.store.storage import Location, Storage, checked_location


def storage_for(where: Location, embedder: EmbedderLike) -> Storage:
    location = checked_location(where)
    if location.lower().endswith(".toml") and "://" not in location:
        from yoriai.backends.sharding.settings import storage_from_file

        return storage_from_file(Path(location).expanduser(), embedder)
    if "{tenant}" in location:
        from yoriai.backends.sharding.storage import ShardedStorage

        return ShardedStorage({"files": location}, embedder=embedder)
    return SQLStorage(location, embedder=embedder)


def exists(location: str) -> bool:
    """False only for a path with nothing at it, which opening would create."""
    path = Path(location).expanduser()
    return "://" in location or location == ":memory:" or (path.parent if "{tenant}" in location else path).exists()
