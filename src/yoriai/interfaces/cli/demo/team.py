"""An agent in a process of its own."""

import os
import signal
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any, Self

from yoriai.api import opening
from yoriai.api.memory import Memory, operations


class Agent:
    """Its handle stays open between calls, so it sees the others' writes as any running agent would."""

    def __init__(self, name: str, store: Path, embedder: str | None) -> None:
        self.name = name
        self._handle = (store, name, embedder)
        # Ctrl-C reaches every process in the terminal, and only the first should answer it.
        self._process = ProcessPoolExecutor(1, get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN))
        self.pid = self._process.submit(os.getpid)

    def start(self, operation: str, /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return self._process.submit(_run, self._handle, operation, arguments, keywords)

    def __call__(self, operation: str, /, *arguments: Any, **keywords: Any) -> Any:
        return self.start(operation, *arguments, **keywords).result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._process:
            if failure is None:
                self._process.submit(_close, self._handle).result()


@cache
def _opened(store: Path, name: str, embedder: str | None) -> Memory:
    return opening.open(store, agent=name, embedder=embedder)


def _run(handle: Any, operation: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    return operations()[operation].on(_opened(*handle))(*arguments, **keywords)


def _close(handle: Any) -> None:
    _opened(*handle).close()
