"""A throwaway PostgreSQL server, with an empty database for each test."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

_numbers = itertools.count()


def find_binaries():
    on_path = shutil.which("initdb")
    candidates = [os.environ.get("YORIAI_TEST_POSTGRES_BIN"), on_path and Path(on_path).parent]
    candidates += sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return next((Path(folder) for folder in candidates if folder and Path(folder, "initdb").exists()), None)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class Server:
    def __init__(self, binaries):
        self.binaries = binaries
        self.folder = Path(tempfile.mkdtemp(prefix="yoriai-postgres-"))
        self.port = free_port()
        self._spare = {False: [], True: []}
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)

    def run(self, program, *arguments):
        command = [self.binaries / program, *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def create(self):
        self.run("initdb", "-D", "data", "-U", "yoriai", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")

    def start(self, options="-c fsync=off"):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} {options}"
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-w", "-o", options)

    def stop(self):
        self.run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def url(self, database="postgres"):
        return f"postgresql://yoriai@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"test_{next(_numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    @contextmanager
    def borrowed_database(self, keep_tables):
        """Creating a database takes longer than most tests, so they are emptied and used again."""
        spare = self._spare[keep_tables]
        url = spare.pop() if spare else self.new_database()
        yield url
        old, new = url.rpartition("/")[2], f"test_{next(_numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            ending = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s"
            while connection.execute(ending, (old,)).fetchall():
                time.sleep(0.002)
            # Under a new name, a handle that the test left open cannot write into the next test.
            connection.execute(f"ALTER DATABASE {old} RENAME TO {new}")
        with psycopg.connect(self.url(new), autocommit=True) as connection:
            tables = connection.execute(
                "SELECT tablename FROM pg_tables WHERE schemaname = 'yoriai' AND tablename <> 'yoriai_format'"
            )
            emptying = "; ".join(f"DELETE FROM yoriai.{table}" for (table,) in tables)
            connection.execute(emptying if keep_tables else "DROP SCHEMA IF EXISTS yoriai CASCADE")
        spare.append(self.url(new))


@pytest.fixture(scope="session")
def postgres_server():
    binaries = find_binaries()
    if binaries is None:
        pytest.skip("PostgreSQL is not installed. Put initdb on PATH, or its folder in YORIAI_TEST_POSTGRES_BIN.")
    server = Server(binaries)
    server.create()
    server.start()
    yield server
    server.stop()
    shutil.rmtree(server.folder)


@pytest.fixture
def postgres_url(postgres_server):
    """An empty database."""
    with postgres_server.borrowed_database(keep_tables=False) as url:
        yield url


@pytest.fixture
def postgres_store_url(postgres_server):
    """An empty store, which is quicker to come by. The test must leave its schema alone."""
    with postgres_server.borrowed_database(keep_tables=True) as url:
        yield url
