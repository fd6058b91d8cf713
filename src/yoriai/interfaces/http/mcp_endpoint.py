"""MCP over Streamable HTTP. It keeps no sessions, so any server can take any request."""

from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from yoriai.interfaces.http.gate import Gate
from yoriai.interfaces.http.responses import withheld
from yoriai.interfaces.mcp.server import Call, create_server
from yoriai.interfaces.tools.toolbox import Toolbox
from yoriai.model.access import Token
from yoriai.model.errors import StorageError

_TOKEN = "yoriai.token"


class McpEndpoint:
    def __init__(self, gate: Gate, most_bytes: int) -> None:
        self._gate = gate
        self.manager = StreamableHTTPSessionManager(
            create_server(_is_read_only, self._run),
            json_response=True,
            stateless=True,
            max_request_body_size=most_bytes,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope[_TOKEN] = (await self._gate.admit(Request(scope), "read")).token
        await self.manager.handle_request(scope, receive, send)

    async def _run(self, call: Call, name: str, arguments: dict[str, Any]) -> str:
        def run() -> str:
            with self._gate.handles.lease(_token(call)) as memory:
                return Toolbox(memory, read_only=_is_read_only(call)).run(name, arguments)

        try:
            return await self._gate.in_thread(run)
        except StorageError as error:
            raise withheld(error) from error


def _token(call: Call) -> Token:
    assert call.request is not None
    token: Token = call.request.scope[_TOKEN]
    return token


def _is_read_only(call: Call) -> bool:
    return _token(call).role == "read"
