"""Storages with a vector service. These variables point the tests at a real one instead:

YORIAI_TEST_CHROMA_URL
YORIAI_TEST_WEAVIATE_URL, with WEAVIATE_API_KEY if it needs one
YORIAI_TEST_PINECONE_API_KEY
"""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path

import pytest

from support.postgres import free_port
from support.proxy import Relay
from support.standins.base import StandIn
from support.standins.pinecone import PineconeStandIn
from support.waiting import eventually
from yoriai.storage import ChromaVectorStorage, PineconeVectorStorage, SQLStorage, WeaviateVectorStorage

INDEXES = ["pgvector", "chroma-embedded", "chroma-server", "weaviate", "pinecone"]


@pytest.fixture(scope="session")
def chroma_port(tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("chroma")
    command = [Path(sys.executable).with_name("chroma"), "run", "--path", folder, "--host", "127.0.0.1", "--port", port]
    environment = {**os.environ, "ANONYMIZED_TELEMETRY": "False"}

    def is_listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=environment) as server:
        try:
            eventually(is_listening)
            yield port
        finally:
            server.kill()


class IndexedStore:
    """A store with one of the INDEXES. It can be opened more than once."""

    def __init__(self, kind, request, cleanup):
        self.kind = kind
        self.ledger = request.getfixturevalue("tmp_path") / "store" / "team.db"
        self._request = request
        self._cleanup = cleanup

    def open(self):
        """On the real service, if a variable names one."""
        if self.kind == "chroma-server" and (url := os.environ.get("YORIAI_TEST_CHROMA_URL")):
            return self._kept(ChromaVectorStorage("yoriai-test", url=url, ledger=self.ledger))
        if self.kind == "weaviate" and (url := os.environ.get("YORIAI_TEST_WEAVIATE_URL")):
            return self._kept(WeaviateVectorStorage("YoriaiTest", url=url, ledger=self.ledger))
        if self.kind == "pinecone" and (key := os.environ.get("YORIAI_TEST_PINECONE_API_KEY")):
            return self._kept(PineconeVectorStorage("yoriai-test", api_key=key, ledger=self.ledger))
        return self.open_locally()

    def open_locally(self, api_key=StandIn.KEY):
        service, ledger = self.service, self.ledger
        match self.kind:
            case "pgvector":
                storage = SQLStorage(service, pgvector=True)
            case "chroma-embedded":
                storage = ChromaVectorStorage("team", persist_directory=ledger.parent)
            case "chroma-server":
                storage = ChromaVectorStorage(url=f"http://127.0.0.1:{service.port}", ledger=ledger)
            case "weaviate":
                storage = WeaviateVectorStorage(
                    url=service.url, grpc_port=service.grpc_port, api_key=api_key, ledger=ledger
                )
            case "pinecone":
                storage = PineconeVectorStorage(host=service.url, api_key=api_key, ledger=ledger)
        return self._kept(storage)

    @cached_property
    def service(self):
        """A database's URL, a relay to the Chroma server, or a stand-in."""
        match self.kind:
            case "pgvector":
                return self._kept(self._request.getfixturevalue("postgres_server").borrowed_database("pgvector"))
            case "chroma-server":
                return self._kept(Relay(self._request.getfixturevalue("chroma_port")))
            case "weaviate":
                from support.standins.weaviate import WeaviateStandIn

                return self._kept(closing(WeaviateStandIn()))
            case "pinecone":
                return self._kept(closing(PineconeStandIn()))

    def _kept(self, resource):
        return self._cleanup.enter_context(resource)


@pytest.fixture
def indexed_store(request):
    with ExitStack() as cleanup:
        yield lambda kind: IndexedStore(kind, request, cleanup)


@pytest.fixture(params=INDEXES)
def indexed(request, indexed_store):
    return indexed_store(request.param)
