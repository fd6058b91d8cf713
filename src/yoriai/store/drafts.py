"""A caller's entry, checked and turned into a row that is ready to store."""

import os
import struct
import time
from collections.abc import Mapping
from dataclasses import fields
from datetime import tzinfo
from typing import Any, NamedTuple

import numpy as np
import orjson

from yoriai.index.arrays import Array
from yoriai.ledger.records import Record
from yoriai.model import checks, clock, limits
from yoriai.model.entry import TIERS, MemoryEntry
from yoriai.model.errors import InvalidInput
from yoriai.store import repeats

FIELDS = {field.name: field for field in fields(MemoryEntry)}

# A recalled hit can be stored again as it came.
_HIT_FIELDS = frozenset({"score", "why", "passage", "past", "branch"})


class Draft(NamedTuple):
    record: Record
    """Its place in the feed and its times are set when it is stored."""
    embedding: Array | None = None
    has_own_id: bool = False
    digest: int | None = None
    """Set when an exact repeat should return the stored memory."""
    vectors_from: int | None = None
    """The seq of a stored row whose vectors fit this text too, so that no model need run."""


def draft(entry: MemoryEntry | Mapping[str, Any], agent: str | None, zone: tzinfo, kind: str = "memory") -> Draft:
    if not isinstance(entry, MemoryEntry):
        entry = _from_mapping(entry)
    author = checks.optional_name(entry.agent, "agent") or agent
    if checks.flag(entry.private, "private") and author is None:
        raise InvalidInput("A private memory needs an owner. Open the store with agent=... first.")
    moment = None if entry.time is None else clock.parse_time(entry.time, zone)
    offset = moment and moment.utcoffset()
    sources = checks.names(entry.sources, "sources", limits.SOURCES) if entry.sources != [] else None
    record = Record(
        seq=0,
        id=new_id() if entry.id is None else checks.name(entry.id, "id"),
        version=1,
        origin=0,
        change="added",
        changed_at=0,
        content=checks.text(entry.content, "content"),
        title=None if entry.title is None else checks.text(entry.title, "title", limits.TITLE_CHARS),
        metadata=checks.json_object(entry.metadata, "metadata"),
        speaker=checks.optional_name(entry.speaker, "speaker"),
        session=checks.optional_name(entry.session, "session"),
        time=None if moment is None else clock.to_micros(moment),
        utc_offset=int(offset.total_seconds()) if offset else None,
        agent=author,
        owner=author if entry.private else None,
        source=None if entry.source is None else checks.text(entry.source, "source", limits.TITLE_CHARS),
        confidence=checks.fraction(entry.confidence, "confidence"),
        importance=checks.fraction(entry.importance_score, "importance_score"),
        ttl=None if entry.ttl is None else clock.parse_duration(entry.ttl, "ttl"),
        expires_at=None,
        tier=checks.choice(entry.tier, "tier", TIERS),
        status="active",
        kind=kind,
        sources=orjson.dumps(sources).decode() if sources else None,
        digest=None,
        created_at=0,
    )
    vector = None if entry.embedding is None else checked_vector(entry.embedding)
    return Draft(record, vector, entry.id is not None, repeats.digest(record) if entry.id is None else None)


def new_id() -> str:
    """Ids start with the time, so that new ones fall on the same page of the ledger's index."""
    return f"{int(time.time()):08x}{os.urandom(7).hex()}"


def checked_vector(value: object, name: str = "embedding") -> Array:
    try:
        vector = _as_floats(value)
        usable = vector.ndim == 1 and len(vector) <= limits.DIMENSIONS and 0 < np.vdot(vector, vector) < np.inf
    except (TypeError, ValueError, OverflowError, struct.error):
        usable = False
    if not usable:
        raise InvalidInput(
            f"{name} must be a flat list of up to {limits.DIMENSIONS:,} numbers, not all zero, with no NaN or infinity."
        )
    return vector


def _as_floats(value: object) -> Array:
    if isinstance(value, list):  # twice as fast as NumPy's own conversion
        return np.frombuffer(struct.pack(f"<{len(value)}f", *value), "<f4").copy()
    with np.errstate(over="ignore"):
        return np.asarray(value, "<f4")


def _from_mapping(row: object) -> MemoryEntry:
    if not isinstance(row, dict | Mapping):
        raise InvalidInput(f"A memory must be a MemoryEntry or a dict, not {type(row).__name__}.")
    given = {key: value for key, value in row.items() if value is not None and key not in _HIT_FIELDS}
    checks.known_keys(given, FIELDS, "field")
    if "content" not in given:
        raise InvalidInput("content is missing.")
    return MemoryEntry(**given)
