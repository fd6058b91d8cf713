"""Erasing by id and by filter. Unlike a read, this reaches expired, rejected and archived memories."""

from collections.abc import Iterable, Iterator, Sequence

from yoriai.ledger import memories
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Transaction, View
from yoriai.lifecycle.erasure import cascade
from yoriai.lifecycle.erasure.cascade import Removal
from yoriai.model.errors import NotFound
from yoriai.model.filters import Filter
from yoriai.providers.cipher import Cipher

_STRIDE = 4_096


def remove_named(transaction: Transaction, ids: Sequence[str], cipher: Cipher | None) -> Removal:
    found = {
        record.id for record in memories.current(transaction, "id", ids) if record.is_readable_by(transaction.agent)
    }
    for id in ids:
        if id not in found:
            raise NotFound(
                f"There is no memory {id!r} in tenant {transaction.tenant!r}. Check the id, tenant and agent."
            )
    return cascade.remove(transaction, ids, cipher)


def within_reach(view: View, records: Sequence[Record], all_agents: bool) -> tuple[list[Record], list[str]]:
    """The ones that this handle may erase, and what its receipt should say of the others."""
    mine = [record for record in records if all_agents or record.is_readable_by(view.agent)]
    # Telling an agent how many there are would let it probe another's memories with filters.
    if view.agent is not None or len(mine) == len(records):
        return mine, []
    return mine, [f"{len(records) - len(mine):,} more are private to an agent, or unverified. Use purge to reach them."]


class Matches:
    """A filter's matches. The long scan is done at once, so that it does not hold the write lock."""

    def __init__(self, view: View, filter: Filter) -> None:
        self._filter = filter
        self._state = view.state()
        self._ids = [record.id for record in self._scan(view, 0, self._state.seq)]

    def remove(self, transaction: Transaction, cipher: Cipher | None, *, all_agents: bool) -> Removal:
        found, unreached = within_reach(transaction, self._allowing_for_later_writes(transaction), all_agents)
        ids = {record.id for record in found}
        # A summary shares its sources' metadata. It was not the target merely because they were.
        named = [record.id for record in found if ids.isdisjoint(record.source_ids)]
        removal = cascade.remove(transaction, named, cipher, tainted=list(ids.difference(named)))
        removal.unreached += unreached
        return removal

    def _allowing_for_later_writes(self, view: View) -> list[Record]:
        state = view.state()
        later = self._scan(view, self._state.seq if state.epoch == self._state.epoch else 0, state.seq)
        found = (*self._matching(memories.current(view, "id", self._ids)), *later)
        return list({record.id: record for record in found}.values())

    def _scan(self, view: View, after: int, until: int) -> Iterator[Record]:
        for start in range(after, until, _STRIDE):
            yield from self._matching(memories.current_between(view, start, min(start + _STRIDE, until)))

    def _matching(self, records: Iterable[Record]) -> Iterator[Record]:
        return (record for record in records if self._filter.matches(record.entry()))
