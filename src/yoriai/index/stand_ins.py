"""The authors and times of a summary's sources, so that it is found by whatever found them.

Consolidation merges only memories that agree in every other field.
"""

from collections.abc import Callable

import numpy as np

from yoriai.index.arrays import Array, Growing
from yoriai.index.columns import Column, time_mask
from yoriai.ledger import citations
from yoriai.ledger.tenant import View
from yoriai.model.filters import Condition, Filter

KEYS = frozenset({"agent", "time"})


class StandIns:
    """One item for each source that differs from its summary. It is read when first needed, then kept up."""

    def __init__(self) -> None:
        self.read_up_to = 0
        self._rows = Growing(np.intp)
        self._times = Growing(np.int64)
        self._agents = Column("agent")

    def read(self, view: View, seqs: Array, are_summaries: Array) -> None:
        """`are_summaries` is a mask of the rows from `read_up_to` on."""
        found = citations.other_authors_and_times(view, seqs[self.read_up_to :][are_summaries].tolist())
        self._rows.extend(seqs.searchsorted([seq for seq, _, _ in found]))
        self._times.extend([time for _, _, time in found])
        self._agents.extend([(agent, "{}") for _, agent, _ in found])
        self.read_up_to = len(seqs)

    def matching(self, filter: Filter, own_mask: Callable[[Condition], Array]) -> Array:
        """The rows that stand in for a source which matches."""
        rows = self._rows.values

        def mask(condition: Condition) -> Array:
            if condition.key == "time":
                return time_mask(self._times.values, condition)
            return self._agents.mask(condition) if condition.key == "agent" else own_mask(condition)[rows]

        return rows[filter.evaluate(mask)] if len(rows) else rows

    def times_in(self, times: Array, start: int, end: int) -> Array:
        """`times`, with each summary moved into the period if one of its sources is from then."""
        inside = (self._times.values >= start) & (self._times.values < end)
        if inside.any():
            times = times.copy()
            times[self._rows.values[inside]] = self._times.values[inside]
        return times
