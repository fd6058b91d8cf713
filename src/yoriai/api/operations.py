"""The table of operations, read from `Memory`'s own methods. Interfaces are derived from it."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from yoriai.model import checks
from yoriai.model.errors import InvalidInput

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
Access = Literal["read", "write", "admin", "operator"]
"""The least role that a token needs. "operator" is for what reaches beyond one tenant."""


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Any
    default: Any
    positional: bool

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty


@dataclass(frozen=True)
class Operation:
    name: str
    """Its path from a Memory, such as "search" or "facts.set"."""
    function: Callable[..., Any]
    access: Access
    destructive: bool
    local: bool
    """It names a file or a model on this machine, so it is never offered over a network."""

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @cached_property
    def returns(self) -> Any:
        return get_type_hints(self.function)["return"]

    @cached_property
    def reports_progress(self) -> bool:
        return "progress" in inspect.signature(self.function).parameters

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """The arguments that can be written down as JSON."""
        types = get_type_hints(self.function)
        return {
            name: Parameter(name, types[name], parameter.default, parameter.kind is not parameter.KEYWORD_ONLY)
            for name, parameter in inspect.signature(self.function).parameters.items()
            if name not in ("self", "progress") and not _is_function(types[name])
        }

    @cached_property
    def streams_result(self) -> bool:
        return get_origin(self.returns) is Iterator

    @cached_property
    def streamed_parameter(self) -> str | None:
        """The argument that takes any number of rows, if there is one."""
        return next((name for name, given in self.parameters.items() if get_origin(given.type) is Iterable), None)

    def on(self, memory: object) -> Callable[..., Any]:
        return reduce(getattr, self.name.split("."), memory)  # type: ignore[return-value]

    def call(self, memory: object, arguments: Mapping[str, Any]) -> Any:
        checks.known_keys(arguments, self.parameters, "argument")
        for parameter in self.parameters.values():
            if parameter.required and parameter.name not in arguments:
                raise InvalidInput(f"{self.name} needs the argument {parameter.name!r}.")
        return self.on(memory)(**arguments)


def operation(access: Access, *, destructive: bool = False, local: bool = False) -> Callable[[F], F]:
    """Mark a method as public on every interface."""

    def mark(function: F) -> F:
        function.__dict__["operation"] = (access, destructive, local)
        return function

    return mark


class namespace(cached_property[T]):
    """A property, such as `mem.facts`, whose return type's operations join the table."""


@cache
def operations_of(owner: type) -> dict[str, Operation]:
    return {found.name: found for found in _collect(owner, "")}


def _collect(owner: type, prefix: str) -> Iterator[Operation]:
    for name, member in inspect.getmembers_static(owner):
        if isinstance(member, namespace):
            yield from _collect(get_type_hints(member.func)["return"], f"{prefix}{name}.")
        elif inspect.isfunction(member) and "operation" in member.__dict__:
            yield Operation(prefix + name, member, *member.__dict__["operation"])


def _is_function(annotation: Any) -> bool:
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    return all(member is NoneType or get_origin(member) is Callable for member in members)
