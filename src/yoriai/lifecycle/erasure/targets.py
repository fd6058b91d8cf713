"""Which memories an erasure names. Unlike a read, it reaches expired, rejected and archived ones."""

from collections.abc import Iterable, Sequence

from yoriai.ledger import memories
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import View
from yoriai.model.errors import NotFound
from yoriai.model.filters import Filter

_STRIDE = 4_096


def may_erase(agent: str | None, record: Record) -> bool:
    return record.owner in (None, agent) and (record.status == "active" or record.agent == agent)


def current(view: View, ids: Sequence[str]) -> list[Record]:
    return [record for record in memories.versions(view, ids) if record.status != "deprecated"]


def require(view: View, ids: Sequence[str]) -> None:
    found = {record.id for record in current(view, ids) if may_erase(view.agent, record)}
    for id in ids:
        if id not in found:
            raise NotFound(f"There is no memory {id!r} in tenant {view.tenant!r}. Check the id, tenant and agent.")


class Matches:
    """A filter's matches. The long scan is done at once, so that it does not hold the write lock."""

    def __init__(self, view: View, filter: Filter) -> None:
        self._filter = filter
        self._scanned_to = view.state().seq
        self._ids = [record.id for record in self._scan(view, 0, self._scanned_to)]

    def now(self, view: View) -> list[Record]:
        """The matches, allowing for every write since the scan."""
        found = [*self._matching(current(view, self._ids)), *self._scan(view, self._scanned_to, view.state().seq)]
        return list({record.id: record for record in found}.values())

    def _scan(self, view: View, after: int, until: int) -> Iterable[Record]:
        for start in range(after, until, _STRIDE):
            yield from self._matching(memories.current_between(view, start, min(start + _STRIDE, until)))

    def _matching(self, records: Iterable[Record]) -> Iterable[Record]:
        return (record for record in records if self._filter.matches(record.entry()))
