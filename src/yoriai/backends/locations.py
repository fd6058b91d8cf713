"""Which storage a path or a URL names."""

import os

from yoriai.backends.ledgers import SQLStorage
from yoriai.providers.embedders import EmbedderLike
from yoriai.store.storage import Storage


def storage_for(where: str | os.PathLike[str], embedder: EmbedderLike) -> Storage:
    return SQLStorage(where, embedder=embedder)
