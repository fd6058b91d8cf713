"""Prometheus metrics. Labels name operations, and never a tenant or an agent."""

import time
from collections.abc import Collection

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from yoriai.api.remote import wire

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Measured:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry, operations: Collection[str]) -> None:
        self._app = app
        self._labels = {"/mcp": "mcp"} | {wire.PREFIX + name: name for name in operations}
        self._requests = Counter("yoriai_requests", "Requests answered.", ("operation", "status"), registry=registry)
        self._seconds = Histogram(
            "yoriai_request_seconds", "Time to answer a request.", ("operation",), registry=registry, buckets=_SECONDS
        )
        self._active = Gauge("yoriai_active_requests", "Requests in progress.", registry=registry)
        ProcessCollector(registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        operation, status, start = self._labels.get(scope["path"], "other"), 500, time.perf_counter()

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        self._active.inc()
        try:
            await self._app(scope, receive, send_noting_status)
        finally:
            self._active.dec()
            self._requests.labels(operation, status).inc()
            self._seconds.labels(operation).observe(time.perf_counter() - start)
