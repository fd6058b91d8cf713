"""Drafts on their way to the ledger with their vectors. Models run first, so that no transaction waits for one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from yoriai.index.language import is_foreign
from yoriai.ledger import mutations, vectors
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Space, TenantState, Transaction
from yoriai.model import notices
from yoriai.model.entry import MemoryEntry
from yoriai.model.errors import Conflict, ModelError, YoriaiError
from yoriai.store import embedding, spaces
from yoriai.store.drafts import Draft
from yoriai.store.workspace import Workspace


class Written(NamedTuple):
    record: Record
    outcome: str

    def entry(self) -> MemoryEntry:
        entry = self.record.entry()
        entry.outcome = self.outcome
        return entry


@dataclass
class Batch:
    """Drafts with their vectors, ready for a transaction."""

    drafts: Sequence[Draft]
    space: Space | None = None
    data: dict[int, bytes] = field(default_factory=dict)
    """Vectors by the draft's position."""
    foreign: int = 0
    failure: ModelError | None = None

    def fits(self, state: TenantState) -> bool:
        """Whether its vectors are still of the tenant's model. A tenant's first vectors decide that."""
        return self.space is not None and self.space == (state.space or (None if state.next_space else self.space))

    def check_supplied(self, draft: Draft, fits: bool) -> None:
        if draft.embedding is None:
            return
        if not fits or self.space is None:
            raise self.failure or Conflict("This tenant's model is changing. Send the vector again when that is done.")
        spaces.check_size(draft.embedding, self.space)


@dataclass
class Stored:
    """What one transaction did. If it met a bad draft, it stored the ones before it."""

    state: TenantState
    results: list[Written] = field(default_factory=list)
    refusal: YoriaiError | None = None
    records: list[Record] = field(default_factory=list)
    data: dict[int, bytes] = field(default_factory=dict)
    """Vectors by seq."""

    def only_entry(self) -> MemoryEntry:
        if self.refusal:
            raise self.refusal
        return self.results[0].entry()


def embedded(
    workspace: Workspace, some: Sequence[Draft], needed: Sequence[int], state: TenantState | None = None
) -> Batch:
    """Find vectors for the drafts at the `needed` positions. If the model fails, they go without."""
    state = state or workspace.ledger.state()
    supplied = {position: draft.embedding for position, draft in enumerate(some) if draft.embedding is not None}
    batch = Batch(some, state.space, {position: vector.tobytes() for position, vector in supplied.items()})
    if state.space and (lenders := {position: seq for position in needed if (seq := some[position].vectors_from)}):
        lent = vectors.of(workspace.ledger, state.space.number, list(lenders.values()))
        batch.data |= {position: lent[seq] for position, seq in lenders.items() if seq in lent}
    batch.foreign = sum(is_foreign(some[position].record.content) for position in needed)
    needed = [position for position in needed if position not in batch.data]
    try:
        if batch.space is None and state.next_space is None:
            foreign = spaces.is_multilingual(state.texts + len(some), state.foreign_texts + batch.foreign)
            size = next(map(len, supplied.values()), None)
            batch.space = workspace.model.new_space(1, foreign=foreign, supplied=size)
        if needed and batch.space and (embedder := workspace.model.for_space(batch.space)):
            records = [some[position].record for position in needed]
            data, batch.failure = embedding.embed_what_works(embedder, batch.space, records)
            batch.data |= {position: raw for position, raw in zip(needed, data, strict=True) if raw}
    except ModelError as error:
        batch.failure = error
    return batch


def insert(transaction: Transaction, batch: Batch, stored: Stored) -> Stored:
    mutations.insert(transaction, stored.records)
    state = transaction.state()
    space_json = state.space_json
    if stored.data and batch.space:
        vectors.save(transaction, batch.space.number, stored.data)
        space_json = space_json or spaces.to_json(batch.space)
    transaction.update_state(
        space_json=space_json,
        texts=state.texts + len(stored.records),
        foreign_texts=state.foreign_texts + min(batch.foreign, len(stored.records)),
    )
    stored.state = transaction.state()
    return stored


def finish(workspace: Workspace, batch: Batch, stored: Stored) -> int:
    """Index what was committed. Warns of any memories left without a vector, and returns their number."""
    if not stored.records:
        return 0
    workspace.cache.hot.offer(stored.state, stored.records, stored.data)
    unembedded = len(stored.records) - len(stored.data)
    if unembedded and batch.space != stored.state.space:  # the model changed under this write
        workspace.embed_late(unembedded)
    workspace.wrote(len(stored.records), stored.state)
    if not (batch.failure and unembedded):
        return 0
    message = (
        f"{batch.failure} Stored {unembedded} without a vector: found by keyword now, and by meaning once it works."
    )
    notices.warn(message, stacklevel=5)
    return unembedded
