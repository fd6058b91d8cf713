"""Warning the caller, who may be at the other end of a connection."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from yoriai.model.errors import EmbeddingWarning

_collector: ContextVar[list[str] | None] = ContextVar("notices", default=None)


def warn(message: str, stacklevel: int) -> None:
    if (collector := _collector.get()) is None:
        warnings.warn(message, EmbeddingWarning, stacklevel=stacklevel + 1)
    else:
        collector.append(message)


@contextmanager
def collected() -> Iterator[list[str]]:
    """Gather this thread's warnings. `warnings.catch_warnings` would gather every thread's."""
    messages: list[str] = []
    before = _collector.set(messages)
    try:
        yield messages
    finally:
        _collector.reset(before)
