"""Checks on single arguments. Each returns the value in the form that the store keeps."""

import math
import reprlib
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from datetime import date
from difflib import get_close_matches
from itertools import takewhile
from numbers import Integral, Real
from typing import Any

import orjson

from yoriai.model import limits
from yoriai.model.errors import InvalidInput

_FEW = 256


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxstring, self.maxother = 2, 80, 80

    def repr_int(self, x: int, level: int) -> str:
        return repr(x) if x.bit_length() < 256 else "a huge number"


shown = _Brief().repr
"""A refused value as its error shows it, at a small cost however large it is."""


def text(value: object, name: str, most: int = limits.TEXT_CHARS) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{name} must be text, not {type(value).__name__}.")
    if not value or value.isspace():
        raise InvalidInput(f"{name} is empty.")
    if len(value) > most:
        raise InvalidInput(f"{name} has {len(value):,} characters, and the limit is {most:,}.")
    if "\0" in value:
        raise InvalidInput(f"{name} contains a NUL character. Remove it.")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise InvalidInput(
                f"{name} has a lone surrogate at position {error.start}, which is not valid "
                "Unicode. Check how the text was decoded."
            ) from None
        _refuse_piled_marks(value, name)
    return value


def _refuse_piled_marks(value: str, name: str) -> None:
    """Unicode normalisation sorts each run of combining marks in quadratic time: one text could stall every search."""
    most = limits.COMBINING_MARKS
    for at in range(most, 0 if value.isascii() else len(value), most):  # a longer run must cover one of these
        if _is_mark(value[at]):
            sides = reversed(value[at - most : at]), value[at : at + most + 1]
            if sum(1 for side in sides for _ in takewhile(_is_mark, side)) > most:
                raise InvalidInput(f"{name} has too many combining marks in a row near {at:,}: the limit is {most}.")


def _is_mark(character: str) -> bool:
    return bool(unicodedata.combining(unicodedata.normalize("NFKD", character)[0]))


def name(value: object, what: str) -> str:
    """A short identifier, kept exactly as given."""
    return text(value, what, limits.NAME_CHARS)


def optional_name(value: object, what: str) -> str | None:
    return None if value is None else name(value, what)


def texts(value: object, what: str, most: int, most_chars: int = limits.TEXT_CHARS) -> list[str]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Collection):
        raise InvalidInput(f"{what} must be a list of texts, not {type(value).__name__}.")
    if len(value) > most:
        raise InvalidInput(f"{what} has {len(value):,} items, and the limit is {most:,}.")
    return [text(item, f"An item of {what}", most_chars) for item in value]


def names(value: object, what: str, most: int) -> list[str]:
    """Identifiers, without repeats."""
    return list(dict.fromkeys(texts(value, what, most, limits.NAME_CHARS)))


def flag(value: object, name: str) -> bool:
    if not isinstance(value, bool):
        raise InvalidInput(f"{name} must be true or false, not {shown(value)}.")
    return value


def fraction(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, float | Real) or value < 0 or not value <= 1:
        raise InvalidInput(f"{name} must be a number from 0 to 1, not {shown(value)}.")
    return float(value)


def whole(value: object, name: str, least: int = 1, most: int = 2**62) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        bounds = f"from {least:,} to {most:,}" if most < 2**62 else f"of at least {least:,}"
        raise InvalidInput(f"{name} must be a whole number {bounds}, not {shown(value)}.")
    return int(value)


def choice(value: object, name: str, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise InvalidInput(f"{name} must be one of {', '.join(allowed)}; not {shown(value)}.")
    return value


def known_keys(given: Iterable[object], known: Collection[str], what: str) -> None:
    for key in given:
        if key not in known:
            close = get_close_matches(str(key)[:80], known, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Use {', '.join(known) or 'none'}."
            raise InvalidInput(f"Unknown {what} {shown(key)}. {hint}")


def json_value(value: object, name: str, most: int = limits.REQUEST_BYTES) -> Any:
    """A copy made only of JSON's types, with dates as ISO text. It gives up once that must take over `most` bytes."""
    if type(value) is dict and _is_small_and_flat(value):
        return value.copy()
    room = most

    def spend(size: int) -> None:
        nonlocal room
        room -= size
        if room < 0:
            raise InvalidInput(f"{name} takes too many bytes: the limit is {most:,}.")

    def copied(value: object, depth: int) -> Any:
        if isinstance(value, str):
            spend(len(value))
            _refuse_piled_marks(value, name)
            return value
        if not isinstance(value, list | tuple | dict | Mapping):
            return _json_scalar(value, name)
        if depth >= limits.NESTING:
            raise InvalidInput(f"{name} is nested deeper than {limits.NESTING} levels.")
        spend(2 * len(value))
        if isinstance(value, list | tuple):
            return [copied(item, depth + 1) for item in value]
        if not all(isinstance(key, str) for key in value):
            raise InvalidInput(f"Every key in {name} must be text.")
        return {copied(key, depth): copied(item, depth + 1) for key, item in value.items()}

    return copied(value, 0)


def _is_small_and_flat(fields: dict[Any, Any]) -> bool:
    """Most metadata is, and needs no closer look."""
    if len(fields) > _FEW:
        return False
    for key, item in fields.items():
        kind = type(item)
        if type(key) is not str or len(key) > _FEW:
            return False
        if not (len(item) <= _FEW if kind is str else kind in (int, float, bool) and -1e18 < item < 1e18):
            return False
    return True


def _json_scalar(value: object, name: str) -> Any:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | Integral):
        if not -(2**63) <= int(value) < 2**63:
            raise InvalidInput(f"{name} holds an integer over 64 bits. Store it as text.")
        return int(value)
    if isinstance(value, float | Real):
        if not math.isfinite(value):
            raise InvalidInput(f"{name} holds {value}, which JSON cannot represent.")
        return float(value)
    if isinstance(value, date):
        return value.isoformat()
    raise InvalidInput(f"{name} holds a {type(value).__name__}. Use text, numbers, lists and dicts.")


def json_text(value: object, name: str) -> str:
    try:
        encoded = orjson.dumps(json_value(value, name, limits.METADATA_BYTES))
    except orjson.JSONEncodeError as error:
        raise InvalidInput(f"{name} cannot be stored: {error}.") from None
    if len(encoded) > limits.METADATA_BYTES:
        raise InvalidInput(f"{name} takes {len(encoded):,} bytes, and the limit is {limits.METADATA_BYTES:,}.")
    return encoded.decode()


def json_object(value: object, name: str) -> str:
    if not isinstance(value, dict | Mapping):
        raise InvalidInput(f"{name} must be a dict, not {type(value).__name__}.")
    return json_text(value, name) if value else "{}"
