"""A record with any names for its fields, as a memory. What is not one of our fields is kept as metadata."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import orjson

from yoriai.importers import dates
from yoriai.importers.items import Options, Row
from yoriai.model.errors import InvalidInput

# `status`, `version` and `kind` are absent on purpose: the store sets its own, so a file's are its metadata.
FIELDS = (
    *("content", "id", "title", "speaker", "session", "time", "agent", "private", "source", "confidence"),
    *("importance_score", "ttl", "tier", "sources", "embedding", "metadata"),
)
TEXT_FIELDS = ("content", "id", "title", "speaker", "session", "agent", "source", "user")
ROLES = (*FIELDS, "user")

_CONTENT_NAMES = ("text", "memory", "page_content", "document", "message", "body", "note", "notes", "本文", "内容")
_TIME_NAMES = ("timestamp", "datetime", "date", "created_at", "日時", "日付")
_USER_NAMES = ("user_id", "userid", "tenant", "tenant_id")
_SET_BY_THE_STORE = frozenset({"status", "version", "kind", "created_at", "expires_at", "outcome"})
_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def plain_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def roles(names: Iterable[str], options: Options) -> dict[str, str]:
    """The field that each name stands for. "time?" marks a name that may be when it happened."""
    return _roles(tuple(names), tuple(options.columns.items()))


@lru_cache(maxsize=256)
def _roles(names: tuple[str, ...], told: tuple[tuple[str, str], ...]) -> dict[str, str]:
    by_plain = {plain_name(name): name for name in names} | {name: name for name in names if name in FIELDS}
    given = {by_plain[plain_name(name)]: role for name, role in told if plain_name(name) in by_plain}
    found = {name: role for name, role in given.items() if role != "metadata"}

    def claim(role: str, candidates: Iterable[str]) -> None:
        free = (by_plain[name] for name in candidates if name in by_plain and by_plain[name] not in given)
        if role.rstrip("?") not in found.values() and (name := next(free, None)):
            found[name] = role

    for field in FIELDS:
        claim(field, [field])
    claim("content", _CONTENT_NAMES)
    claim("time?", _TIME_NAMES)
    claim("user", _USER_NAMES)
    return found


def to_row(place: str, record: Mapping[str, Any], options: Options) -> Row:
    if record.keys() >= _SET_BY_THE_STORE | {"importance_score"}:  # printed by `yoriai entries --json`
        happened = {"time": record.get("time") or record["created_at"]}
        record = {name: value for name, value in record.items() if name not in _SET_BY_THE_STORE} | happened
    role_of = roles(record, options)
    if "content" not in role_of.values():
        raise InvalidInput(f"None of its fields ({', '.join(record):.200}) is the text. Give --column NAME=content.")
    entry: dict[str, Any] = {}
    extra: dict[str, Any] = {}
    for name, value in record.items():
        role = role_of.get(name)
        if role in (None, "user", "time?"):
            extra[name] = value
        if role is None or value is None or (value == "" and role != "content"):
            continue
        if role != "time?":
            entry[role] = _converted(role, name, value, options)
        elif time := _time_if_it_is_one(value, options):
            entry["time"] = time
            extra[name] = time if isinstance(value, str) else value
    if extra:
        own = entry.get("metadata", {})
        # A field that has the name of a metadata key must not replace it.
        kept = {f"_{key}" if own.get(key, item) != item else key: item for key, item in extra.items()}
        entry["metadata"] = kept | own
    user = entry.pop("user", None)
    return Row(place, entry, None if user is None else str(user))


def _time_if_it_is_one(value: object, options: Options) -> str | None:
    try:
        return dates.to_iso(value, options.date_order)
    except dates.AmbiguousDate:
        raise
    except InvalidInput:
        return None


def _converted(role: str, name: str, value: Any, options: Options) -> Any:
    """Spreadsheets hold only text, and JSON often has numbers for ids."""
    if role == "time":
        return dates.to_iso(value, options.date_order)
    if role in TEXT_FIELDS:
        return str(value) if type(value) is int else value
    if isinstance(value, str):
        with suppress(ValueError, KeyError):  # the check of the whole entry says what is wrong with it
            if role == "private":
                value = _WORDS[value.strip().lower()]
            elif role in ("confidence", "importance_score"):
                number = unicodedata.normalize("NFKC", value).strip().replace(",", ".")
                value = float(number[:-1]) / 100 if number.endswith("%") else float(number)
            elif role in ("metadata", "sources", "embedding"):
                value = orjson.loads(value)
    if role == "metadata" and not isinstance(value, dict):
        raise InvalidInput(f"{name} must be a JSON object. To keep it as it is, give --column {name}=metadata.")
    return bool(value) if role == "private" and value in (0, 1) else value
