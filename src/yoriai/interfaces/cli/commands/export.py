import click
import orjson

from yoriai.interfaces.cli.context import Target, json_option
from yoriai.interfaces.cli.terminal import progress_bar, show
from yoriai.model.errors import InvalidInput


@click.command("export")
@click.argument("path", default="-")
@click.option("--folder", type=click.Choice(["json", "yaml"]), help="Write a file for each session and entity.")
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
@json_option
@click.pass_obj
def command(target: Target, path: str, folder: str | None, overwrite: bool, as_json: bool) -> None:
    """Write all that the tenant has as JSON Lines, to a file or to standard output.

    `yoriai import` reads it into any back end. With --agent, other agents' private rows are left out.
    """
    if folder and path == "-":
        raise InvalidInput("--folder needs a path, as in `yoriai export memories --folder yaml`.")
    with target.open(create=False, embedder=None) as memory, progress_bar("export") as progress:
        if path != "-":
            show(memory.export(path, folder=folder, overwrite=overwrite, progress=progress), as_json)
            return
        with click.open_file("-", "wb") as output:
            output.writelines(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in memory.export_rows())
