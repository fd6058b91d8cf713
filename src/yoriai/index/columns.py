"""Filters as masks over an index's rows, so that they narrow a search before its top is cut."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import orjson

from yoriai.index.arrays import Array, Growing
from yoriai.model.filters import ORDERINGS, Condition, identity, metadata_value, ordinal

_REMEMBERED = 64
_BYTES_A_VALUE = 150


class Column:
    """One field, as a code a row. A condition is tested once for each distinct value."""

    def __init__(self, key: str) -> None:
        self._key = key
        self.codes = Growing(np.int32)
        self._values: list[Any] = []
        self._code_of: dict[Hashable, int] = {}
        self._derived: dict[Hashable, Growing] = {}

    @property
    def nbytes(self) -> int:
        return self.codes.values.nbytes + _BYTES_A_VALUE * len(self._values)

    def extend(self, stored: Sequence[tuple[Any, str] | None]) -> None:
        """Take each row's built-in field and metadata, or None for a row that has gone."""
        code_of_stored = {own: self._code(own) for own in dict.fromkeys(stored)}
        self.codes.extend(list(map(code_of_stored.__getitem__, stored)))

    def _code(self, stored: tuple[Any, str] | None) -> int:
        built_in, metadata = stored or (None, "{}")
        value = metadata_value(orjson.loads(metadata), self._key) if built_in is None else built_in
        code = self._code_of.setdefault(identity(value), len(self._values))
        if code == len(self._values):
            self._values.append(value)
        return code

    def mask(self, condition: Condition) -> Array:
        if condition.operator == "$in":
            wanted = [self._code_of[key] for key in condition.wanted if key in self._code_of]
            if len(wanted) == 1:
                return self.codes.values == wanted[0]  # type: ignore[no-any-return]
            passes = np.zeros(len(self._values), bool)
            passes[wanted] = True
        elif condition.operator in ORDERINGS and condition.fits_a_float:
            passes = ORDERINGS[condition.operator](self._places(condition), condition.bound[1])
        else:
            key = (condition.operator, identity(condition.operand))
            passes = self._for_each_value(key, bool, condition.accepts)
        return passes.take(self.codes.values)

    def _places(self, condition: Condition) -> Array:
        """Each value's place on the condition's scale. NaN, which fails every comparison, if it has none."""
        scale = condition.bound[0]

        def place(value: Any) -> float:
            own_scale, position = ordinal(value, condition.zone)
            return float(position) if own_scale == scale else np.nan

        return self._for_each_value((scale, condition.zone), np.float64, place)

    def _for_each_value(self, key: Hashable, dtype: type, compute: Any) -> Array:
        results = self._derived.pop(key, None) or Growing(dtype)
        results.extend([compute(value) for value in self._values[len(results) :]])
        self._derived[key] = results
        if len(self._derived) > _REMEMBERED:
            del self._derived[next(iter(self._derived))]
        return results.values


def time_mask(times: Array, condition: Condition) -> Array:
    """Nearly every row has its own time, so it is compared directly."""
    if condition.operator in ORDERINGS:
        return ORDERINGS[condition.operator](times, int(condition.bound[1]))  # type: ignore[no-any-return]
    if condition.operator == "$in":
        return np.isin(times, [int(ordinal(moment, condition.zone)[1]) for moment in condition.operand])
    return np.full(len(times), condition.operator == "$exists")
