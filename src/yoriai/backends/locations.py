"""Which storage a path or a URL names."""

import os

from yoriai.providers.embedders import EmbedderLike
from yoriai.store.storage import SQLStorage, Storage


def storage_for(where: str | os.PathLike[str], embedder: EmbedderLike) -> Storage:
    return SQLStorage(where, embedder=embedder)
