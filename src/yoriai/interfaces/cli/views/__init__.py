"""How results look in a terminal. Each module registers views for one feature's types."""

from collections.abc import Iterator
from importlib import import_module
from itertools import islice
from pkgutil import iter_modules

from rich.console import Console

from yoriai.interfaces.cli.views.base import view

_ROWS_A_TABLE = 500


def show(result: object) -> None:
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 160)
    if isinstance(result, Iterator):
        console.print(view(list(islice(result, _ROWS_A_TABLE))))
        while page := list(islice(result, _ROWS_A_TABLE)):
            console.print(view(page))
    else:
        console.print(view(result), crop=False)
