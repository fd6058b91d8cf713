"""MCP over standard input and output, as one agent of one tenant."""

import asyncio
import signal
import threading
from collections.abc import Callable
from typing import Any

from yoriai.api.memory import Memory
from yoriai.interfaces.mcp.server import Call, create_server
from yoriai.interfaces.tools.toolbox import Toolbox


class _LateMemory:
    """Opens the store at the first tool call, so the handshake never waits for a database or a model.

    A failure to open then reaches the model as an error that it can relay, and the next call tries again.
    """

    def __init__(self, open_memory: Callable[[], Memory]) -> None:
        self._open_memory = open_memory
        self._memory: Memory | None = None
        self._lock = threading.Lock()

    def get(self) -> Memory:
        with self._lock:
            self._memory = self._memory or self._open_memory()
            return self._memory

    def close(self) -> None:
        if self._memory:
            self._memory.close()


def serve(open_memory: Callable[[], Memory], *, read_only: bool) -> None:
    from mcp.server.stdio import stdio_server

    memory = _LateMemory(open_memory)

    async def run(_: Call, name: str, arguments: dict[str, Any]) -> str:
        return await asyncio.to_thread(lambda: Toolbox(memory.get(), read_only=read_only).run(name, arguments))

    async def listen() -> None:
        # The SDK points the process's own stdout at stderr meanwhile, so no library can write into the protocol.
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    def stop(number: int, _: object) -> None:
        """Unwinding instead would wait for the thread that is blocked on stdin."""
        signal.signal(number, signal.SIG_DFL)
        try:
            memory.close()
        finally:
            signal.raise_signal(number)

    server = create_server(lambda _: read_only, run)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    try:
        asyncio.run(listen())
    finally:
        memory.close()
