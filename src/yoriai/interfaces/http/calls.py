"""One route serves the whole table of operations: POST /v1/NAME."""

from collections.abc import AsyncIterator, Iterator
from typing import Any
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from yoriai.api.memory import operations
from yoriai.api.operations import Operation
from yoriai.api.remote import wire
from yoriai.interfaces.http import bodies, idempotency
from yoriai.interfaces.http.bodies import Body
from yoriai.interfaces.http.gate import Caller, Gate
from yoriai.interfaces.http.responses import JSON, failure
from yoriai.model import notices
from yoriai.model.errors import AccessDenied, NotFound, StorageError, YoriaiError
from yoriai.model.plain import to_json

_PAGE_BYTES = 131_072


def offered() -> dict[str, Operation]:
    return {name: operation for name, operation in operations().items() if not operation.local}


class Calls:
    """Operations check their own arguments, so JSON is parsed once and written once, with no models between."""

    def __init__(self, gate: Gate, most_bytes: int) -> None:
        self._gate = gate
        self._most_bytes = most_bytes
        self._offered = offered()

    async def serve(self, request: Request) -> Response:
        operation = self._offered.get(request.path_params["name"])
        caller = await self._gate.admit(request, operation.access if operation else "read")
        if operation is None:
            raise NotFound(f"This server has no operation {request.path_params['name']!r:.80}. See /openapi.json.")
        if operation.access == "admin" and operation.destructive and caller.token.agent is not None:
            raise AccessDenied(
                f"{operation.name} can delete what is private to others, so it needs a token with no agent."
            )
        body = Body(request, self._most_bytes)
        upload = request.headers.get("content-type", "").startswith(wire.JSON_LINES)
        if upload and operation.streamed_parameter:
            arguments = bodies.arguments(request.query_params.get("arguments", ""))
            arguments[operation.streamed_parameter] = body.rows()
        else:
            arguments = bodies.arguments(await body.whole())
        if operation.streams_result:
            pages = self._pages(caller, operation, arguments)
            # The first page is made before the status is sent, so that a bad argument gets its own.
            first = await self._gate.in_thread(next, pages, b"")
            return StreamingResponse(self._stream(first, pages), media_type=wire.JSON_LINES)
        key = request.headers.get("idempotency-key") if operation.access != "read" else None
        return await self._gate.in_thread(self._answer, caller, operation, arguments, key, body, upload=upload)

    def _answer(
        self, caller: Caller, operation: Operation, arguments: dict[str, Any], key: str | None, body: Body
    ) -> Response:
        with self._gate.handles.lease(caller.token) as memory, notices.collected() as warnings:

            def run() -> Response:
                try:
                    return Response(to_json(operation.call(memory, arguments)), media_type=JSON)
                except StorageError:
                    raise
                except YoriaiError as error:  # a reply like any other: a batch may have stored some rows
                    return failure(error)

            if key is None:
                response = run()
            else:
                ledger = self._gate.storage.ledger(caller.token.tenant, None)
                response = idempotency.once(ledger, caller.secret, key, body.fingerprint, run)
        if warnings:
            response.headers[wire.WARNING_HEADER] = quote(warnings[-1], safe=" ,:'")
        return response

    def _pages(self, caller: Caller, operation: Operation, arguments: dict[str, Any]) -> Iterator[bytes]:
        with self._gate.handles.lease(caller.token) as memory:
            page = bytearray()
            for item in operation.call(memory, arguments):
                page += to_json(item) + b"\n"
                if len(page) >= _PAGE_BYTES:
                    yield bytes(page)
                    page.clear()
            yield bytes(page)

    async def _stream(self, page: bytes, pages: Iterator[bytes]) -> AsyncIterator[bytes]:
        """An error from here on breaks the connection, so a client never takes a part for the whole."""
        while page:
            yield page
            page = await self._gate.in_thread(next, pages, b"")
