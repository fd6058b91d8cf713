"""Checks on single arguments. Each returns the value in the form that the store keeps."""

import math
from collections.abc import Collection, Iterable, Mapping
from datetime import date
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

import orjson

from yoriai.model import limits
from yoriai.model.errors import InvalidInput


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
    return value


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
        raise InvalidInput(f"{name} must be true or false, not {value!r:.80}.")
    return value


def fraction(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, float | Real) or not 0 <= float(value) <= 1:
        raise InvalidInput(f"{name} must be a number from 0 to 1, not {value!r:.80}.")
    return float(value)


def whole(value: object, name: str, least: int = 1, most: int = 2**62) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        bounds = f"from {least:,} to {most:,}" if most < 2**62 else f"of at least {least:,}"
        raise InvalidInput(f"{name} must be a whole number {bounds}, not {value!r:.80}.")
    return int(value)


def choice(value: object, name: str, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise InvalidInput(f"{name} must be one of {', '.join(allowed)}; not {value!r:.80}.")
    return value


def known_keys(given: Iterable[object], known: Collection[str], what: str) -> None:
    for key in given:
        if key not in known:
            close = get_close_matches(str(key)[:80], known, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Use {', '.join(known) or 'none'}."
            raise InvalidInput(f"Unknown {what} {key!r:.80}. {hint}")


def json_value(value: object, name: str, depth: int = 0) -> Any:
    """A copy made only of JSON's types. Dates become ISO text."""
    if value is None or isinstance(value, str | bool):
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
    if depth >= limits.NESTING:
        raise InvalidInput(f"{name} is nested deeper than {limits.NESTING} levels.")
    if isinstance(value, list | tuple):
        return [json_value(item, name, depth + 1) for item in value]
    if isinstance(value, dict | Mapping):
        if not all(isinstance(key, str) for key in value):
            raise InvalidInput(f"Every key in {name} must be text.")
        return {key: json_value(item, name, depth + 1) for key, item in value.items()}
    raise InvalidInput(f"{name} holds a {type(value).__name__}. Use text, numbers, lists and dicts.")


def json_text(value: object, name: str) -> str:
    try:
        encoded = orjson.dumps(json_value(value, name))
    except orjson.JSONEncodeError as error:
        raise InvalidInput(f"{name} cannot be stored: {error}.") from None
    if len(encoded) > limits.METADATA_BYTES:
        raise InvalidInput(f"{name} takes {len(encoded):,} bytes, and the limit is {limits.METADATA_BYTES:,}.")
    return encoded.decode()


def json_object(value: object, name: str) -> str:
    if not isinstance(value, dict | Mapping):
        raise InvalidInput(f"{name} must be a dict, not {type(value).__name__}.")
    return json_text(value, name) if value else "{}"
