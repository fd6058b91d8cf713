"""Storages with a vector service. These variables point the tests at a real one instead:

YORIAI_TEST_CHROMA_URL
YORIAI_TEST_WEAVIATE_URL, with WEAVIATE_API_KEY if it needs one
YORIAI_TEST_PINECONE_API_KEY
"""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from support.postgres import free_port
from support.standins.base import StandIn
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


def _serve(service):
    yield service
    service.close()
    assert service.broken_limits == []


@pytest.fixture
def weaviate_standin():
    from support.standins.weaviate import WeaviateStandIn

    yield from _serve(WeaviateStandIn())


@pytest.fixture
def pinecone_standin():
    from support.standins.pinecone import PineconeStandIn

    yield from _serve(PineconeStandIn())


@pytest.fixture
def indexed_storage(request, tmp_path):
    """Makes a storage of one of the INDEXES. Each call opens the same store again."""
    ledger = tmp_path / "store" / "team.db"

    def make(kind, options, is_local):
        real = {} if is_local else os.environ
        if kind == "pgvector":
            return SQLStorage(request.getfixturevalue("postgres_url"), pgvector=True)
        if kind == "chroma-embedded":
            return ChromaVectorStorage("team", persist_directory=ledger.parent)
        if kind == "chroma-server":
            url = options.get("url") or real.get("YORIAI_TEST_CHROMA_URL")
            url = url or f"http://127.0.0.1:{request.getfixturevalue('chroma_port')}"
            return ChromaVectorStorage("yoriai-test", url=url, ledger=ledger)
        if kind == "weaviate":
            if url := real.get("YORIAI_TEST_WEAVIATE_URL"):
                return WeaviateVectorStorage("YoriaiTest", url=url, ledger=ledger)
            server = request.getfixturevalue("weaviate_standin")
            options = {"api_key": StandIn.KEY, "url": server.url, "grpc_port": server.grpc_port, **options}
            return WeaviateVectorStorage("YoriaiTest", ledger=ledger, **options)
        if key := real.get("YORIAI_TEST_PINECONE_API_KEY"):
            return PineconeVectorStorage("yoriai-test", api_key=key, ledger=ledger)
        options = {"api_key": StandIn.KEY, "host": request.getfixturevalue("pinecone_standin").url, **options}
        return PineconeVectorStorage("yoriai-test", ledger=ledger, **options)

    def open_storage(kind, *, is_local=False, **options):
        storage = make(kind, options, is_local)
        opened.append(storage)
        return storage

    # Asked for here, so that the storages close before these services stop.
    for kind, service in (
        ("pgvector", "postgres_url"),
        ("weaviate", "weaviate_standin"),
        ("pinecone", "pinecone_standin"),
    ):
        if kind in request.node.name:
            request.getfixturevalue(service)
    opened = []
    yield open_storage
    for storage in opened:
        storage.close()
