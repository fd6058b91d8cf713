"""Storages that put a vector database beside the ledger. Each imports its vendor's SDK only when used."""

import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from yoriai.backends.services.adapter import Adapter
from yoriai.backends.services.service import ExternalIndex
from yoriai.model import checks
from yoriai.model.errors import InvalidInput
from yoriai.providers.embedders import EmbedderLike
from yoriai.store.storage import Location, SingleStore, checked_location, connect


class _IndexedStorage(SingleStore):
    def __init__(
        self, ledger: Location | None, new_adapter: Callable[[], Adapter], embedder: EmbedderLike, cache_mb: int | None
    ) -> None:
        if ledger is None:
            raise InvalidInput(
                f"{type(self).__name__} needs ledger=, a file's path or a postgresql:// URL. "
                "The memories are kept there, and the service only indexes their vectors."
            )
        database = connect(ledger)
        super().__init__(database, embedder, ExternalIndex(database, new_adapter), cache_mb)


class ChromaVectorStorage(_IndexedStorage):
    """Embedded in `persist_directory`, which also holds the ledger, or a server at `url` with a `ledger`."""

    def __init__(
        self,
        collection_name: str = "yoriai",
        embedder: EmbedderLike = "auto",
        persist_directory: Location | None = None,
        *,
        url: str | None = None,
        ledger: Location | None = None,
        headers: Mapping[str, str] | None = None,
        chroma_tenant: str = "default_tenant",
        chroma_database: str = "default_database",
        cache_mb: int | None = None,
    ) -> None:
        name = _name(collection_name, "collection_name", r"[A-Za-z0-9][\w-]{0,99}", "letters, digits, _ and -")
        if (persist_directory is None) == (url is None):
            raise InvalidInput("Give either persist_directory, for embedded Chroma, or the url of a Chroma server.")
        from yoriai.backends.services.chroma import ChromaServer, EmbeddedChroma

        new_adapter: Callable[[], Adapter]
        if persist_directory is None:
            options = {"headers": headers and dict(headers), "tenant": chroma_tenant, "database": chroma_database}
            new_adapter = partial(ChromaServer, name, _url(url, "url"), options)
        else:
            folder = Path(checked_location(persist_directory)).expanduser().resolve()
            new_adapter = partial(EmbeddedChroma, name, folder / "chroma")
            ledger = ledger or folder / f"{name}.db"
        super().__init__(ledger, new_adapter, embedder, cache_mb)


class WeaviateVectorStorage(_IndexedStorage):
    """A Weaviate server or Weaviate Cloud cluster at `url`. The key defaults to $WEAVIATE_API_KEY."""

    def __init__(
        self,
        collection_name: str = "Yoriai",
        embedder: EmbedderLike = "auto",
        *,
        url: str = "http://localhost:8080",
        ledger: Location | None = None,
        api_key: str | None = None,
        grpc_port: int = 50051,
        cache_mb: int | None = None,
    ) -> None:
        name = _name(collection_name, "collection_name", r"[A-Za-z]\w{0,99}", "a letter, then letters, digits and _")
        from yoriai.backends.services.weaviate import Weaviate

        port, key = checks.whole(grpc_port, "grpc_port", 1, 65_535), _key(api_key, "WEAVIATE_API_KEY")
        new_adapter = partial(Weaviate, name[0].upper() + name[1:], _url(url, "url"), port, key)
        super().__init__(ledger, new_adapter, embedder, cache_mb)


class PineconeVectorStorage(_IndexedStorage):
    """Creates the serverless index `{index_name}-{dimensions}`. The key defaults to $PINECONE_API_KEY."""

    def __init__(
        self,
        index_name: str = "yoriai",
        embedder: EmbedderLike = "auto",
        *,
        ledger: Location | None = None,
        api_key: str | None = None,
        cloud: str = "aws",
        region: str = "us-east-1",
        host: str | None = None,
        cache_mb: int | None = None,
    ) -> None:
        name = _name(index_name, "index_name", r"[a-z0-9][a-z0-9-]{0,38}", "up to 39 small letters, digits and -")
        key = _key(api_key, "PINECONE_API_KEY")
        if key is None:
            raise InvalidInput("Pinecone needs a key. Pass api_key=, or set PINECONE_API_KEY.")
        from yoriai.backends.services.pinecone import Pinecone

        place = checks.name(cloud, "cloud"), checks.name(region, "region")
        super().__init__(ledger, partial(Pinecone, name, key, host and _url(host, "host"), *place), embedder, cache_mb)


def _name(value: object, what: str, pattern: str, rule: str) -> str:
    name = checks.name(value, what)
    if not re.fullmatch(pattern, name, re.ASCII):
        raise InvalidInput(f"{what} must be made of {rule}; not {name!r}.")
    return name


def _url(value: object, what: str) -> str:
    url = checks.text(value, what)
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
        raise InvalidInput(f"{what} must start with http:// or https://, and hold no user name or password.")
    return url.rstrip("/")


def _key(given: str | None, variable: str) -> str | None:
    """Trimmed, because a client would quote a key with a newline in its error."""
    key = os.environ.get(variable, "") if given is None else checks.text(given, "api_key")
    return key.strip() or None
