"""A run of memories in indexed form: the unit that indexes append, and that snapshots store."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import chain, count
from typing import Any, Self

import numpy as np
import orjson
import safetensors.numpy

from yoriai.index import tokens, traits
from yoriai.index.arrays import Array
from yoriai.index.keywords import COUNT_BITS
from yoriai.index.threads import DOCUMENT
from yoriai.index.vectors import quantise
from yoriai.ledger.records import Record
from yoriai.model.clock import DAY

LAYOUT = 2
"""Raise this when a block's content or the tokenizer changes. Saved blocks are then rebuilt."""

NEVER = np.iinfo(np.int64).max

ROW = np.dtype(
    [(name, "<i8") for name in ("seq", "origin", "time", "expires_at")]
    + [(name, "<i4") for name in ("length", "vectors", "subject_length", "traits")]
    + [("importance", "<f4")]
)


@dataclass(slots=True)
class Block:
    rows: Array
    threads: list[str | None]
    speakers: list[str | None]
    readers: list[str | None]
    """The one agent that may see the row, if it is restricted."""
    kinds: list[str]
    vocabulary: list[str]
    ends: Array
    """Where each term's postings end."""
    postings: Array
    codes: Array
    scales: Array

    @classmethod
    def build(cls, records: Sequence[Record], vectors: Mapping[int, bytes], dimensions: int) -> Self:
        data = [vectors.get(record.seq, b"") for record in records]
        rows, terms = [], []
        for record, raw in zip(records, data, strict=True):
            own = tokens.terms(f"{record.title} {record.content}" if record.title else record.content)
            subject = _subject_terms(record)
            features = traits.of(record.content, own)
            if record.speaker is not None:
                features |= traits.SPOKEN
            if record.time is not None:
                features |= traits.HAS_TIME
            sizes = len(own), len(raw) // (4 * dimensions), len(subject)
            rows.append(
                (
                    record.seq,
                    record.origin,
                    record.happened_at,
                    record.expires_at or NEVER,
                    *sizes,
                    features,
                    record.importance,
                )
            )
            own += subject
            terms.append(own)
        return cls(
            np.array(rows, ROW),
            [_thread(record) for record in records],
            [record.speaker for record in records],
            [record.owner if record.status == "active" else record.agent or "" for record in records],
            [record.kind for record in records],
            *_invert(terms),
            *quantise(np.frombuffer(b"".join(data), "<f4").reshape(-1, dimensions)),
        )

    def to_bytes(self) -> bytes:
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        lists = orjson.dumps({name: part for name, part in parts.items() if isinstance(part, list)})
        arrays = {name: part for name, part in parts.items() if not isinstance(part, list)}
        return safetensors.numpy.save(
            {**arrays, "rows": self.rows.view(np.uint8), "lists": np.frombuffer(lists, np.uint8)}
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self | None:
        """None if the data is damaged: the block is then built again from the ledger."""
        try:
            arrays: dict[str, Any] = safetensors.numpy.load(data)
            return cls(rows=arrays.pop("rows").view(ROW), **orjson.loads(arrays.pop("lists").tobytes()), **arrays)
        except (safetensors.SafetensorError, ValueError, KeyError, TypeError):
            return None


def _subject_terms(record: Record) -> list[str]:
    name = (record.title or record.speaker is None) and traits.subject(record.title, record.content)
    return [traits.SUBJECT + term for term in tokens.key_terms(name)] if name else []


def _thread(record: Record) -> str | None:
    """The conversation or document whose other parts give this memory its context."""
    if record.session is not None:
        return f"s{record.session}"
    if record.speaker is not None:
        return f"d{record.happened_at // DAY}"
    return record.title and DOCUMENT + record.title


def _invert(terms: list[list[str]]) -> tuple[list[str], Array, Array]:
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    term_numbers = np.fromiter(map(numbers.__getitem__, chain.from_iterable(terms)), np.int64)
    rows = np.repeat(np.arange(len(terms)), [len(own) for own in terms])
    pairs, counts = np.unique(term_numbers << 32 | rows, return_counts=True)
    postings = (pairs << COUNT_BITS | np.minimum(counts, (1 << COUNT_BITS) - 1)).astype("<u4")
    return list(numbers), np.bincount(pairs >> 32).cumsum(), postings
