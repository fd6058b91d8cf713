"""The filter language. It is evaluated here and nowhere else, so every back end agrees."""

import operator
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from typing import Any

from yoriai.model import checks, clock, limits
from yoriai.model.entry import MemoryEntry
from yoriai.model.errors import InvalidInput

Filters = dict[str, Any]

BUILT_IN = ("agent", "speaker", "session", "time", "source", "confidence", "title")
ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}
_NEGATIONS = {"$ne": "$eq", "$nin": "$in"}
_OPERATORS = ("$eq", "$ne", *ORDERINGS, "$in", "$nin", "$contains", "$exists", "$not")

MISSING: Any = object()


def field_value(entry: MemoryEntry, key: str) -> Any:
    """A built-in field when it is set, or else the metadata at that path."""
    if key == "time":
        return entry.time or entry.created_at
    if key in BUILT_IN and (value := getattr(entry, key)) is not None:
        return value
    return metadata_value(entry.metadata, key)


def metadata_value(metadata: dict[str, Any], key: str) -> Any:
    value = _at_path(metadata, key)
    if value is MISSING and key.startswith("metadata."):
        return _at_path(metadata, key.removeprefix("metadata."))
    return value


def _at_path(node: Any, path: str) -> Any:
    if not isinstance(node, dict):
        return MISSING
    if path in node:
        return node[path]
    # A dot may separate two keys or be part of one.
    for key in sorted(node):
        if path.startswith(key + "."):
            value = _at_path(node[key], path[len(key) + 1 :])
            if value is not MISSING:
                return value
    return MISSING


def identity(value: Any) -> Hashable:
    """A key that is equal exactly when the values are: 1 equals 1.0, but not true or "1"."""
    if isinstance(value, bool):
        return ("bool", value)
    if isinstance(value, list):
        return ("list", *map(identity, value))
    if isinstance(value, dict):
        return frozenset((key, identity(item)) for key, item in value.items())
    return value  # type: ignore[no-any-return]


def ordinal(value: Any, zone: tzinfo) -> tuple[str, Any]:
    """The scale that a value can be ordered on, and its place there."""
    if isinstance(value, datetime):
        return "instant", clock.to_micros(value)
    if isinstance(value, str):
        if value[4:5] == "-" == value[7:8]:
            try:
                return ordinal(clock.parse_time(value, zone), zone)
            except InvalidInput:
                pass
        return "text", value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return "number", value
    return "none", None


@dataclass(frozen=True)
class Condition:
    """One test of one field. Equality is `$in` with one value."""

    key: str
    operator: str
    operand: Any
    zone: tzinfo

    @cached_property
    def wanted(self) -> frozenset[Hashable]:
        """The identities that `$in` accepts. Asking for null also finds a missing field."""
        found = frozenset(map(identity, self.operand))
        return found | {MISSING} if None in found else found

    @cached_property
    def bound(self) -> tuple[str, Any]:
        return ordinal(self.operand, self.zone)

    @property
    def fits_a_float(self) -> bool:
        """Whether an ordering gives the same results when the values are rounded to floats."""
        scale, bound = self.bound
        return scale != "text" and abs(bound) < 2**53

    def accepts(self, value: Any) -> bool:
        if self.operator == "$in":
            return identity(value) in self.wanted
        if self.operator == "$exists":
            return value is not MISSING
        if self.operator == "$contains":
            if isinstance(value, list):
                return identity(self.operand) in map(identity, value)
            return isinstance(value, str) and isinstance(self.operand, str) and self.operand in value
        scale, bound = self.bound
        if scale == "text" and isinstance(value, str):
            return bool(ORDERINGS[self.operator](value, bound))
        own_scale, place = ordinal(value, self.zone)
        return own_scale == scale and ORDERINGS[self.operator](place, bound)


