"""The plain view of any result, and the means to register a better one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import singledispatch
from typing import Any

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from yoriai.interfaces.cli.terminal import printable
from yoriai.model.plain import to_json


@singledispatch
def view(result: object) -> RenderableType:
    """Register a function here to change how one result of its type looks."""
    if result is None:
        return Text("Not set.", "dim")
    if isinstance(result, list):
        return view_list(result[0], result) if result else Text("Nothing found.", "dim")
    if not (is_dataclass(result) or isinstance(result, Mapping)):
        return cell(result)
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim")
    grid.add_column(overflow="fold")
    for name, value in _parts(result).items():
        if value not in (None, [], {}):
            nested = is_dataclass(value) or (isinstance(value, list) and is_dataclass(value[0]))
            grid.add_row(cell(name), view(value) if nested else cell(value))
    return grid


@singledispatch
def view_list(first: object, items: Sequence[Any]) -> RenderableType:
    """Register a function here to change how a list of its type looks."""
    if not (is_dataclass(first) or isinstance(first, Mapping)):
        return Text("\n").join(map(cell, items))
    rows = [_parts(item) for item in items]
    return table(list(rows[0]), ([row.get(name) for name in rows[0]] for row in rows))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Columns with nothing in them are left out. Ids and times are never wrapped, so they can be copied."""
    values = list(rows)
    cells = [[cell(value) for value in row] for row in values]
    used = [number for number in range(len(headings)) if any(row[number] for row in cells)]
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number in used:
        is_whole = headings[number] == "id" or isinstance(values[0][number], datetime)
        result.add_column(cell(headings[number]), overflow="fold", no_wrap=is_whole)
    for row in cells:
        result.add_row(*(row[number] for number in used))
    return result


def cell(value: object, style: str = "") -> Text:
    match value:
        case Text():
            return value
        case None | [] | {} if not value:
            text = ""
        case str():
            text = value
        case datetime():
            text = value.isoformat(" ", "minutes").replace("+00:00", "Z")
        case bool():
            text = "yes" if value else "no"
        case float():
            text = f"{value:.3g}" if abs(value) < 1_000 else f"{value:.0f}"
        case _:
            text = to_json(value).decode()
    return Text(printable(text), style)


def _parts(result: Any) -> Mapping[str, Any]:
    if isinstance(result, Mapping):
        return result
    return {field.name: getattr(result, field.name) for field in fields(result) if field.repr}
