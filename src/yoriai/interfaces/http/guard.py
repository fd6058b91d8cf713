"""Keeps other web sites away from the server, and limits what its own pages may load."""

import ipaddress
from collections.abc import Collection
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from yoriai.interfaces.http.responses import failure
from yoriai.model.errors import AccessDenied

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'none'; "
        b"frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


class Guard:
    """Plain ASGI: Starlette's BaseHTTPMiddleware would add a task and a stream to every request."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app = app
        self._hosts = frozenset(_hostname(f"//{host.rpartition('//')[2]}") for host in hosts) - {""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        headers = Headers(scope=scope)
        objection = _objection(headers.get("host", ""), headers.get("origin"), self._hosts)
        await (failure(AccessDenied(objection)) if objection else self._app)(scope, receive, send_guarded)
        return None


@lru_cache(maxsize=64)
def _objection(host: str, origin: str | None, allowed: frozenset[str]) -> str | None:
    name = _hostname(f"//{host}")
    # DNS rebinding needs a name that the attacker controls, so a bare address is always safe.
    if name not in allowed and name != "localhost" and not _is_address(name):
        return f"This server does not answer to the host {host!r:.80}. Start it with --allow-host NAME."
    if origin not in (None, f"http://{host}", f"https://{host}") and _hostname(origin or "") not in allowed:
        return f"Pages from {origin!r:.80} may not call this server."
    return None


def _hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
