"""Which memory comes before and after which, within a conversation or a document."""

from collections.abc import Sequence

import numpy as np

from yoriai.index.arrays import Array, Codes, Growing
from yoriai.index.traits import HAS_TIME

NOBODY = -1
DOCUMENT = "t"
"""Starts the name of a thread whose parts only share a title, and so have no order."""


class Threads:
    def __init__(self) -> None:
        self.names = Codes()
        self.codes = Growing(np.int32)
        """Each row's thread, or 0 if it stands alone."""
        self.before = Growing(np.int32)
        self.after = Growing(np.int32)
        self._last: dict[int, int] = {}

    def append(self, names: Sequence[str | None], times: Array, traits: Array, origins: Array) -> None:
        """Link new rows by the times that they were given, or else as first written. The arrays cover every row."""
        start, codes = len(self.codes), self.names.of(names)
        self.codes.extend(codes)
        for links in (self.before, self.after):
            links.extend(np.full(len(codes), NOBODY))
        before, after, last = self.before.values.data, self.after.values.data, self._last
        time_of, traits_of, origin_of = times.data, traits.data, origins.data
        disordered = set()
        for row, (code, name) in enumerate(zip(codes, names, strict=True), start):
            if name and name[0] != DOCUMENT:
                previous = last.get(code, NOBODY)
                if previous != NOBODY:
                    dated = traits_of[row] & traits_of[previous] & HAS_TIME and time_of[row] != time_of[previous]
                    if time_of[row] < time_of[previous] if dated else origin_of[row] < origin_of[previous]:
                        disordered.add(code)
                    before[row], after[previous] = previous, row
                last[code] = row
        for code in disordered:
            rows = (self.codes.values == code).nonzero()[0]
            rows = rows[np.lexsort((origins[rows], times[rows] * (traits[rows] & HAS_TIME).all()))]
            self.before.values[rows] = np.append(NOBODY, rows[:-1])
            self.after.values[rows] = np.append(rows[1:], NOBODY)
            last[code] = int(rows[-1])

    def drop(self, row: int) -> None:
        code, previous, following = (int(column.values[row]) for column in (self.codes, self.before, self.after))
        if previous != NOBODY:
            self.after.values[previous] = following
        if following != NOBODY:
            self.before.values[following] = previous
        elif code in self._last:
            self._last[code] = previous
        self.codes.values[row] = 0
        self.before.values[row] = self.after.values[row] = NOBODY
