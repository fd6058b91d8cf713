"""Reading a request's body, within a limit: whole as JSON, or a line at a time."""

import asyncio
import hashlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any

import orjson
from starlette.requests import Request

from yoriai.api.remote import wire
from yoriai.interfaces.http.responses import Refusal
from yoriai.model.errors import InvalidInput

_SILENT_SECONDS = 120


class Body:
    def __init__(self, request: Request, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._chunks = request.stream()
        self._loop = asyncio.get_running_loop()
        self._hash = hashlib.sha256(request.scope["raw_path"] + b"?" + request.scope["query_string"] + b"\n")
        self._ended = False

    async def whole(self) -> bytes:
        data = bytearray()
        while chunk := await self._next():
            data += chunk
            if len(data) > self._most_bytes:
                message = f"The request is over the limit of {self._most_bytes:,} bytes. Send less at a time."
                raise Refusal(413, InvalidInput(message))
        return bytes(data)

    def rows(self) -> Iterator[Any]:
        """For a worker thread. It reads only as fast as the rows are used."""
        return (parse(line, "A line") for line in wire.lines(self._pulled(), self._most_bytes))

    def fingerprint(self) -> bytes:
        """For a worker thread. A hash of the whole request, including any part that was left unread."""
        for _ in self._pulled():
            pass
        return self._hash.digest()

    def _pulled(self) -> Iterator[bytes]:
        while not self._ended:
            yield asyncio.run_coroutine_threadsafe(self._next(), self._loop).result()

    async def _next(self) -> bytes:
        self._ended = True
        try:
            async with asyncio.timeout(_SILENT_SECONDS):
                chunk = await anext(self._chunks, b"")
        except TimeoutError:
            raise Refusal(408, InvalidInput(f"The request sent nothing for {_SILENT_SECONDS} seconds.")) from None
        self._ended = not chunk
        self._hash.update(chunk)
        return chunk


def parse(data: bytes | str, what: str) -> Any:
    try:
        return orjson.loads(data.removeprefix(BOM_UTF8) if isinstance(data, bytes) else data)
    except orjson.JSONDecodeError as error:
        raise InvalidInput(f"{what} is not JSON in UTF-8: {error}.") from None


def arguments(data: bytes | str) -> dict[str, Any]:
    given = parse(data, "The request") if data else {}
    if not isinstance(given, dict):
        raise InvalidInput('Send the arguments as one JSON object, such as {"query": "..."}.')
    return given
