"""Making a handle."""

import os
from typing import Any

from yoriai.api.memory import Memory
from yoriai.backends.locations import storage_for
from yoriai.model import checks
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
    """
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
