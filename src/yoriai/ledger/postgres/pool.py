"""A bounded pool of connections.

It has no threads of its own, so it survives a fork, and a caller who cannot connect sees the cause.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psycopg

from yoriai.ledger.postgres.connection import PostgresConnection
from yoriai.model.errors import StorageError
from yoriai.model.forking import ForkAware

_WAIT_SECONDS = 60


class Pool(ForkAware):
    def __init__(self, connect: Callable[[], PostgresConnection], size: int, location: str) -> None:
        self._connect = connect
        self._size = size
        self._location = location
        self._closed = False
        self._inherited: list[PostgresConnection] = []
        self._start_empty()
        self.watch_forks()

    @contextmanager
    def connection(self) -> Iterator[PostgresConnection]:
        if self._closed:
            raise StorageError(f"{self._location} is closed. Open it again.")
        # A thread that already has a connection never waits for a second, which could deadlock.
        thread = threading.get_ident()
        is_first = thread not in self._holders
        if is_first and not self._places.acquire(timeout=_WAIT_SECONDS):
            raise StorageError(f"All {self._size} connections to {self._location} stayed busy. Raise pool_size.")
        try:
            self._holders.add(thread)
            connection = self._take()
            try:
                yield connection
            finally:
                self._give_back(connection)
        finally:
            if is_first:
                self._holders.discard(thread)
                self._places.release()

    def close(self) -> None:
        self._closed = True
        self._close_idle()

    def after_fork_in_child(self) -> None:
        """Let go of the parent's sockets without a goodbye, which would end its sessions."""
        for connection in self._all:
            with suppress(psycopg.Error, OSError):
                os.close(connection.raw.fileno())
        self._inherited += self._all
        self._start_empty()

    def _start_empty(self) -> None:
        self._places = threading.BoundedSemaphore(self._size)
        self._holders: set[int] = set()
        self._idle: list[PostgresConnection] = []
        self._all: set[PostgresConnection] = set()

    def _take(self) -> PostgresConnection:
        with suppress(IndexError):
            return self._idle.pop()
        connection = self._connect()
        self._all.add(connection)
        return connection

    def _give_back(self, connection: PostgresConnection) -> None:
        with suppress(psycopg.Error):
            connection.roll_back()
        if connection.is_idle and not self._closed:
            self._idle.append(connection)
        else:
            self._discard(connection)
            self._close_idle()  # whatever ended this one has probably ended them

    def _close_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._discard(self._idle.pop())

    def _discard(self, connection: PostgresConnection) -> None:
        self._all.discard(connection)
        connection.raw.close()
