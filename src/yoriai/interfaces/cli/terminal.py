"""Printing. Stored text is shown as text: never as markup, and never as control codes."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from yoriai.model.entry import Progress
from yoriai.model.plain import to_json

# Escape sequences can rewrite the screen, and direction overrides can disguise a line.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def warn(message: str) -> None:
    click.echo(printable(message), err=True)


def show(result: object, as_json: bool) -> None:
    if not as_json:
        from yoriai.interfaces.cli import views

        views.show(result)
    elif isinstance(result, Iterator):
        separator = b"["
        for item in result:
            click.echo(separator + to_json(item))
            separator = b","
        click.echo(b"[]" if separator == b"[" else b"]")
    else:
        click.echo(to_json(result))


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    columns = (label, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
