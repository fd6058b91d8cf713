import click

from yoriai.interfaces.cli.commands import serve
from yoriai.interfaces.cli.context import Target
from yoriai.model.errors import InvalidInput


@click.command("mcp")
@click.option("--read-only", is_flag=True, help="Offer only the tools that change nothing.")
@click.option("--http", is_flag=True, help="Run `yoriai serve`, which has Streamable HTTP at /mcp.")
@click.option("--port", type=click.IntRange(0, 65_535), help="The port for --http.")
@click.pass_context
def command(context: click.Context, read_only: bool, http: bool, port: int | None) -> None:
    """Serve the memory as MCP tools, on standard input and output."""
    target: Target = context.obj
    if http and read_only:
        raise InvalidInput("Over HTTP the token decides. Make a read-only one with `yoriai tokens create read`.")
    if http:
        context.invoke(serve.command, **({} if port is None else {"port": port}))
    elif port is not None:
        raise InvalidInput("--port needs --http.")
    else:
        from yoriai.interfaces.mcp import stdio

        stdio.serve(lambda: target.open(create=not read_only), read_only=read_only)
