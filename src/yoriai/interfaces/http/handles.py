"""The handles that a server keeps open, one for each tenant and agent."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from yoriai.api import opening
from yoriai.api.memory import Memory
from yoriai.model.access import Token
from yoriai.store.storage import Storage

_MOST = 256

Key = tuple[str, str | None]


class Handles:
    def __init__(self, storage: Storage, options: dict[str, Any]) -> None:
        self._storage = storage
        self._options = options
        self._open: dict[Key, Memory] = {}
        """The one used longest ago comes first."""
        self._users: Counter[Key] = Counter()
        self._lock = threading.Lock()

    @contextmanager
    def lease(self, token: Token) -> Iterator[Memory]:
        key = (token.tenant, token.agent)
        with self._lock:
            self._users[key] += 1
            if memory := self._open.pop(key, None):
                self._open[key] = memory
        try:
            yield memory or self._add(key)
        finally:
            with self._lock:
                self._users[key] -= 1
                if not self._users[key]:
                    del self._users[key]

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def _add(self, key: Key) -> Memory:
        """Opening and closing may be slow, so neither holds the lock."""
        new = opening.open(self._storage, tenant=key[0], agent=key[1], **self._options)
        with self._lock:
            memory = self._open.setdefault(key, new)
            idle = [other for other in self._open if other not in self._users]
            spare = [self._open.pop(other) for other in idle[: max(0, len(self._open) - _MOST)]]
        for handle in spare if memory is new else [*spare, new]:
            handle.close()
        return memory
