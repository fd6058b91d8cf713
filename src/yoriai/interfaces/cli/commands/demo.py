from contextlib import ExitStack
from pathlib import Path

import click

from yoriai.interfaces.cli.context import Target
from yoriai.model.errors import InvalidInput


@click.command("demo")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the store in this new file, to explore it.")
@click.pass_obj
def command(target: Target, keep: Path | None) -> None:
    """Watch three agents share a temporary store."""
    from tempfile import TemporaryDirectory

    from yoriai.interfaces.cli.demo import story, team

    if keep and keep.exists():
        raise InvalidInput(f"{keep} already exists. Give --keep the name of a new file.")
    with ExitStack() as cleanup:
        store = keep or Path(cleanup.enter_context(TemporaryDirectory(prefix="yoriai-demo-")), "team.db")
        agents = [cleanup.enter_context(team.Agent(name, store, target.embedder)) for name in story.NOTES]
        story.tell(*agents, downloads=target.embedder == "auto")
    if keep:
        click.echo(f"\nExplore it in the console: yoriai --db {keep} serve")
    else:
        click.echo("\nThe store is gone. To explore it in the console, run: yoriai demo --keep demo.db")
