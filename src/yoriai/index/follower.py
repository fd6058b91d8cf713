"""Keeps a catalog level with the ledger. This is how one process sees another's writes."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np

from yoriai.index.block import LAYOUT, Block
from yoriai.index.catalog import Catalog
from yoriai.index.vectors import quantise
from yoriai.ledger import feed, memories, snapshots, vectors
from yoriai.ledger.records import Record
from yoriai.ledger.snapshots import BLOCK
from yoriai.ledger.tenant import Ledger, TenantState, Transaction
from yoriai.model.errors import StorageError

_DROPPED_ROWS_KEPT = 1_024


class Follower:
    def __init__(self, tiers: Sequence[str] = memories.HOT_TIERS) -> None:
        self._tiers = tiers
        self._keeps_snapshots = tiers == memories.HOT_TIERS
        self._lock = threading.RLock()
        self._catalog: Catalog | None = None
        self._state = TenantState()

    @property
    def nbytes(self) -> int:
        catalog = self._catalog
        return catalog.nbytes if catalog else 0

    def lag(self, state: TenantState) -> int:
        """The changes that the next search will have to apply."""
        return state.seq - self._state.seq if self._catalog else 0

    @contextmanager
    def current(self, ledger: Ledger) -> Iterator[Catalog]:
        """The catalog, holding every write committed so far, for this thread alone."""
        with self._lock:
            state = ledger.state()
            # If catching up is interrupted, the half-updated catalog is not kept.
            catalog, self._catalog = self._catalog, None
            if catalog is None or self._must_restart(catalog, state):
                catalog, self._state = Catalog(state.space), TenantState()
            if state.seq > self._state.seq:
                self._catch_up(catalog, ledger, state)
            self._catalog, self._state = catalog, state
            yield catalog

    @contextmanager
    def at_least(self, ledger: Ledger, seen: TenantState) -> Iterator[Catalog]:
        """As `current`, for a caller that has just read the tenant's row: usually it need not be read again."""
        with self._lock:
            catalog, known = self._catalog, self._state
            if catalog is not None and (seen.seq, seen.epoch, seen.space_json) == (
                known.seq,
                known.epoch,
                known.space_json,
            ):
                yield catalog
            else:
                with self.current(ledger) as catalog:
                    yield catalog

    def unembedded(self, ledger: Ledger, seen: TenantState) -> int:
        """The number of memories that still wait for a vector."""
        with self.at_least(ledger, seen) as catalog:
            return catalog.unembedded

    def offer(self, state: TenantState, records: Sequence[Record], data: dict[int, bytes]) -> None:
        """Take rows that this process has just committed, which saves reading them back."""
        with self._lock:
            catalog = self._catalog
            if (
                catalog is not None
                and self._state.seq + len(records) == state.seq
                and not self._must_restart(catalog, state)
            ):
                self._catalog = None
                catalog.append(self._build(catalog, records, data))
                self._catalog, self._state = catalog, state

    def reset(self) -> None:
        with self._lock:
            self._catalog = None

    def save_snapshots(self, ledger: Ledger) -> None:
        """Save every full block that lacks a snapshot, so that the next process starts warm."""
        state = ledger.state()
        catalog = Catalog(state.space)
        for number in sorted(set(range(state.seq // BLOCK)) - snapshots.saved(ledger, _layout(state))):
            self._whole_block(catalog, ledger, state, number)

    def _must_restart(self, catalog: Catalog, state: TenantState) -> bool:
        if (state.epoch, state.space_json) != (self._state.epoch, self._state.space_json):
            return True
        return state.seq < self._state.seq or catalog.dropped > max(len(catalog) // 2, _DROPPED_ROWS_KEPT)

    def _catch_up(self, catalog: Catalog, ledger: Ledger, state: TenantState) -> None:
        position = self._state.seq
        # Events matter only to rows that were read before them.
        events_from = position or state.seq
        catalog.vectors.reserve(len(catalog.vectors) + min(state.seq - position, state.texts))
        while position < state.seq:
            end = min(state.seq, (position // BLOCK + 1) * BLOCK)
            if end - position == BLOCK and self._keeps_snapshots:
                as_of, block = self._whole_block(catalog, ledger, state, position // BLOCK)
                events_from = min(events_from, as_of)
            else:
                block = self._read(catalog, ledger, position, end)
            catalog.append(block)
            position = end
        if events := feed.events_between(ledger, events_from, state.seq):
            catalog.drop([target for kind, target in events if kind != "embedded"])
            self._attach_late_vectors(catalog, ledger, [target for kind, target in events if kind == "embedded"])

    def _whole_block(self, catalog: Catalog, ledger: Ledger, state: TenantState, number: int) -> tuple[int, Block]:
        saved = snapshots.load(ledger, number, _layout(state))
        if saved and (block := Block.from_bytes(saved[1])):
            return saved[0], block
        block = self._read(catalog, ledger, number * BLOCK, (number + 1) * BLOCK)
        data = block.to_bytes()

        def save(transaction: Transaction) -> None:
            if _layout(transaction.state()) == _layout(state):
                snapshots.save(transaction, number, _layout(state), state.seq, data)

        with suppress(StorageError):  # a full or read-only disk must not stop a search
            ledger.write(save)
        return state.seq, block

    def _read(self, catalog: Catalog, ledger: Ledger, after: int, until: int) -> Block:
        records = memories.current_between(ledger, after, until)
        data = vectors.between(ledger, catalog.space.number, after, until) if catalog.space and records else {}
        return self._build(catalog, records, data)

    def _build(self, catalog: Catalog, records: Sequence[Record], data: dict[int, bytes]) -> Block:
        return Block.build([record for record in records if record.tier in self._tiers], data, catalog.dimensions)

    def _attach_late_vectors(self, catalog: Catalog, ledger: Ledger, seqs: list[int]) -> None:
        rows = np.unique(catalog.rows_of(seqs))
        lacking = catalog.seqs.values[rows[catalog.vectors.counts.values[rows] == 0]].tolist()
        if lacking and catalog.space and (data := vectors.of(ledger, catalog.space.number, lacking)):
            counts = np.array([len(raw) // (4 * catalog.dimensions) for raw in data.values()])
            matrix = np.frombuffer(b"".join(data.values()), "<f4").reshape(-1, catalog.dimensions)
            catalog.vectors.attach(catalog.rows_of(list(data)), counts, *quantise(matrix))
            catalog.unembedded -= len(data)


def _layout(state: TenantState) -> str:
    return f"{LAYOUT}/{state.epoch}/{state.space.number if state.space else 0}"
