"""The ASGI application."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import Any

from yoriai.model.extras import needs_extra

with needs_extra("server"):
    from fastapi import FastAPI, Request, Response
    from fastapi.responses import RedirectResponse
    from fastapi.staticfiles import StaticFiles
    from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
    from starlette.exceptions import HTTPException
    from starlette.requests import ClientDisconnect

from yoriai.api.remote import wire
from yoriai.interfaces.http import openapi
from yoriai.interfaces.http.calls import Calls, offered
from yoriai.interfaces.http.gate import Gate
from yoriai.interfaces.http.guard import Guard
from yoriai.interfaces.http.mcp_endpoint import McpEndpoint
from yoriai.interfaces.http.metrics import Measured
from yoriai.interfaces.http.responses import JSON, Refusal, failure, withheld
from yoriai.model import limits
from yoriai.model.errors import AccessDenied, InvalidInput, NotFound, StorageError, YoriaiError
from yoriai.model.plain import to_json
from yoriai.store.storage import Storage

_CONSOLE = Path(__file__).parent.parent / "console" / "static"


def create_app(
    storage: Storage,
    *,
    tenant: str = "default",
    hosts: Collection[str] = (),
    rate: float = limits.REQUESTS_A_SECOND,
    body_bytes: int = limits.REQUEST_BYTES,
    **options: Any,
) -> FastAPI:
    """Serve every tenant of a storage. `options` are passed to `yoriai.open` for each of them."""
    gate, registry = Gate(storage, tenant, rate, options), CollectorRegistry()
    mcp = McpEndpoint(gate, body_bytes)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        try:
            async with mcp.manager.run():
                yield
        finally:
            await asyncio.to_thread(gate.close)  # an upload that is still running needs this loop

    # FastAPI's pages for trying an API load their scripts from a CDN.
    app = FastAPI(lifespan=lifespan, docs_url=None, redoc_url=None)
    app.openapi = cache(lambda: openapi.document(offered().values()))  # type: ignore[method-assign]
    app.add_middleware(Guard, hosts)
    app.add_middleware(Measured, registry, offered())
    app.router.add_route(wire.PREFIX + "{name}", Calls(gate, body_bytes).serve, ["POST"])
    app.router.add_route("/mcp", mcp, ["POST"])  # type: ignore[arg-type]

    @app.get(f"{wire.PREFIX}whoami")
    async def whoami(request: Request) -> Response:
        return Response(to_json((await gate.admit(request, "read")).token), media_type=JSON)

    @app.get("/healthz")
    async def is_alive() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/readyz")
    async def is_ready() -> dict[str, str]:
        await gate.in_thread(storage.has_tenant, tenant)
        return {"status": "ok"}

    @app.get("/metrics")
    async def metrics(request: Request) -> Response:
        if (await gate.admit(request, "read")).token.tenant != tenant:
            raise AccessDenied("Metrics cover every tenant, so they need a token of the one that the server runs as.")
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/")
    async def front_page() -> Response:
        return RedirectResponse("console/")

    app.mount("/console", StaticFiles(directory=_CONSOLE, html=True, check_dir=False))
    for kind in (YoriaiError, Refusal, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _explain)
    return app


async def _explain(request: Request, error: Exception) -> Response:
    match error:
        case Refusal():
            return error.response
        case StorageError():
            return failure(withheld(error))
        case YoriaiError():
            return failure(error)
        case HTTPException():
            kind = NotFound if error.status_code == 404 else InvalidInput
            message = f"{error.detail}. Operations are POST {wire.PREFIX}NAME: see /openapi.json."
            return failure(kind(message), error.status_code, dict(error.headers or {}))
        case ClientDisconnect():
            return failure(InvalidInput("The request broke off."))
        case _:
            return failure(YoriaiError("The server failed, and its log says why."), 500, {"Connection": "close"})
