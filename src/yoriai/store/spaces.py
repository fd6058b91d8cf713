"""Which embedder a tenant's vectors belong to, and the guard against mixing two."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache

import numpy as np
import orjson

from yoriai.index import passages
from yoriai.index.arrays import Array, unit
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Space, TenantState
from yoriai.model.errors import InvalidInput, ModelError, ModelMismatch
from yoriai.providers.embedders import (
    ENGLISH,
    MULTILINGUAL,
    Embedder,
    EmbedderLike,
    SentenceTransformerEmbedder,
    resolve,
)

SUPPLIED = "supplied vectors"

_AUTO_DIMENSIONS = 384
_FOREIGN_SHARE = 0.1
_PROBE_TEXT = "The council meets under the old tree to decide on the harvest."
PROBE_SIZE = 64
_SAME_MODEL = 0.97  # int8 and float32 runs of one model agree to about 0.99


@lru_cache(maxsize=32)
def _local(model: str) -> Embedder:
    return SentenceTransformerEmbedder(model)


class ModelChoice:
    """The `embedder` argument: "auto", None, or one model."""

    def __init__(self, embedder: EmbedderLike) -> None:
        self.automatic = isinstance(embedder, str) and embedder == "auto"
        self.fixed = None if self.automatic or embedder is None else resolve(embedder)
        self.embeds = embedder is not None
        self._probe: Array | None = None

    def for_space(self, space: Space) -> Embedder | None:
        """The embedder that made this space, or None if this choice is keywords only."""
        if self.fixed is None and not self.automatic:
            return None
        if self.automatic and space.probe is None and space.model != SUPPLIED:
            return _local(space.model)
        if self.fixed is not None and self.made(space):
            return self.fixed
        wanted = repr(self.fixed.name) if self.fixed else "the default model"
        raise ModelMismatch(
            f"This tenant's vectors come from {space.model!r}, and they cannot be compared with those of {wanted}. "
            "Open it with that embedder, or with embedder=None for keywords only. "
            "To change the model, run `yoriai reembed MODEL`, or call reembed() on a handle opened either way."
        )

    def made(self, space: Space) -> bool:
        assert self.fixed is not None
        if space.probe is None:
            return self.fixed.name_is_unique and space.model == self.fixed.name
        own = self._probed()
        return len(own) == space.dimensions and float(unit(own[:PROBE_SIZE]) @ unit(space.probe)) > _SAME_MODEL

    def new_space(self, number: int, *, foreign: bool = False, supplied: int | None = None) -> Space | None:
        """The space for a tenant's first vectors. `supplied` is the size of any that the caller gave."""
        if self.automatic:
            return Space(number, MULTILINGUAL if foreign else ENGLISH, _AUTO_DIMENSIONS, automatic=True)
        if self.fixed is None:
            return Space(number, SUPPLIED, supplied) if supplied else None
        probe = self._probed()
        start = None if self.fixed.name_is_unique else probe[:PROBE_SIZE].tolist()
        return Space(number, self.fixed.name, len(probe), probe=start)

    def _probed(self) -> Array:
        assert self.fixed is not None
        if self._probe is None:
            self._probe = self.fixed.vectors([_PROBE_TEXT])[0]
        return self._probe


def is_multilingual(texts: int, foreign_texts: int) -> bool:
    return foreign_texts > 0 and foreign_texts >= _FOREIGN_SHARE * texts


def has_outgrown_english(state: TenantState) -> bool:
    space = state.space
    return bool(
        space and space.automatic and space.model == ENGLISH and is_multilingual(state.texts, state.foreign_texts)
    )


def to_json(space: Space) -> str:
    return orjson.dumps(asdict(space)).decode()


def check_size(vector: Array, space: Space) -> None:
    if len(vector) != space.dimensions:
        raise InvalidInput(
            f"The vector has {len(vector)} dimensions, but this tenant's ({space.model}) have {space.dimensions}. "
            "To bring vectors from another model, open a new tenant with that embedder or with embedder=None."
        )


def embed_records(embedder: Embedder, space: Space, records: Sequence[Record]) -> list[bytes]:
    """Each memory's passages' vectors, as the ledger stores them."""
    texts = [_passage_texts(record) for record in records]
    matrix = embed_texts(embedder, space, [text for own in texts for text in own]).astype("<f4", copy=False)
    ends = np.cumsum([len(own) for own in texts]).tolist()
    return [matrix[start:end].tobytes() for start, end in zip([0, *ends], ends, strict=False)]


def embed_texts(embedder: Embedder, space: Space, texts: Sequence[str], *, query: bool = False) -> Array:
    matrix = embedder.vectors(texts, query=query)
    if matrix.shape[1] != space.dimensions:
        raise ModelError(f"The embedder {embedder.name!r} gave {matrix.shape[1]} dimensions, not {space.dimensions}.")
    return matrix


def _passage_texts(record: Record) -> list[str]:
    label = record.title or record.speaker
    return [f"{label}: {passage}" if label else passage for passage in passages.split(record.content)]
