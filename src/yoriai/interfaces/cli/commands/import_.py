import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from yoriai.api.lifecycle.importing import reading_options
from yoriai.api.paths import existing_path
from yoriai.importers.items import Row
from yoriai.interfaces.cli.context import Target, json_option
from yoriai.interfaces.cli.terminal import progress_bar, show
from yoriai.model.errors import InvalidInput
from yoriai.model.transfer import ImportReport


@click.command("import")
@click.argument("path")
@click.option("--format", help="json, csv, markdown or text.  [default: by the file's name]")
@click.option("--encoding", default="utf-8", show_default=True)
@click.option("--date-order", help="dmy, mdy or ymd, for dates such as 01/02/2024.")
@click.option("--column", "columns", multiple=True, metavar="NAME=FIELD", help="Such as Comment=content.")
@click.option("--user", help="Take this user's rows only.")
@click.option("--tenant-per-user", is_flag=True, help="Put each user's rows in a tenant of that name.")
@click.option("--mix-users", is_flag=True, help="Put every user's rows in this tenant.")
@click.option("--from-tenant", help="The tenant to take from a backup, if it is not this one.")
@click.option("--update", is_flag=True, help="Revise a memory whose id comes with new text.")
@click.option("--skip-bad", is_flag=True, help="Import the good rows, and list the bad ones.")
@json_option
@click.pass_obj
def command(
    target: Target, /, path: str, columns: tuple[str, ...], tenant_per_user: bool, as_json: bool, **options: Any
) -> None:
    """Import a file or a folder, or - for standard input. Importing it again adds nothing.

    It reads yoriai's exports and backups, JSON and JSON Lines, CSV, Markdown, text, mem0's get_all()
    output, the MCP memory server's file, and ChatGPT's conversations.json.
    """
    options["columns"] = {name: field for name, _, field in (column.rpartition("=") for column in columns)}
    if tenant_per_user and (options["user"] or options["mix_users"]):
        raise InvalidInput("Give only one of --user, --tenant-per-user and --mix-users.")

    def run(tenant: str, **overrides: Any) -> ImportReport:
        with target.open(tenant=tenant) as memory, progress_bar("import") as progress:
            return memory.import_(source, **options | overrides, progress=progress)

    with _rereadable(path) as source:
        if tenant_per_user:
            show({user: run(user, user=user) for user in _users(source, options)}, as_json)
        else:
            show(run(target.tenant), as_json)


@contextmanager
def _rereadable(path: str) -> Iterator[Path]:
    """An import reads its file twice, and a pipe can be read only once."""
    if path != "-" and not (source := existing_path(path)).is_fifo():
        yield source
        return
    with tempfile.TemporaryDirectory() as folder, click.open_file(path, "rb") as pipe:
        with (source := Path(folder, "input.jsonl")).open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
        yield source


def _users(source: Path, options: dict[str, Any]) -> list[str]:
    from yoriai.importers import files

    reading = reading_options(*(options[name] for name in ("format", "encoding", "date_order", "columns")))
    users = {}
    for item in files.read(source, reading):
        if isinstance(item, Row):
            if item.user is None:
                raise InvalidInput(f"{item.place} names no user. Say which column does with --column NAME=user.")
            users[item.user] = True
    return list(users)
