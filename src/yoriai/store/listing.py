"""Listing and counting the memories that a filter matches. The index narrows them down, as it does for a search."""

from collections.abc import Iterator, Sequence

import numpy as np

from yoriai.index.arrays import Array
from yoriai.index.catalog import Catalog
from yoriai.ledger import memories
from yoriai.ledger.records import Record
from yoriai.model.filters import Filter
from yoriai.store.workspace import Workspace

_PAGE = 256


def records(workspace: Workspace, filter: Filter | None, archive: bool, newest_first: bool = False) -> Iterator[Record]:
    """In the order first written."""
    if filter is None:
        yield from memories.scan(workspace.ledger, _tiers(archive), newest_first=newest_first)
        return
    with workspace.catalog(archive=archive) as catalog:
        mask = _matching(workspace, catalog, filter)
        origins, seqs = np.unique(catalog.origins.values[mask]), catalog.seqs.values[mask]
    origins = origins[::-1] if newest_first else origins
    # Rows are fetched by origin, which they keep if someone revises them meanwhile.
    for start in range(0, len(origins), _PAGE):
        page = memories.readable_by(workspace.ledger, "origin", origins[start : start + _PAGE].tolist())
        page.sort(key=lambda record: record.origin, reverse=newest_first)
        places = seqs.searchsorted([record.seq for record in page]).clip(max=len(seqs) - 1)
        for record, matched_seq in zip(page, seqs[places].tolist(), strict=True):
            is_listed = record.tier in _tiers(archive) and record.kind in memories.ORDINARY_KINDS
            if record.seq == matched_seq or (is_listed and filter.matches(record.entry())):
                yield record


def count(workspace: Workspace, filter: Filter | None, archive: bool) -> int:
    if filter is None:
        return memories.count(workspace.ledger, _tiers(archive))
    with workspace.catalog(archive=archive) as catalog:
        return int(np.count_nonzero(_matching(workspace, catalog, filter)))


def _matching(workspace: Workspace, catalog: Catalog, filter: Filter) -> Array:
    return catalog.visible(workspace.agent, memories.ORDINARY_KINDS) & catalog.matching(workspace.ledger, filter)


def _tiers(archive: bool) -> Sequence[str]:
    return ("archive",) if archive else memories.HOT_TIERS
