"""How arguments, results and errors cross a network. Results go out as `to_json` writes them."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import fields, is_dataclass
from datetime import date, datetime, timedelta
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
import orjson

from yoriai.model import checks
from yoriai.model.errors import InvalidInput, YoriaiError

PREFIX = "/v1/"
JSON_LINES = "application/x-ndjson"
WARNING_HEADER = "Yoriai-Warning"

Reviver = Callable[[Any], Any]


def encode(arguments: object) -> bytes:
    """A call's arguments, or one row of a stream, as JSON. Refuses what JSON would alter, such as NaN."""
    try:
        if isinstance(arguments, Mapping):
            return orjson.dumps({name: _sendable(value, name) for name, value in arguments.items()})
        return orjson.dumps(_sendable(arguments, "A row"))
    except orjson.JSONEncodeError as error:
        raise InvalidInput(f"The arguments cannot be sent: {error}.") from None


def _sendable(value: Any, name: str) -> Any:
    if isinstance(value, str):
        return value
    if is_dataclass(value):
        return {field.name: _sendable(getattr(value, field.name), field.name) for field in fields(value)}
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, list | tuple | Set) and any(map(is_dataclass, value)):
        return [_sendable(item, name) for item in value]
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return checks.json_value(list(value) if isinstance(value, Set) else value, name)


@cache
def reviver(annotation: Any) -> Reviver | None:
    """What turns parsed JSON back into a value of this type. None if JSON's own value will do."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return _union_reviver([part for part in parts if part is not NoneType])
    if annotation in (datetime, date):
        return annotation.fromisoformat  # type: ignore[no-any-return]
    if annotation is timedelta:
        return lambda seconds: timedelta(seconds=seconds)
    if isinstance(annotation, type) and is_dataclass(annotation):
        return _dataclass_reviver(annotation)
    if origin is tuple and Ellipsis not in parts:
        return lambda items: tuple(map(revive, parts, items))
    if origin in (tuple, set, frozenset) or (origin in (list, Sequence, Iterator) and reviver(parts[0])):
        collect = origin if origin in (tuple, set, frozenset) else list
        return lambda items: collect(revive(parts[0], item) for item in items)
    if origin in (dict, Mapping) and reviver(parts[1]):
        return lambda items: {key: revive(parts[1], item) for key, item in items.items()}
    return None


def revive(annotation: Any, value: Any) -> Any:
    convert = reviver(annotation)
    return value if convert is None or value is None else convert(value)


def _union_reviver(members: list[Any]) -> Reviver | None:
    if len(members) == 1 or datetime in members:  # what the store returns for a `When` is a datetime
        return reviver(datetime if datetime in members else members[0])
    shapes = {frozenset(field.name for field in fields(member)): member for member in members if is_dataclass(member)}
    if not shapes:
        return None
    return lambda value: revive(shapes.get(frozenset(value), Any), value) if isinstance(value, dict) else value


def _dataclass_reviver(kind: type) -> Reviver:
    @cache
    def plan() -> tuple[set[str], list[tuple[str, Reviver]]]:
        """Made on first use, as a class may contain itself."""
        names, types = {field.name for field in fields(kind) if field.init}, get_type_hints(kind)
        return names, [(name, convert) for name in names if (convert := reviver(types[name]))]

    def build(values: dict[str, Any]) -> object:
        names, conversions = plan()
        if values.keys() != names:  # a newer server may send more
            values = {name: value for name, value in values.items() if name in names}
        for name, convert in conversions:
            if values.get(name) is not None:
                values[name] = convert(values[name])
        return kind(**values)

    return build


def describe_error(error: YoriaiError) -> dict[str, Any]:
    details = {name: value for name, value in vars(error).items() if not name.startswith("_")}
    return {"error": {**details, "type": type(error).__name__, "message": str(error)}}


def revive_error(description: dict[str, Any]) -> YoriaiError:
    details = dict(description["error"])
    kind = {kind.__name__: kind for kind in _family(YoriaiError)}.get(details.pop("type"), YoriaiError)
    error = kind.__new__(kind)  # subclasses' constructors differ
    error.args = (details.pop("message"),)
    types = get_type_hints(kind.__init__)
    vars(error).update({name: revive(types.get(name, Any), value) for name, value in details.items()})
    return error


def _family(kind: type[YoriaiError]) -> Iterator[type[YoriaiError]]:
    yield kind
    for child in kind.__subclasses__():
        yield from _family(child)


def lines(chunks: Iterable[bytes], most_bytes: float = math.inf) -> Iterator[bytes]:
    """The lines that are not blank. Only a line feed ends one: JSON text may hold other line breaks."""
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        for line in whole:
            if _within(line, most_bytes).strip():
                yield line
        _within(rest, most_bytes)
    if rest.strip():
        yield rest


def _within(line: bytes, most_bytes: float) -> bytes:
    if len(line) > most_bytes:
        raise InvalidInput(f"A line is over the limit of {most_bytes:,} bytes.")
    return line
