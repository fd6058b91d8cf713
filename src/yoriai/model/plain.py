"""Results as JSON, the same on every interface."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import PurePath
from typing import Any

import orjson


def to_json(value: object, *, indent: bool = False) -> bytes:
    options = orjson.OPT_SERIALIZE_NUMPY | (orjson.OPT_INDENT_2 if indent else 0)
    return orjson.dumps(value, default=_simplify, option=options)


def to_plain(value: object) -> Any:
    return orjson.loads(to_json(value))


def _simplify(value: object) -> object:
    if isinstance(value, Iterator | set | frozenset):
        return list(value)
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, PurePath):
        return str(value)
    raise TypeError
