"""Making a handle."""

import os
from typing import Any

from yoriai.api.memory import Memory
from yoriai.backends.locations import storage_for
from yoriai.model import checks
from yoriai.model.errors import InvalidInput
from yoriai.providers.embedders import EmbedderLike
from yoriai.store.storage import Storage
from yoriai.store.workspace import Workspace

Where = str | os.PathLike[str] | Storage


def open(
    where: Where, *, tenant: str = "default", agent: str | None = None, embedder: EmbedderLike = "auto", **options: Any
) -> Memory:
    """Open a store, creating it if need be.

    `where` is a file's path, ":memory:", a `postgresql://` URL or a storage. `embedder` is a model's
    name or folder, an Embedder, a function from texts to vectors, or None for keywords only.

    An `http://` or `https://` URL opens a server's store, as the tenant and agent of `token`.
    """
    if isinstance(where, str) and is_server(where):
        return _open_remote(where, tenant, agent, embedder, options)
    known = [name for group in Memory.__mro__ for name in vars(group).get("_OPTIONS", ())]
    checks.known_keys(options, ["tenant", "agent", "embedder", *known], "argument")
    storage = where if isinstance(where, Storage) else storage_for(where, embedder)
    try:
        inherits = isinstance(embedder, str) and embedder == "auto"
        workspace = Workspace(storage, tenant, agent, storage.embedder if inherits else embedder)
        workspace.owns_storage = storage is not where
        return Memory(workspace, options)
    except BaseException:
        if storage is not where:
            storage.close()
        raise


def is_server(where: str) -> bool:
    return where.startswith(("http://", "https://"))


def _open_remote(url: str, tenant: str, agent: str | None, embedder: EmbedderLike, options: dict[str, Any]) -> Memory:
    from yoriai.api.remote.memory import RemoteMemory

    checks.known_keys(options, ["tenant", "agent", "token"], "argument for a server")
    if embedder not in ("auto", None):
        raise InvalidInput("A server uses its own embedding model. Give the embedder to `yoriai serve` instead.")
    return RemoteMemory(url, options.get("token"), None if tenant == "default" else tenant, agent)
