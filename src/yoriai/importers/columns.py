"""What a spreadsheet's column holds. It is numbers, dates or flags only if all its cells are: 007 stays text."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from yoriai.importers import dates
from yoriai.model.errors import InvalidInput

_MOST_DIGITS = 15  # that a float keeps
_MAY_BE_A_DATE = re.compile(r"(?=.{6,40}\Z)(?!\d+\Z)(?=.*\d{4}).*[-/. 年].*")
_IS_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:|\Z)")
_LOOKS_NUMERIC = re.compile(r"[-+$€£¥]*(?!0\d)\d[\d.,\s]*[%€円]?")


class _Numbers:
    """One way to write numbers, and whether every cell so far fits it."""

    def __init__(self, point: str, groupers: str) -> None:
        self._plain = str.maketrans({**dict.fromkeys(groupers), point: "."})
        whole = rf"0|[1-9][0-9]*|([1-9][0-9]{{0,2}}(?:[{groupers}][0-9]{{3}})+)"
        self._pattern = re.compile(rf"-?(?:{whole})(?:[{point}]([0-9]+))?")
        self.matches = True
        self._grouped = self._padded = False
        self._places: set[int] = set()

    def see(self, cell: str) -> None:
        if self.matches and (number := self._pattern.fullmatch(cell)) and sum(map(str.isdigit, cell)) <= _MOST_DIGITS:
            fraction = number[2] or ""
            self._grouped |= bool(number[1])
            self._padded |= fraction[1:].endswith("0")
            self._places.add(len(fraction))
        else:
            self.matches = False

    @property
    def are_whole(self) -> bool:
        return self._places == {0}

    @property
    def fit(self) -> bool:
        """With no fraction to settle it, 101,102 may be a list. Beside 1.9, 1.10 is a version."""
        return self.matches and not (self._grouped and self.are_whole) and not (self._padded and len(self._places) > 1)

    def read(self, cell: str) -> float:
        return int(cell) if self.are_whole else float(cell.translate(self._plain))


class Column:
    def __init__(self, separator: str, date_order: str | None) -> None:
        self._separator, self._given_order = separator, date_order
        self._cells = self._numeric_cells = 0
        self._flags, self._ambiguous_dates = True, False
        self._with_point, self._with_comma = _Numbers(".", ", \xa0\u202f"), _Numbers(",", ". \xa0\u202f")
        self._orders = [date_order] if date_order else ["dmy", "mdy"]

    def see(self, cell: str) -> None:
        self._cells += 1
        self._numeric_cells += bool(_LOOKS_NUMERIC.fullmatch(cell))
        self._flags = self._flags and cell.lower() in ("true", "false")
        self._with_point.see(cell)
        self._with_comma.see(cell)
        if self._orders and not _IS_ISO.match(cell):
            self._orders = [order for order in self._orders if _MAY_BE_A_DATE.fullmatch(cell) and _is_date(cell, order)]
            self._ambiguous_dates |= len(self._orders) > 1 and not _is_date(cell, None)

    @property
    def date_order(self) -> str | None:
        """One date such as 13/02/2024 settles the whole column."""
        return self._orders[0] if len(self._orders) == 1 else self._given_order

    def reader(self) -> Callable[[str], Any]:
        if self._flags:
            return lambda cell: cell.lower() == "true"
        if numbers := self._numbers():
            return numbers.read
        return partial(_as_iso, order=self.date_order) if self._are_dates() else str

    def doubt(self) -> str | None:
        """Why a column that its author may want to filter by stays text."""
        if self._orders and not self._are_dates():
            return "its dates can be read in two ways. Give --date-order"
        if not (self._numbers() or self._orders) and 2 * self._numeric_cells > self._cells:
            return "not all its cells are plainly numbers, such as 1250.5"
        return None

    def _are_dates(self) -> bool:
        return bool(self._orders) and (len(self._orders) == 1 or not self._ambiguous_dates)

    def _numbers(self) -> _Numbers | None:
        point, comma = self._with_point, self._with_comma
        if self._separator == "," or (point.fit and (point.are_whole or not comma.matches)):
            return point if point.fit else None
        return comma if comma.fit and not point.matches else None


def _is_date(cell: str, order: str | None) -> bool:
    try:
        dates.to_iso(cell, order)
    except InvalidInput:
        return False
    return True


def _as_iso(cell: str, order: str | None) -> str:
    return cell if _IS_ISO.match(cell) else dates.to_iso(cell, order)
