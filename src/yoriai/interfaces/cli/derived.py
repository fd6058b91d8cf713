"""A command made from an operation's signature."""

from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click
import orjson

from yoriai.api.operations import Operation, Parameter
from yoriai.interfaces.cli import glossary
from yoriai.interfaces.cli.context import Target, json_option
from yoriai.interfaces.cli.terminal import progress_bar, show


class Json(click.ParamType[Any]):
    def __init__(self, *, or_text: bool = False) -> None:
        self.name = "text|json" if or_text else "json"
        self._or_text = or_text

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            parsed = orjson.loads(value)
        except orjson.JSONDecodeError as error:
            if self._or_text:
                return value
            self.fail(f"""it is not JSON ({error}). Write it like '{{"key": "value"}}'.""", param, ctx)
        # A version such as 1.10, or a long id, would not survive as a number.
        is_altered = isinstance(parsed, int | float) and orjson.dumps(parsed).decode() != value
        return value if self._or_text and is_altered else parsed


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.allow_extra_args = True
        if (extra := super().parse_args(ctx, args)) and not ctx.resilient_parsing:
            ctx.fail(f"Left over: {' '.join(extra)}. Put text with spaces in quotes, or name the option that takes it.")
        return extra


def command(name: str, operation: Operation) -> click.Command:
    @click.pass_obj
    def run(target: Target, /, as_json: bool, **arguments: Any) -> None:
        given = {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in arguments.items()
            if value not in (None, ())
        }
        # Changing the model must work on a store whose current model is not at hand.
        options = {"embedder": None} if "embedder" in given else {}
        with target.open(create=operation.access != "read" and not operation.destructive, **options) as memory:
            if operation.reports_progress:
                with progress_bar(name) as progress:
                    result = operation.on(memory)(**given, progress=progress)
            else:
                result = operation.on(memory)(**given)
            show(result, as_json)

    parameters = [
        _parameter(parameter, glossary.meaning(operation.name, parameter.name))
        for parameter in operation.parameters.values()
    ]
    return json_option(Command(name, callback=run, params=parameters, help=operation.description))


def _parameter(parameter: Parameter, meaning: str | None) -> click.Parameter:
    kind, repeats = _click_type(parameter.type)
    is_text = kind is click.STRING and not repeats
    if parameter.positional and (parameter.required or is_text):
        count = {"nargs": -1} if repeats else {}
        return click.Argument([parameter.name], type=kind, required=parameter.required, **count)  # type: ignore[arg-type]
    flag = f"--{parameter.name.rstrip('_').replace('_', '-')}"
    if kind is click.BOOL:
        flags = flag if parameter.default is False else f"{flag}/--no-{flag[2:]}"
        return click.Option([parameter.name, flags], is_flag=True, default=None, help=meaning)
    has_default = not parameter.required and parameter.default not in (None, ())
    note = f"[default: {parameter.default}]" if has_default else "May be repeated." if repeats else None
    help = " ".join(filter(None, (meaning, note)))
    return click.Option([parameter.name, flag], type=kind, multiple=repeats, required=parameter.required, help=help)


def _click_type(annotation: Any) -> tuple[click.ParamType[Any], bool]:
    """How to read a value, and whether there can be several."""
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    members = tuple(member for member in members if member is not NoneType)
    if any(get_origin(member) in (list, Sequence) and get_args(member) == (str,) for member in members):
        return click.STRING, True
    if get_origin(members[0]) is Literal:
        return click.Choice(get_args(members[0])), False
    if Any in members or (
        str in members and (bool in members or any(get_origin(member) is dict for member in members))
    ):
        return Json(or_text=True), False
    for python_type, kind in ((str, click.STRING), (float, click.FLOAT), (int, click.INT), (bool, click.BOOL)):
        if python_type in members:
            return kind, False
    return Json(), False
