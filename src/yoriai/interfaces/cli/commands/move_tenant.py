import click

from yoriai.interfaces.cli.context import Target, json_option
from yoriai.interfaces.cli.terminal import progress_bar, show


@click.command("move-tenant")
@click.argument("destination")
@json_option
@click.pass_obj
def command(target: Target, destination: str, as_json: bool) -> None:
    """Move the tenant to another store, and verify the copy.

    DESTINATION is a store's name when --db lists several, and a path or a URL when not. If the move
    is interrupted, run it again to finish it, or name the old store to call it off.
    """
    from yoriai.backends.sharding.relocation import move_tenant

    with progress_bar("move") as progress:
        moved = move_tenant(target.db, target.tenant, destination, progress=progress)
    show(moved, as_json)
