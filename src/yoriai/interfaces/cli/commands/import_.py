from typing import TextIO

import click

from yoriai.importers import json_lines
from yoriai.interfaces.cli.context import Target, json_option
from yoriai.interfaces.cli.terminal import progress_bar, show


@click.command("import")
@click.argument("file", type=click.File(encoding="utf-8-sig"))
@json_option
@click.pass_obj
def command(target: Target, file: TextIO, as_json: bool) -> None:
    """Store the memories in a JSON Lines file."""
    with target.open() as memory, progress_bar("import") as progress:
        report = memory.add_many(json_lines.read(file), progress=progress)
    show(report, as_json)
