"""Describing the tools to a model, and running the calls that it makes."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, Literal, get_args

import orjson

from yoriai.api.memory import Memory
from yoriai.interfaces.tools import replies
from yoriai.interfaces.tools.definitions import TOOLS
from yoriai.interfaces.tools.tool import Tool
from yoriai.model import checks, notices
from yoriai.model.errors import AccessDenied, InvalidInput, YoriaiError

Style = Literal["openai", "responses", "anthropic"]

_MESSAGE_TOKENS = 250


class Toolbox:
    """The tools, bound to one handle. A model therefore cannot choose its tenant or its agent."""

    def __init__(self, memory: Memory, *, read_only: bool = False) -> None:
        self._memory = memory
        self._read_only = read_only

    def definitions(self, style: Style = "openai") -> list[dict[str, Any]]:
        """The `tools` of a request to OpenAI's Chat Completions or Responses, or to Anthropic's Messages."""
        checks.choice(style, "style", get_args(Style))
        return [_definition(tool, style) for tool in available(self._read_only)]

    def call(self, name: str, arguments: Mapping[str, Any] | str) -> str:
        """Run a model's call, whose arguments may be JSON text. An error becomes a reply that it can act on."""
        try:
            return self.run(name, arguments)
        except YoriaiError as error:
            return explain(error)

    def run(self, name: str, arguments: Mapping[str, Any] | str) -> str:
        """As `call`, but errors are raised."""
        checks.known_keys([name], TOOLS, "tool")
        tool = TOOLS[name]
        if self._read_only and not tool.read_only:
            raise AccessDenied(f"This memory is read-only here, so {name} is not available.")
        with notices.collected() as warnings:
            reply = tool.function(self._memory, **_checked(tool, arguments))
        return "\n".join((reply, *(replies.line(f"Warning: {warning}", _MESSAGE_TOKENS) for warning in warnings)))


def available(read_only: bool) -> list[Tool]:
    return [tool for tool in TOOLS.values() if tool.read_only or not read_only]


def explain(error: YoriaiError) -> str:
    """A message may quote stored names, so it is made inert too."""
    return replies.line(f"Error: {error}", _MESSAGE_TOKENS)


def _checked(tool: Tool, arguments: Mapping[str, Any] | str) -> dict[str, Any]:
    try:
        parsed = orjson.loads(arguments or "{}") if isinstance(arguments, str) else arguments
    except orjson.JSONDecodeError as error:
        raise InvalidInput(f"The arguments are not JSON: {error}.") from None
    if not isinstance(parsed, Mapping):
        raise InvalidInput("The arguments must be a JSON object.")
    checks.known_keys(parsed, tool.schema["properties"], "argument")
    given = {name: value for name, value in parsed.items() if value is not None}  # models send null for "not given"
    for name in tool.schema["required"]:
        if name not in given:
            raise InvalidInput(f"{tool.name} needs the argument {name!r}.")
    return given


def _definition(tool: Tool, style: Style) -> dict[str, Any]:
    about, schema = {"name": tool.name, "description": tool.description}, deepcopy(tool.schema)
    match style:
        case "openai":
            return {"type": "function", "function": {**about, "parameters": schema}}
        case "responses":  # strict mode, its default, allows neither optional arguments nor free-form metadata
            return {"type": "function", **about, "parameters": schema, "strict": False}
        case "anthropic":
            return {**about, "input_schema": schema}
