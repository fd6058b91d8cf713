"""What a caller says is true, checked and ready to record."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from typing import Any, NamedTuple

import orjson

from yoriai.graph import names
from yoriai.model import checks, limits, validity
from yoriai.model.errors import InvalidInput
from yoriai.model.validity import Bound, Moment

FIELDS = (
    *("subject", "predicate", "object", "single", "literal", "valid_from", "valid_until", "sources", "confidence"),
    *("context", "private", "sensitive"),
)


class Claim(NamedTuple):
    subject: str
    predicate: str
    object: str | None
    """The name or id of an entity, or None when the object is only a value."""
    value: str
    """The object as JSON."""
    single: bool
    first: Bound | None
    """None when no start was given."""
    last: Bound
    sources: list[str]
    confidence: float
    context: str
    private: bool
    sensitive: bool


def claim(
    zone: tzinfo,
    subject: str,
    predicate: str,
    object: Any,
    *,
    single: bool = False,
    literal: bool = False,
    valid_from: Moment | None = None,
    valid_until: Moment | None = None,
    sources: Sequence[str] = (),
    confidence: float = 1.0,
    context: str | None = None,
    private: bool = False,
    sensitive: bool = False,
) -> Claim:
    first = None if valid_from is None else validity.start_bound(valid_from, zone)
    last = validity.end_bound(valid_until, zone)
    if first:
        validity.between(first, last)
    return Claim(
        entity_name(subject, "subject"),
        checks.name(predicate, "predicate"),
        *checked_object(object, literal),
        checks.flag(single, "single"),
        first,
        last,
        checks.names(sources, "sources", limits.SOURCES) if sources != () else [],
        checks.fraction(confidence, "confidence"),
        checks.optional_name(context, "context") or "",
        checks.flag(private, "private"),
        checks.flag(sensitive, "sensitive"),
    )


def from_mapping(row: object, zone: tzinfo) -> Claim:
    if isinstance(row, InvalidInput):  # a file's reader could not make it out
        raise row
    if not isinstance(row, dict | Mapping):
        raise InvalidInput(f"A fact must be a dict, not {type(row).__name__}.")
    given = {key: value for key, value in row.items() if value is not None}
    checks.known_keys(given, FIELDS, "field")
    for required in FIELDS[:3]:
        if required not in given:
            raise InvalidInput(f"{required} is missing.")
    return claim(zone, **given)


def entity_name(value: object, what: str) -> str:
    name = checks.name(value, what).strip()
    if not name.isascii() and not names.key(name):
        raise InvalidInput(f"{what} has no visible characters.")
    return name


def checked_object(value: object, literal: bool) -> tuple[str | None, str]:
    """Text names an entity, unless it is `literal` or too long for a name. Anything else is a value."""
    if value is None:
        raise InvalidInput("object is missing. To say that a fact no longer holds, end it.")
    encoded = canonical(checks.json_text(value, "object"))
    if checks.flag(literal, "literal") or not isinstance(value, str) or len(value) > limits.NAME_CHARS:
        return None, encoded
    return entity_name(value, "object"), encoded


def canonical(json: str) -> str:
    """Equal values must be equal as text, whatever the order of their keys."""
    return orjson.dumps(orjson.loads(json), option=orjson.OPT_SORT_KEYS).decode() if json[0] in "[{" else json
