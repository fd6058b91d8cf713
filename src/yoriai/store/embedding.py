"""Giving vectors to memories that are already stored: late ones, and a change of model."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from yoriai.ledger import feed, memories, snapshots, vectors
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Ledger, Space, Transaction
from yoriai.model.entry import Progress
from yoriai.model.errors import Conflict, ModelError, YoriaiError
from yoriai.providers.embedders import Embedder
from yoriai.store import spaces
from yoriai.store.spaces import ModelChoice

log = logging.getLogger("yoriai")

_BATCH = 256
_FAILURES_IN_A_ROW = 3
_RETRY_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Reembedded:
    model: str
    embedded: int
    outcome: str
    """"changed", or "unchanged" if the tenant already used this model."""


class _Stopped(Exception):
    """The handle is closing. What was saved is kept, and the next run goes on from there."""


def embed_what_works(
    embedder: Embedder, space: Space, records: Sequence[Record]
) -> tuple[list[bytes | None], ModelError | None]:
    """Vectors for as many as possible, so that one bad text does not cost its batch theirs."""
    try:
        return list(spaces.embed_records(embedder, space, records)), None
    except ModelError as error:
        failure = error
    results: list[bytes | None] = [None] * len(records)
    failures = 0
    for position, record in enumerate(records if len(records) > 1 else ()):
        try:
            results[position], failures = spaces.embed_records(embedder, space, [record])[0], 0
        except ModelError:
            failures += 1
            if failures == _FAILURES_IN_A_ROW:  # the model is down
                break
    return results, failure if None in results else None


def fill(ledger: Ledger, embedder: Embedder, space: Space, report: Callable[[int], None]) -> int:
    """Embed every memory that lacks a vector in `space`. Any failure is raised once the rest are done."""
    done, after, failure = 0, 0, None
    while records := vectors.lacking(ledger, space.number, after, _BATCH):
        data, error = embed_what_works(embedder, space, records)
        if error and not any(data):
            raise error
        failure = failure or error
        ready = {record.seq: raw for record, raw in zip(records, data, strict=True) if raw}
        done += ledger.write(partial(_save, space=space, data=ready))
        after = records[-1].seq
        report(done)
    if failure:
        raise failure
    return done


def _save(transaction: Transaction, space: Space, data: dict[int, bytes]) -> int:
    state = transaction.state()
    if space not in (state.space, state.next_space):
        raise Conflict("Another process changed this tenant's model meanwhile. Run it again.")
    # Rows may have been erased, revised or embedded while the model ran.
    current = {record.seq for record in memories.current_between(transaction, min(data) - 1, max(data))}
    seqs = sorted(data.keys() & current - vectors.of(transaction, space.number, list(data)).keys())
    vectors.save(transaction, space.number, {seq: data[seq] for seq in seqs})
    if space == state.space:
        feed.announce(transaction, "embedded", seqs)
        snapshots.discard(transaction, seqs)
    return len(seqs)


def reembed(
    ledger: Ledger, choice: ModelChoice, progress: Progress | None = None, *, foreign: bool = False
) -> Reembedded:
    """Move to another model. Searches use the old vectors until all the new ones are stored."""
    wanted = choice.new_space(1, foreign=foreign)
    assert wanted is not None

    def is_wanted(space: Space) -> bool:
        return choice.made(space) if choice.fixed else space.model == wanted.model and space.probe is None

    def begin(transaction: Transaction) -> Space:
        state = transaction.state()
        if state.space is None:  # there are no vectors to keep searching meanwhile
            transaction.update_state(space_json=spaces.to_json(wanted))
            return wanted
        if state.next_space and is_wanted(state.next_space):
            return state.next_space
        if state.next_space:
            vectors.delete_space(transaction, state.next_space.number)
        if is_wanted(state.space):
            kept = replace(state.space, automatic=wanted.automatic)
            transaction.update_state(space_json=spaces.to_json(kept), next_space_json=None)
            return kept
        space = replace(wanted, number=(state.next_space or state.space).number + 1)
        transaction.update_state(next_space_json=spaces.to_json(space))
        return space

    def finish(transaction: Transaction) -> bool:
        state = transaction.state()
        if state.next_space != space:
            return False
        if state.space:
            vectors.delete_space(transaction, state.space.number)
        snapshots.discard_all(transaction)
        transaction.update_state(space_json=state.next_space_json, next_space_json=None)
        return True

    had_none = ledger.state().space is None
    space = ledger.write(begin)
    embedder = choice.for_space(space)
    assert embedder is not None
    total = memories.count(ledger) if progress else 0
    done = fill(ledger, embedder, space, lambda done: progress(done, max(done, total)) if progress else None)
    changed = ledger.write(finish)
    if changed:
        done += fill(ledger, embedder, space, lambda _: None)  # anything written just before the switch
    return Reembedded(space.model, done, "changed" if changed or had_none else "unchanged")


class Upkeep:
    """Runs a tenant's embedding chores: at once when they are small, and on a thread when not."""

    def __init__(self) -> None:
        self._running = threading.Lock()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._retry_at = 0.0
        self.failure: str | None = None
        """Why the last chore failed, if it did."""

    @property
    def is_running(self) -> bool:
        return self._running.locked()

    def run(self, chore: Callable[[Progress], object], size: int) -> None:
        if time.monotonic() < self._retry_at or not self._running.acquire(blocking=False):
            return
        if size <= 4 * _BATCH:
            self._perform(chore)
        else:
            self._thread = threading.Thread(target=self._perform, args=(chore,), name="yoriai-embedding", daemon=True)
            self._thread.start()

    def wait(self) -> None:
        if self._thread:
            self._thread.join()

    def stop(self) -> None:
        self._stopping.set()
        self.wait()

    def _perform(self, chore: Callable[[Progress], object]) -> None:
        started = time.monotonic()
        try:
            chore(self._check_for_stop)
            self.failure = None
        except _Stopped:
            pass
        except YoriaiError as error:
            log.info("Embedding will be tried again: %s", error)
            self.failure = str(error)
            # The pause is in proportion to the time wasted, so a quick failure is retried soon.
            self._retry_at = time.monotonic() + min(_RETRY_SECONDS, time.monotonic() - started)
        finally:
            self._running.release()

    def _check_for_stop(self, done: int, total: int | None) -> None:
        if self._stopping.is_set():
            raise _Stopped
