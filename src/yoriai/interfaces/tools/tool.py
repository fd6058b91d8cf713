"""A tool is a function that takes a Memory and gives text. Its signature is its schema."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import UnionType
from typing import Annotated, Any, get_args, get_origin

_JSON_TYPES: dict[Any, str] = {str: "string", int: "integer", bool: "boolean", dict: "object", list: "array"}


@dataclass(frozen=True)
class Tool:
    function: Callable[..., str]
    read_only: bool
    destructive: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @cached_property
    def schema(self) -> dict[str, Any]:
        """Plain JSON Schema with no titles, unions or references: those cost tokens, and some providers refuse them."""
        _, *parameters = inspect.signature(self.function).parameters.values()
        return {
            "type": "object",
            "properties": {parameter.name: _schema(parameter.annotation) for parameter in parameters},
            "required": [parameter.name for parameter in parameters if parameter.default is parameter.empty],
            "additionalProperties": False,
        }


def tool(*, read_only: bool = False, destructive: bool = False) -> Callable[[Callable[..., str]], Tool]:
    return lambda function: Tool(function, read_only, destructive)


def _schema(annotation: Any) -> dict[str, Any]:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return {**_schema(parts[0]), "description": parts[1]}
    if origin is UnionType:  # X | None
        return _schema(parts[0])
    return {"type": _JSON_TYPES[origin or annotation], **({"items": _schema(parts[0])} if origin is list else {})}
