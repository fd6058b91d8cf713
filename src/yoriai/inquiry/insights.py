"""Insights: one memory for each pair that a spike has joined. They hold nothing of the question."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import orjson

from yoriai.index import passages, tokens
from yoriai.index.arrays import Array, unit
from yoriai.ledger import memories, mutations, vectors
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Transaction, View
from yoriai.model.answers import Insight, Spike
from yoriai.model.entry import MemoryEntry
from yoriai.store import batches, drafts, writing
from yoriai.store.workspace import Workspace

KINDS = ("insight",)

_EXCERPT = 300
_PAGE = 200


def keep(workspace: Workspace, spike: Spike) -> str:
    """The id of the pair's insight, which is stored unless it already is."""
    ledger, pair = workspace.ledger, [spike.source, spike.target]
    id = "insight_" + hashlib.blake2b(orjson.dumps(sorted(pair)), digest_size=10).hexdigest()
    by_id = {record.id: record for record in memories.require_all(ledger, pair)}
    sources = [by_id[own] for own in pair]
    metadata = {"link": spike.link, "spike_score": round(spike.score, 3), "versions": [own.version for own in sources]}

    def is_stored(view: View) -> bool:
        return any(current(view, [record.entry() for record in memories.readable_by(view, "id", [id])]))

    if is_stored(ledger):
        return id
    content = f'"{spike.link}" joins these. ' + " → ".join(_excerpt(record, spike.link) for record in sources)
    entry = MemoryEntry(content, metadata, _between(ledger, sources), id=id, sources=pair)
    batch = writing.prepare(workspace, [drafts.draft(entry, workspace.agent, workspace.zone, "insight")])

    def save(transaction: Transaction) -> batches.Stored | None:
        if is_stored(transaction):
            return None
        if memories.versions(transaction, [id]):  # it quotes words that have since been revised
            mutations.delete(transaction, [id])
        stored = writing.store(transaction, batch)
        if stored.refusal:
            raise stored.refusal
        return stored

    if stored := ledger.write(save):
        batches.finish(workspace, batch, stored)
    return id


def latest(view: View, limit: int) -> list[Insight]:
    sql = f"""SELECT id FROM memories WHERE tenant = ? AND id > 'insight_' AND id < 'insight`' AND kind = 'insight'
        AND {memories.VISIBLE} ORDER BY seq DESC"""
    ids, found = (id for (id,) in view.rows(sql, (view.tenant, *memories.visible(view)))), list[Insight]()
    while len(found) < limit and (some := list(islice(ids, _PAGE))):
        records = sorted(memories.readable_by(view, "id", some), key=lambda record: -record.seq)
        found += current(view, [record.entry() for record in records])
    return found[:limit]


def current(view: View, entries: Sequence[MemoryEntry]) -> Iterator[Insight]:
    """Those whose sources can be read, and have not been revised since."""
    cited = list({id for entry in entries for id in entry.sources})
    versions = {record.id: record.version for record in memories.readable_by(view, "id", cited)}
    for entry in entries:
        own = entry.metadata
        if entry.id and entry.created_at and own.get("versions") == [versions.get(id) for id in entry.sources]:
            yield Insight(entry.id, entry.content, own["link"], entry.sources, own["spike_score"], entry.created_at)


def _excerpt(record: Record, link: str) -> str:
    wanted = set(tokens.terms(link))
    sentence = max(passages.sentences(record.content), key=lambda own: len(wanted.intersection(tokens.terms(own))))
    label = record.title or record.speaker
    return f"{f'{label}: ' if label else ''}{sentence.strip()[:_EXCERPT]}"


def _between(view: View, sources: Iterable[Record]) -> list[float] | None:
    """Midway between the sources' vectors, so that a spike does not wait for the model."""
    if not (space := view.state().space):
        return None
    stored = vectors.of(view, space.number, [record.seq for record in sources]).values()
    means: list[Array] = [np.frombuffer(data, "<f4").reshape(-1, space.dimensions).mean(axis=0) for data in stored]
    return unit(means).mean(axis=0).tolist() if means else None
