"""The stores of a sharded storage, each opened when it is first needed."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from glob import escape
from inspect import signature
from pathlib import Path
from typing import Any, Protocol

from yoriai.backends import vendors
from yoriai.backends.ledgers import SQLStorage
from yoriai.model import checks
from yoriai.model.errors import InvalidInput, StorageError
from yoriai.model.forking import ForkAware
from yoriai.store.storage import Location, SingleStore, checked_location

StoreSpec = Location | SingleStore | Mapping[str, Any]
"""A location, a storage, or a `kind` of storage with its arguments."""

PLACEHOLDER = "{tenant}"

_KINDS: dict[str, Callable[..., SingleStore]] = {
    "sql": SQLStorage,
    "chroma": vendors.ChromaVectorStorage,
    "weaviate": vendors.WeaviateVectorStorage,
    "pinecone": vendors.PineconeVectorStorage,
}
_FILES_KEPT_OPEN = 128
_HASH_CHARS = 32


class Shard(Protocol):
    def store_for(self, tenant: str) -> SingleStore: ...

    def may_hold(self, tenant: str) -> bool:
        """Creates nothing for the tenant."""

    def stores(self) -> Iterator[SingleStore]: ...

    def close(self) -> None: ...


def shard_from(name: str, spec: StoreSpec) -> Shard:
    if isinstance(spec, SingleStore):
        return OneStore(lambda: spec, is_owned=False)
    if isinstance(spec, Mapping):
        arguments = dict(spec)
        kind = _KINDS[checks.choice(arguments.pop("kind", "sql"), f"The kind of store {name!r}", _KINDS)]
        known = [key for key in signature(kind).parameters if key not in ("embedder", "cache_mb")]
        checks.known_keys(arguments, known, f"setting of store {name!r}")
        if kind is SQLStorage and "where" not in arguments:
            raise InvalidInput(f"Store {name!r} needs `where`, a path or a postgresql:// URL.")
        if any(PLACEHOLDER in str(value) for value in arguments.values()):
            raise InvalidInput(f"Store {name!r} can use {PLACEHOLDER} only as a plain path.")
        return OneStore(partial(kind, **arguments))
    location = checked_location(spec)
    return FilePerTenant(location) if PLACEHOLDER in location else OneStore(partial(SQLStorage, location))


class OneStore(ForkAware):
    def __init__(self, open_store: Callable[[], SingleStore], *, is_owned: bool = True) -> None:
        self._open = open_store
        self._is_owned = is_owned
        self._store: SingleStore | None = None
        self._lock = threading.Lock()
        self.watch_forks()

    def store_for(self, tenant: str) -> SingleStore:
        with self._lock:
            self._store = self._store or self._open()
            return self._store

    def may_hold(self, tenant: str) -> bool:
        return True

    def stores(self) -> Iterator[SingleStore]:
        yield self.store_for("")

    def close(self) -> None:
        if self._store and self._is_owned:
            self._store.close()

    def after_fork_in_child(self) -> None:
        self._lock = threading.Lock()


class FilePerTenant(ForkAware):
    """A file is named by a hash: names differ by case or hold slashes, and must not outlast an erasure."""

    def __init__(self, pattern: str) -> None:
        path = Path(pattern).expanduser().absolute()
        if "://" in pattern or PLACEHOLDER not in path.name or PLACEHOLDER in str(path.parent):
            raise InvalidInput(f"{PLACEHOLDER} belongs in a file's name, as in tenants/{PLACEHOLDER}.db.")
        self._pattern = path
        self._open: OrderedDict[Path, SingleStore] = OrderedDict()
        self._lock = threading.Lock()
        self.watch_forks()

    def store_for(self, tenant: str) -> SingleStore:
        return self._store_at(self._path(tenant))

    def may_hold(self, tenant: str) -> bool:
        return self._path(tenant).exists()

    def stores(self) -> Iterator[SingleStore]:
        names = escape(self._pattern.name).replace(PLACEHOLDER, "[0-9a-f]" * _HASH_CHARS)
        return map(self._store_at, sorted(self._pattern.parent.glob(names)))

    def close(self) -> None:
        with self._lock:
            while self._open:
                with suppress(StorageError):
                    self._open.popitem()[1].close()

    def after_fork_in_child(self) -> None:
        self._lock = threading.Lock()

    def _path(self, tenant: str) -> Path:
        name = hashlib.sha256(tenant.encode()).hexdigest()[:_HASH_CHARS]
        return self._pattern.with_name(self._pattern.name.replace(PLACEHOLDER, name))

    def _store_at(self, path: Path) -> SingleStore:
        with self._lock:
            store = self._open[path] = self._open.pop(path) if path in self._open else SQLStorage(path)
            if len(self._open) > _FILES_KEPT_OPEN:
                self._open.popitem(last=False)  # it closes when the last call that is using it ends
            return store
