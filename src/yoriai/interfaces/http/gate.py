"""Who is calling, and whether they may."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from starlette.requests import Request

from yoriai.api.operations import Access
from yoriai.interfaces.http.handles import Handles
from yoriai.interfaces.http.responses import Refusal
from yoriai.ledger import tokens
from yoriai.model.access import ROLES, Token
from yoriai.model.errors import AccessDenied, StorageError
from yoriai.store.storage import Storage

T = TypeVar("T")

_THREADS = 64
_UPLOADS = 8
_BUCKETS = 10_000


@dataclass(frozen=True)
class Caller:
    token: Token
    secret: str = field(repr=False)


class Gate:
    def __init__(self, storage: Storage, tenant: str, rate: float, options: dict[str, Any]) -> None:
        self.storage = storage
        self.tenant = tenant
        """The server's own tenant. Its admins who are not agents operate the whole store."""
        self.handles = Handles(storage, options)
        self._limiter = RateLimiter(rate)
        self._threads = ThreadPoolExecutor(_THREADS, "yoriai-request")
        # An upload holds its thread for as long as its client takes, so slow ones must not use up the others.
        self._upload_threads = ThreadPoolExecutor(_UPLOADS, "yoriai-upload")

    async def admit(self, request: Request, access: Access) -> Caller:
        """Asks the ledger each time, so that a revocation holds on every server at once."""
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        secret = secret.strip()
        tenant = tokens.tenant_of(secret) if scheme.lower() == "bearer" else None
        token = await self.in_thread(self._look_up, tenant, secret) if tenant else None
        if token is None:
            message = (
                "The token is missing, wrong, expired or revoked. Send `Authorization: Bearer TOKEN`; "
                "`yoriai tokens create ROLE` makes one."
            )
            raise Refusal(401, AccessDenied(message), {"WWW-Authenticate": "Bearer"})
        self._limiter.take(token.id)
        if access == "operator":
            if (token.tenant, token.agent, token.role) != (self.tenant, None, "admin"):
                raise AccessDenied("This needs an admin token, with no agent, of the tenant that the server runs as.")
        elif ROLES.index(token.role) < ROLES.index(access):
            raise AccessDenied(f"This needs a token with the role {access!r}, and yours has {token.role!r}.")
        return Caller(token, secret)

    def in_thread(self, function: Callable[..., T], *arguments: Any, upload: bool = False) -> "asyncio.Future[T]":
        threads = self._upload_threads if upload else self._threads
        return asyncio.get_running_loop().run_in_executor(threads, function, *arguments)

    def close(self) -> None:
        for threads in (self._threads, self._upload_threads):
            threads.shutdown(cancel_futures=True)
        self.handles.close()

    def _look_up(self, tenant: str, secret: str) -> Token | None:
        return tokens.valid(self.storage.ledger(tenant, None), secret) if self.storage.has_tenant(tenant) else None


class RateLimiter:
    """Gives each key `rate` requests a second, and lets it save up one second's worth."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._buckets: dict[str, tuple[float, float]] = {}

    def take(self, key: str) -> None:
        now, full = time.monotonic(), max(self._rate, 1)
        level, since = self._buckets.pop(key, (full, now))
        level = min(full, level + (now - since) * self._rate)
        self._buckets[key] = (level - 1 if level >= 1 else level, now)
        if len(self._buckets) > _BUCKETS:
            del self._buckets[next(iter(self._buckets))]
        if level < 1:
            error = StorageError(f"This token may make {self._rate:g} requests a second. Wait, then try again.")
            raise Refusal(429, error, {"Retry-After": str(int((1 - level) / self._rate) + 1)})
