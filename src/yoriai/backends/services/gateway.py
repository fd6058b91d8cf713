"""Calls to a vector service, with batches, deadlines, retries, and a rest after a failure."""

import logging
import random
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

from yoriai.backends.services.adapter import Adapter, Point
from yoriai.index.arrays import Array
from yoriai.ledger.database import T
from yoriai.ledger.partitions import Partition
from yoriai.model.errors import StorageError

log = logging.getLogger("yoriai")

MOST_RESULTS = 300
"""The lowest limit among the services: Chroma Cloud's."""

_DELETES_AT_ONCE = 250
_SEARCH_SECONDS = 5
_CHANGE_SECONDS = 20
_RETRY_PAUSES = (0.2, 0.6)
_SHORTEST_REST, _LONGEST_REST = 0.25, 30
_STRAGGLER_SECONDS = 300


class Gateway:
    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self._connected = False
        self._connecting = threading.Lock()
        self._failure: str | None = None
        self._rest = 0.0
        self._rest_until = 0.0
        self._last_change: Future[Any] | None = None
        self._last_change_at = 0.0

    @property
    def is_resting(self) -> bool:
        """The service failed lately, so nobody should be kept waiting for it."""
        return time.monotonic() < self._rest_until

    def search(self, partition: Partition, vector: Array, count: int, only: int | None = None) -> list[int]:
        """Never retried: the caller has the ledger's vectors to fall back on."""
        if self.is_resting:
            raise StorageError(self._failure)
        try:
            return _result(self._start(partial(self.adapter.search, partition, vector, count, only)), _SEARCH_SECONDS)
        except Exception as error:  # some clients raise nothing more specific
            raise self._failed(error) from error

    def upsert(self, partition: Partition, points: Sequence[Point]) -> None:
        size = self.adapter.batch_size(partition.dimensions)
        for start in range(0, len(points), size):
            self._change(partial(self.adapter.upsert, partition, points[start : start + size]))

    def delete(self, partition: Partition, seqs: Sequence[int]) -> None:
        for start in range(0, len(seqs), _DELETES_AT_ONCE):
            self._change(partial(self.adapter.delete, partition, seqs[start : start + _DELETES_AT_ONCE]))

    def clear(self, partition: Partition) -> None:
        self._change(partial(self.adapter.clear, partition))

    def close(self) -> None:
        if self._connected:
            self._connected = False
            self.adapter.close()

    def _change(self, call: Callable[[], None]) -> None:
        # An upsert that was given up on could still land, and undo a delete that was sent after it.
        straggler = self._last_change
        if straggler and not straggler.done() and time.monotonic() < self._last_change_at + _STRAGGLER_SECONDS:
            raise self._failed(TimeoutError("an earlier request is still unanswered"))
        for pause in (*_RETRY_PAUSES, None):
            self._last_change, self._last_change_at = self._start(call), time.monotonic()
            try:
                _result(self._last_change, _CHANGE_SECONDS)
                return
            except Exception as error:
                if pause is None or isinstance(error, (TimeoutError, StorageError, *self.adapter.refusals)):
                    raise self._failed(error) from error
                time.sleep(random.uniform(pause / 2, pause))

    def _start(self, call: Callable[[], T]) -> Future[T]:
        """Run the call on a thread that can be abandoned: some clients wait for a minute, or for ever."""
        future: Future[T] = Future()

        def run() -> None:
            try:
                with self._connecting:
                    if not self._connected:
                        self.adapter.connect()
                        self._connected = True
                result = call()
                self._rest = 0.0
                future.set_result(result)
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=run, name="yoriai-vector-call", daemon=True).start()
        return future

    def _failed(self, error: Exception) -> StorageError:
        cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        self._failure = f"{self.adapter.name} is unavailable: {cause:.300}."
        log.info("%s", self._failure)
        self._rest = min(max(2 * self._rest, _SHORTEST_REST), _LONGEST_REST)
        self._rest_until = time.monotonic() + self._rest
        return StorageError(self._failure)


def _result(future: Future[T], seconds: float) -> T:
    if not wait([future], seconds).done:
        raise TimeoutError(f"no answer in {seconds} s")
    return future.result()
