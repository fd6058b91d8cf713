"""CSV, as spreadsheets save it: any common separator, and a title or blank rows above the header."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, TextIO

from yoriai.importers import fields
from yoriai.importers.columns import Column
from yoriai.importers.items import Item, Notice, Options
from yoriai.model import limits
from yoriai.model.errors import InvalidInput
from yoriai.model.transfer import Problem

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30


def read(file: TextIO, name: str, options: Options) -> Iterator[Item]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.TEXT_CHARS))
    separator, header_line, header = _find_header(file, name, options)
    if repeated := [title for title, count in Counter(header).items() if title and count > 1]:
        raise InvalidInput(f"{name}, line {header_line}: two columns are named {repeated[0]!r:.80}. Rename one.")
    rows = partial(_rows_below, file, separator, header_line, header)
    role_of = fields.roles(header, options)
    titles = [title or f"column {number}" for number, title in enumerate(header, 1)]
    columns = [Column(separator, options.date_order) for _ in header]
    judged = [at for at, title in enumerate(header) if role_of.get(title) in (None, "time", "time?")]
    for _, cells in rows():
        for at in judged:
            if isinstance(cells, list) and at < len(cells) and cells[at]:
                columns[at].see(cells[at])
    readers: list[Callable[[str], Any]] = [str] * len(header)
    for at in judged:
        if header[at] in role_of:
            options = replace(options, date_order=columns[at].date_order)
        else:
            readers[at] = columns[at].reader()
            if doubt := columns[at].doubt():
                yield Notice(f"{name}: the column {titles[at]!r} is kept as text, because {doubt}.")
    blank = {title: "" for title, role in role_of.items() if role == "content"}

    for line, cells in rows():
        place = f"{name}, line {line}"
        if isinstance(cells, csv.Error):
            yield Problem(place, f"Its quotes do not pair up ({cells}). Write a quote inside quoted text twice.")
        elif any(cells[len(header) :]):
            yield Problem(place, f"It has more cells than the header. Put quotes around text with {separator!r} in it.")
        else:
            record = {title: read(cell) for title, read, cell in zip(titles, readers, cells, strict=False) if cell}
            try:
                yield fields.to_row(place, blank | record, options)
            except InvalidInput as error:
                yield Problem(place, str(error))


def _find_header(file: TextIO, name: str, options: Options) -> tuple[str, int, list[str]]:
    """The first row with a column for the text. A lone cell may be a title, so a wider row comes before it."""
    found = [
        (sum(map(bool, cells)) == 1, line, separator, cells)
        for separator in _SEPARATORS
        for line, cells in islice(_rows(file, separator), _HEADER_WITHIN)
        if isinstance(cells, list) and "content" in fields.roles(cells, options).values()
    ]
    if not found:
        raise InvalidInput(
            f"{name} has no header with a column named content or text. Add one, or give --column NAME=content."
        )
    _, line, separator, cells = min(found, key=lambda candidate: candidate[:2])
    return separator, line, cells


def _rows(file: TextIO, separator: str) -> Iterator[tuple[int, list[str] | csv.Error]]:
    """Each row that is not blank, with the line that it starts on."""
    file.seek(0)
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            yield line, error
        else:
            if any(cells):
                yield line, cells


def _rows_below(
    file: TextIO, separator: str, header_line: int, header: list[str]
) -> Iterator[tuple[int, list[str] | csv.Error]]:
    # Files that were joined repeat their header.
    return ((line, cells) for line, cells in _rows(file, separator) if line > header_line and cells != header)