@dataclass(frozen=True)
class Filter:
    """All, any or none of its parts."""

    mode: str
    parts: tuple["Filter | Condition", ...]

    def evaluate(self, test: Callable[[Condition], Any]) -> Any:
        """Combine the conditions' results, which may be booleans or NumPy masks."""
        result = self.mode == "all"
        for part in self.parts:
            passed = test(part) if isinstance(part, Condition) else part.evaluate(test)
            result = result & passed if self.mode == "all" else result | passed
        return result ^ True if self.mode == "none" else result

    def matches(self, entry: MemoryEntry) -> bool:
        return bool(self.evaluate(lambda test: test.accepts(field_value(entry, test.key))))

    def conditions(self) -> Iterator[Condition]:
        for part in self.parts:
            yield from (part,) if isinstance(part, Condition) else part.conditions()


def both(first: Filter | None, second: Filter | None) -> Filter | None:
    return Filter("all", (first, second)) if first and second else first or second


def parse(filters: object, zone: tzinfo) -> Filter | None:
    """Check a caller's filter. No filter, or an empty one, gives None."""
    if filters is None:
        return None
    checks.json_object(filters, "filters")
    source = checks.json_value(filters, "filters")
    if not source:
        return None
    parsed = _parse_object(source, zone)
    if sum(1 for _ in parsed.conditions()) > limits.FILTER_CONDITIONS:
        raise InvalidInput(f"A filter can have {limits.FILTER_CONDITIONS} conditions. Use $in for long lists.")
    return parsed


def _parse_object(source: object, zone: tzinfo) -> Filter:
    if not isinstance(source, Mapping) or not source:
        raise InvalidInput(f"Each part of a filter must be a non-empty dict, not {source!r:.80}.")
    parts = []
    for key, value in source.items():
        if key in ("$and", "$or"):
            if not isinstance(value, list) or not value:
                raise InvalidInput(f"{key} takes a non-empty list of filters.")
            branches = tuple(_parse_object(item, zone) for item in value)
            parts.append(Filter("all" if key == "$and" else "any", branches))
        elif key == "$not":
            parts.append(Filter("none", (_parse_object(value, zone),)))
        elif key.startswith("$"):
            checks.known_keys([key], ("$and", "$or", "$not"), "filter operator")
        else:
            parts.append(_parse_field(key, value, zone))
    return Filter("all", tuple(parts))


def _parse_field(key: str, test: Any, zone: tzinfo) -> Filter:
    if not isinstance(test, dict) or not test:
        return Filter("all", (_parse_operator(key, "$eq", test, zone),))
    if not any(name.startswith("$") for name in test):
        return Filter("all", tuple(_parse_field(f"{key}.{name}", item, zone) for name, item in test.items()))
    checks.known_keys(test, _OPERATORS, "filter operator")
    return Filter("all", tuple(_parse_operator(key, name, item, zone) for name, item in test.items()))


def _parse_operator(key: str, name: str, operand: Any, zone: tzinfo) -> Filter | Condition:
    if name == "$not":
        return Filter("none", (_parse_field(key, operand, zone),))
    if name in _NEGATIONS:
        return Filter("none", (_parse_operator(key, _NEGATIONS[name], operand, zone),))
    if name == "$exists":
        exists = Condition(key, name, True, zone)
        return exists if checks.flag(operand, name) else Filter("none", (exists,))
    if name == "$eq":
        name, operand = "$in", [operand]
    if name == "$in":
        if not isinstance(operand, list) or len(operand) > limits.FILTER_VALUES:
            raise InvalidInput(f"$in and $nin take a list of up to {limits.FILTER_VALUES:,} values.")
        if key == "time":
            operand = [clock.parse_time(item, zone) for item in operand]
    elif name in ORDERINGS:
        if key == "time":
            operand = clock.parse_time(operand, zone)
        elif ordinal(operand, zone)[0] == "none":
            raise InvalidInput(f"{name} on {key!r} takes a number, a date or text, not {operand!r:.80}.")
    return Condition(key, name, operand, zone)
