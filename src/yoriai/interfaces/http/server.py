"""Running the application on a port."""

import socket
from typing import Any

from yoriai.interfaces.http.app import create_app
from yoriai.ledger import tokens
from yoriai.ledger.tenant import Transaction
from yoriai.model.access import Token
from yoriai.model.errors import InvalidInput
from yoriai.model.extras import needs_extra
from yoriai.store.storage import Storage

with needs_extra("server"):
    import uvicorn

# Longer than a load balancer's usual 60, so that it is the one to close an idle connection.
_KEEP_ALIVE_SECONDS = 75
_SHUTDOWN_SECONDS = 30


class Server(uvicorn.Server):
    """It listens from the moment it is made, so its address is known and connections wait for `run`."""

    def __init__(self, storage: Storage, host: str, port: int, **settings: Any) -> None:
        config = uvicorn.Config(
            create_app(storage, **settings),
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            lifespan="on",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        super().__init__(config)
        try:
            self._listener = socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=config.backlog
            )
        except OSError as error:
            raise InvalidInput(f"Cannot listen: {error.strerror}. Choose another --host or --port.") from None
        # Without this, a reply's body waits 40 ms behind its headers on asyncio's own event loop.
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"http://{f'[{reachable}]' if ':' in host else reachable}:{self._listener.getsockname()[1]}"

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        super().run(sockets or [self._listener])


def first_token(storage: Storage, tenant: str) -> Token | None:
    """An admin token, if the tenant has never had a token. Of servers that start together, one gets it."""

    def work(transaction: Transaction) -> Token | None:
        return None if tokens.managed_by(transaction) else tokens.create(transaction, "admin", None, "first start")

    return storage.ledger(tenant, None).write(work)
