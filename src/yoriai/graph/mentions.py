"""The memories that mention an entity.

Nothing is stored. The keyword index proposes rows, so a memory that was written before the entity
was known, or revised since, is linked just as well.
"""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from yoriai.graph import identity, names
from yoriai.graph.lens import Lens
from yoriai.index import tokens
from yoriai.ledger import memories
from yoriai.ledger.records import Record
from yoriai.model.entry import MemoryEntry
from yoriai.store.workspace import Workspace

_FIRST_PAGE = 32
_LARGEST_PAGE = 1_024


def entities_in(lens: Lens, records: Sequence[Record | MemoryEntry]) -> list[list[str]]:
    """For each memory, the ids of the entities that it names or is spoken by."""
    # A bar keeps a name from running on from one field into the next.
    texts = [" | ".join(filter(None, (record.speaker, record.title, record.content))) for record in records]
    return [list(dict.fromkeys(mention.entity for mention in own)) for own in names.mentioned(lens, texts)]


def mentioning(
    workspace: Workspace,
    lens: Lens,
    id: str,
    *,
    archive: bool = False,
    kinds: Sequence[str] = memories.ORDINARY_KINDS,
) -> Iterator[Record]:
    """The readable memories that name the entity, the latest first."""
    own_names = identity.names_of(lens, identity.family(lens, id))
    keys = set(map(names.key, own_names))
    with workspace.catalog(archive=archive) as catalog:
        speakers = [code for name, code in catalog.speaker_codes.items() if name and names.key(str(name)) in keys]
        proposed = [np.isin(catalog.speakers.values, speakers).nonzero()[0]]
        for terms in filter(None, map(_terms, own_names)):
            proposed.append(reduce(np.intersect1d, map(catalog.keywords.rows, terms)))
        rows = np.unique(np.concatenate(proposed))
        rows = rows[catalog.visible(workspace.agent, kinds)[rows]]
        seqs = catalog.seqs.values[rows[np.lexsort((-rows, -catalog.times.values[rows]))]].tolist()
    size = _FIRST_PAGE
    while page := seqs[:size]:
        seqs, size = seqs[size:], min(2 * size, _LARGEST_PAGE)
        by_seq = {record.seq: record for record in memories.readable_by(lens.view, "seq", page)}
        records = [by_seq[seq] for seq in page if seq in by_seq]
        yield from (record for record, ids in zip(records, entities_in(lens, records), strict=True) if id in ids)


def _terms(name: str) -> set[str]:
    """Those that every mention has. "田中 太郎" and "田中太郎" differ only in terms that span a space."""
    return {term for unit in names.units(name) for term in tokens.terms(unit)} & set(tokens.terms(name))
