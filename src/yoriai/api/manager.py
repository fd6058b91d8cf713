"""The async handle. Each call is one hop to a thread that runs the same call on a Memory."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from functools import wraps
from itertools import islice
from types import TracebackType
from typing import Any, Self

from yoriai.api import memory, opening
from yoriai.api.memory import Memory
from yoriai.api.opening import Where
from yoriai.model.entry import MemoryEntry
from yoriai.model.results import Found

_PAGE = 256


class _Namespace:
    def __init__(self, handle: Memory, prefix: str) -> None:
        self._handle = handle
        self._prefix = prefix

    def __getattr__(self, name: str) -> Any:
        if name not in self._names():
            raise AttributeError(f"There is no operation {self._prefix + name!r}.")
        operation = memory.operations().get(self._prefix + name)
        if operation is None:
            return _Namespace(self._handle, f"{self._prefix}{name}.")
        wrap = _streamed if operation.streams_result else _awaited
        return wrap(operation.on(self._handle))

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._names()})

    def _names(self) -> set[str]:
        prefix = vars(self).get("_prefix", "")
        return {name.removeprefix(prefix).partition(".")[0] for name in memory.operations() if name.startswith(prefix)}


class MemoryManager(_Namespace):
    """Every operation of `Memory`, to await. Those that stream, such as `entries`, take `async for`.

    It takes the arguments of `yoriai.open`.
    """

    def __init__(self, storage: Where = ":memory:", **options: Any) -> None:
        super().__init__(opening.open(storage, **options), "")

    async def add_memory(self, entry: MemoryEntry) -> MemoryEntry:
        return await asyncio.to_thread(self._handle.add, entry)  # type: ignore[arg-type]

    async def search_memory(self, query: str, **arguments: Any) -> Found:
        return await asyncio.to_thread(self._handle.search, query, **arguments)

    async def close(self) -> None:
        await asyncio.to_thread(self._handle.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        await self.close()


def _awaited(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    async def call(*arguments: Any, **keywords: Any) -> Any:
        return await asyncio.to_thread(function, *arguments, **keywords)

    return call


def _streamed(function: Callable[..., Iterator[Any]]) -> Callable[..., AsyncIterator[Any]]:
    @wraps(function)
    async def stream(*arguments: Any, **keywords: Any) -> AsyncIterator[Any]:
        items = await asyncio.to_thread(function, *arguments, **keywords)
        while page := await asyncio.to_thread(list, islice(items, _PAGE)):
            for item in page:
                yield item

    return stream
