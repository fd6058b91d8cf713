"""A throwaway PostgreSQL server, with a new database for each test."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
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
    return postgres_server.new_database()
