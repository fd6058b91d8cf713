import signal
import sys
from contextlib import suppress

import click

from yoriai.api.opening import is_server
from yoriai.interfaces.cli.context import Target
from yoriai.model import limits
from yoriai.model.errors import InvalidInput, NotFound


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65_535), default=8420, show_default=True, help="0 takes a free one.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="A name that clients use for this server.")
@click.option(
    "--rate",
    type=click.FloatRange(0, min_open=True),
    default=limits.REQUESTS_A_SECOND,
    show_default=True,
    help="Requests a second for each token.",
)
@click.option(
    "--max-body", type=click.IntRange(1), default=limits.REQUEST_BYTES, show_default=True, help="Bytes in a request."
)
@click.pass_obj
def command(target: Target, host: str, port: int, allow_host: tuple[str, ...], rate: float, max_body: int) -> None:
    """Serve the HTTP API, MCP and the console."""
    from yoriai.interfaces.http.server import Server, first_token

    if is_server(target.db):
        raise InvalidInput("--db names a server. To serve a store, give its file or its database's URL.")
    with target.open() as memory:
        storage, tenant = memory.storage, memory.tenant
        if tenant != "default" and not storage.has_tenant(tenant):
            raise NotFound(f"There is no tenant {tenant!r}. Run `yoriai tenants create NAME --retention PERIOD` first.")
        server = Server(storage, host, port, tenant=tenant, hosts=[host, *allow_host], rate=rate, body_bytes=max_body)
        token = first_token(storage, tenant)
        click.echo(f"Serving the API, the console and /mcp on {server.url}")
        if token:
            click.echo(f"Sign in: {server.url}/console/#token={token.secret}")
            click.echo("That admin token is shown this once. `yoriai tokens create ROLE` makes others.")
        else:
            click.echo("To sign in, use your token, or make one with `yoriai tokens create ROLE`.")
        # Uvicorn finishes its requests, then passes the signal on. Exiting by it would leave the store open.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        with suppress(KeyboardInterrupt):
            server.run()
