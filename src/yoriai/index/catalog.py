"""Everything that is indexed about one tenant. A row is one version of one memory."""

from collections.abc import Sequence

import numpy as np

from yoriai.index import stand_ins, tokens
from yoriai.index.arrays import Array, Codes, Growing, bytes_held
from yoriai.index.block import NEVER, Block
from yoriai.index.columns import Column, time_mask
from yoriai.index.keywords import KeywordIndex
from yoriai.index.threads import Threads
from yoriai.index.vectors import VectorIndex
from yoriai.ledger import fields
from yoriai.ledger.tenant import Space, View
from yoriai.model import clock
from yoriai.model.filters import Condition, Filter

_COLUMNS_KEPT = 64
_READ_AT_ONCE = 8_192


class Catalog:
    def __init__(self, space: Space | None) -> None:
        self.space = space
        self.dimensions = space.dimensions if space else 1
        self.seqs = Growing(np.int64)
        self.origins = Growing(np.int64)
        self.times = Growing(np.int64)
        self.traits = Growing(np.uint8)
        self.subject_lengths = Growing(np.float32)
        self.speaker_codes = Codes()
        self.speakers_by_term: dict[str, list[int]] = {}
        self.importances = Growing(np.float32)
        self.mentions: dict[object, dict[int, list[tuple[int, int]]]] = {}
        """For each time zone, the spans that a row's text speaks of. Searches fill it as they need."""
        self.speakers = Growing(np.int32)
        self.keywords = KeywordIndex()
        self.vectors = VectorIndex(self.dimensions)
        self.threads = Threads()
        self.alive = Growing(bool)
        self.dropped = 0
        self.unembedded = 0

        self._labels = Codes()
        self._kinds = Growing(np.int32)
        self._readers = Growing(np.int32)
        self._expiries = Growing(np.int64)
        # Most rows are open to every search. Only the rest are judged one by one.
        self._open = Growing(bool)
        self._guarded = Growing(np.intp)
        self._columns: dict[str, Column] = {}
        self._stand_ins = stand_ins.StandIns()
        self.scratch = Growing(np.int32)
        """A number a row, for a search to use as it likes while it holds the catalog."""
        self._places = Growing(np.intp)
        self._places.extend([-1])  # one past the last row, so that -1 finds -1

    def __len__(self) -> int:
        return len(self.seqs)

    @property
    def nbytes(self) -> int:
        """Roughly the memory in use."""
        columns = sum(column.nbytes for column in list(self._columns.values()))
        return bytes_held(self, self.keywords, self.vectors, self.threads) + self.keywords.nbytes + columns

    def append(self, block: Block) -> None:
        rows, start = block.rows, len(self)
        if not len(rows):
            return
        self.seqs.extend(rows["seq"])
        self.origins.extend(rows["origin"])
        self.times.extend(rows["time"])
        self.traits.extend(rows["traits"])
        self.subject_lengths.extend(rows["subject_length"])
        for speaker in dict.fromkeys(block.speakers):
            if speaker and speaker not in self.speaker_codes:
                for term in tokens.name_terms(speaker):
                    self.speakers_by_term.setdefault(term, []).append(self.speaker_codes[speaker])
        self.speakers.extend(self.speaker_codes.of(block.speakers))
        self.importances.extend(rows["importance"])
        self._places.extend(np.full(len(rows), -1))
        self.scratch.extend(np.zeros(len(rows)))
        self.keywords.append(block.vocabulary, block.ends, block.postings, rows["length"])
        self.vectors.append(rows["vectors"], block.codes, block.scales)
        self.threads.append(block.threads, self.times.values, self.traits.values, self.origins.values)
        self.alive.extend(np.ones(len(rows), bool))
        self.unembedded += len(rows) - int(np.count_nonzero(rows["vectors"]))

        self._kinds.extend(self._labels.of(block.kinds))
        self._readers.extend(self._labels.of(block.readers))
        self._expiries.extend(rows["expires_at"])
        is_open = (self._kinds.values[start:] == self._labels["memory"]) & (self._readers.values[start:] == 0)
        is_open &= rows["expires_at"] == NEVER
        self._open.extend(is_open)
        self._guarded.extend((~is_open).nonzero()[0] + start)

    def rows_of(self, seqs: Sequence[int] | Array) -> Array:
        """The live rows with these seqs. Any that the index lacks are left out."""
        if not len(self):
            return np.empty(0, np.intp)
        rows = np.minimum(self.seqs.values.searchsorted(seqs), len(self) - 1)
        return rows[(self.seqs.values[rows] == seqs) & self.alive.values[rows]]  # type: ignore[no-any-return]

    def positions(self, rows: Array, wanted: Array) -> Array:
        """Where each of `wanted` is among the distinct `rows`, or -1."""
        places = self._places.values
        try:
            places[rows] = np.arange(len(rows))
            return places[wanted]
        finally:
            places[rows] = -1

    def drop(self, seqs: Sequence[int]) -> None:
        rows = np.unique(self.rows_of(seqs))
        self.alive.values[rows] = self._open.values[rows] = False
        self.dropped += len(rows)
        self.keywords.drop(rows)
        self.unembedded -= int(np.count_nonzero(self.vectors.counts.values[rows] == 0))
        for row in rows.tolist():
            self.threads.drop(row)

    def visible(self, agent: str | None, kinds: Sequence[str]) -> Array:
        """A new mask of the rows that a search may propose. The ledger still has the last word."""
        mask = self._open.values.copy() if "memory" in kinds else np.zeros(len(self), bool)
        if len(rows := self._guarded.values):
            readers = self._readers.values[rows]
            wanted = np.zeros(len(self._labels), bool)
            wanted[[self._labels[kind] for kind in kinds if kind in self._labels]] = True
            mask[rows] = (
                self.alive.values[rows]
                & wanted[self._kinds.values[rows]]
                & ((readers == 0) | (readers == self._labels.get(agent or "", 0)))
                & (self._expiries.values[rows] > clock.now())
            )
        return mask

    def matching(self, view: View, filter: Filter) -> Array:
        self._fill_columns(view, {condition.key for condition in filter.conditions()} - {"time"})

        def mask(condition: Condition) -> Array:
            if condition.key == "time":
                return time_mask(self.times.values, condition)
            return self._columns[condition.key].mask(condition)

        matches: Array = filter.evaluate(mask)
        if any(condition.key in stand_ins.KEYS for condition in filter.conditions()):
            matches[self._read_stand_ins(view).matching(filter, mask)] = True
        return matches

    def times_in(self, view: View, start: int, end: int) -> Array:
        """Each row's time. A summary has that of a source from this period, if it has one."""
        return self._read_stand_ins(view).times_in(self.times.values, start, end)

    def _read_stand_ins(self, view: View) -> stand_ins.StandIns:
        if (start := self._stand_ins.read_up_to) < len(self):
            self._stand_ins.read(view, self.seqs.values, self._kinds.values[start:] == self._labels["summary"])
        return self._stand_ins

    def _fill_columns(self, view: View, keys: set[str]) -> None:
        """A field is read from the ledger the first time that a filter names it, then kept up."""
        if len(self._columns.keys() | keys) > _COLUMNS_KEPT:
            self._columns = {key: column for key, column in self._columns.items() if key in keys}
        for key in keys:
            column = self._columns.get(key) or self._columns.setdefault(key, Column(key))
            for start in range(len(column.codes), len(self), _READ_AT_ONCE):
                seqs = self.seqs.values[start : start + _READ_AT_ONCE].tolist()
                column.extend(list(map(fields.between(view, key, seqs[0], seqs[-1]).get, seqs)))
