"""CSV, as spreadsheets save it: any common separator, and a title or blank rows above the header."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, TextIO

from yoriai.importers import fields
from yoriai.importers.items import Item, Options
from yoriai.model import limits
from yoriai.model.errors import InvalidInput
from yoriai.model.transfer import Problem

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.(\d{1,14}))?", re.ASCII)


def read(file: TextIO, name: str, options: Options) -> Iterator[Item]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.TEXT_CHARS))
    separator, header_line, header = _find_header(file, name, options)
    if repeated := [title for title, count in Counter(header).items() if title and count > 1]:
        raise InvalidInput(f"{name}, line {header_line}: two columns are named {repeated[0]!r:.80}. Rename one.")
    rows = partial(_rows_below, file, separator, header_line, header)
    role_of = fields.roles(header, options)
    titles = [title or f"column {number}" for number, title in enumerate(header, 1)]
    columns = [_Column(decimal_comma=separator == ";") for _ in header]
    for _, cells in rows():
        for column, cell in zip(columns, cells if isinstance(cells, list) else (), strict=False):
            column.see(cell)
    readers = [str if title in role_of else column.reader() for title, column in zip(header, columns, strict=True)]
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


class _Column:
    """Holds numbers or flags only if all its cells do, and reading them loses nothing: 007 and 1.10 stay text."""

    def __init__(self, decimal_comma: bool) -> None:
        self._decimal_comma = decimal_comma
        self._flags = self._numbers = True
        self._padded = False
        self._places: set[int] = set()

    def see(self, cell: str) -> None:
        if cell:
            self._flags = self._flags and cell.lower() in ("true", "false")
            if self._numbers and (number := _NUMBER.fullmatch(self._with_point(cell))) and len(cell) <= 16:
                self._places.add(len(number[1] or ""))
                self._padded |= (number[1] or "")[1:].endswith("0")
            else:
                self._numbers = False

    def reader(self) -> Callable[[str], Any]:
        if self._flags:
            return lambda cell: cell.lower() == "true"
        if not self._numbers or (self._padded and len(self._places) > 1):
            return str
        return int if self._places == {0} else lambda cell: float(self._with_point(cell))

    def _with_point(self, cell: str) -> str:
        return cell.replace(",", ".") if self._decimal_comma else cell
