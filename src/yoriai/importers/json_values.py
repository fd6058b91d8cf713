"""The values in a JSON file with their lines, whether it has one a line, a list of them, or an indented one."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

import orjson

from yoriai.model.errors import InvalidInput

_WRAPPERS = ("results", "memories", "conversations", "entities", "relations")
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_COLON = re.compile(r"\s*:\s*")
_decode = json.JSONDecoder().raw_decode


def read(file: TextIO) -> Iterator[tuple[int, str | None, Any]]:
    """Each value's line, the key of the list that held it, and the value, or an InvalidInput in its place."""
    start = [line.strip() for line in islice((line for line in file if not line.isspace()), 2)]
    file.seek(0)
    whole_lines = any(line.startswith("{") and line.endswith("}") for line in start)
    if not whole_lines or start[0].startswith("[") or start[0].endswith(("[", "{")):
        yield from _Scanner(file.read(), 1).values()
        return
    for number, line in enumerate(file, 1):
        try:
            value = orjson.loads(line)
        except orjson.JSONDecodeError:
            value = None
        if isinstance(value, dict) and not _is_wrapper(value):
            yield number, None, value
        else:  # blank, broken, or two values that lost the newline between them
            yield from _Scanner(line.rstrip(), number).values()


def _is_wrapper(value: dict[str, Any]) -> bool:
    """Whether it only holds lists of records, as an API's reply does."""
    is_record = any(isinstance(value.get(key), str) for key in ("content", "text", "memory"))
    return not is_record and any(
        isinstance(items := value.get(key), list) and all(isinstance(item, dict) for item in items[:1])
        for key in _WRAPPERS
    )


class _Scanner:
    def __init__(self, text: str, line: int) -> None:
        self._text, self._at = text, 0
        self._first_line = self._line = line
        self._counted = 0

    def values(self) -> Iterator[tuple[int, str | None, Any]]:
        try:
            while next_character := self._skip():
                if next_character == "[":
                    yield from self._items(None)
                else:
                    yield from self._one(None)
        except json.JSONDecodeError as error:
            rest = " The rest of the file was not read." if "\n" in self._text else ""
            cause = f"It is not JSON: {error.msg} (column {error.colno}).{rest}"
            yield self._first_line + error.lineno - 1, None, InvalidInput(cause)
        except (RecursionError, ValueError):
            yield self._line_here(), None, InvalidInput("It is nested too deeply, or holds too long a number.")

    def _one(self, held_by: str | None) -> Iterator[tuple[int, str | None, Any]]:
        line, start, value = self._line_here(), self._at, self._value()
        if held_by is None and isinstance(value, dict) and _is_wrapper(value):
            self._at = start  # read again, to learn each item's line
            yield from self._unwrapped()
            yield line, "wrapper", {key: item for key, item in value.items() if key not in _WRAPPERS}
        else:
            yield line, held_by, value

    def _unwrapped(self) -> Iterator[tuple[int, str | None, Any]]:
        self._at += 1
        while self._skip() != "}":
            key = self._value()
            self._pass(_COLON)
            if key in _WRAPPERS and self._skip() == "[":
                yield from self._items(key)
            else:
                self._value()
        self._at += 1

    def _items(self, key: str | None) -> Iterator[tuple[int, str | None, Any]]:
        self._at += 1
        while self._skip() != "]":
            yield from self._one(key)
        self._at += 1

    def _value(self) -> Any:
        value, self._at = _decode(self._text, self._at)
        return value

    def _skip(self) -> str:
        """Move to the next value, and give its first character."""
        self._pass(_BETWEEN)
        return self._text[self._at : self._at + 1]

    def _pass(self, pattern: re.Pattern[str]) -> None:
        if match := pattern.match(self._text, self._at):
            self._at = match.end()

    def _line_here(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line
