"""A throwaway PostgreSQL server, with an empty database for each test."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import pytest

from support.waiting import eventually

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


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


class Server:
    def __init__(self, binaries):
        self.binaries = binaries
        self.folder = Path(tempfile.mkdtemp(prefix="yoriai-postgres-"))
        self.port = free_port()
        self._spare = defaultdict(list)
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)

    @classmethod
    @contextmanager
    def running(cls, binaries, follow=None):
        """A new server, or a streaming replica of `follow`."""
        server = cls(binaries)
        if follow:
            server.run("pg_basebackup", "-D", "data", "-d", follow.url(), "-R", "--checkpoint=fast", "--no-sync")
        else:
            server.create()
        server.start()
        try:
            yield server
        finally:
            if (server.folder / "data" / "postmaster.pid").exists():
                server.stop()
            shutil.rmtree(server.folder)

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

    def kill(self):
        """SIGKILL for all its processes. It is frozen first, so that it cannot start more."""
        lock = self.folder / "data" / "postmaster.pid"
        parent = psutil.Process(int(lock.read_text().split()[0]))
        parent.suspend()
        processes = [parent, *parent.children()]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        eventually(lambda: not any(map(_is_alive, processes)))
        for file in (lock, *self.folder.glob(".s.PGSQL.*")):
            file.unlink()

    def execute(self, sql):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def url(self, database="postgres"):
        return f"postgresql://yoriai@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"test_{next(_numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    @contextmanager
    def borrowed_database(self, purpose):
        """Creating a database takes longer than most tests, so they are emptied and used again."""
        spare = self._spare[purpose]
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
            connection.execute("DROP SCHEMA IF EXISTS yoriai CASCADE" if purpose == "empty" else emptying)
        spare.append(self.url(new))


@pytest.fixture(scope="session")
def postgres_server():
    binaries = find_binaries()
    if binaries is None:
        pytest.skip("PostgreSQL is not installed. Put initdb on PATH, or its folder in YORIAI_TEST_POSTGRES_BIN.")
    with Server.running(binaries) as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    """An empty database."""
    with postgres_server.borrowed_database("empty") as url:
        yield url


@pytest.fixture
def postgres_store_url(postgres_server):
    """An empty store, which is quicker to come by. The test must leave its schema alone."""
    with postgres_server.borrowed_database("store") as url:
        yield url
