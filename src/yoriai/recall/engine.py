"""Keywords and vectors, fused by score."""

import numpy as np

from yoriai.index import passages, tokens
from yoriai.index.arrays import top
from yoriai.index.english import STOP_WORDS
from yoriai.index.vectors import Probe
from yoriai.ledger import memories
from yoriai.model.errors import ModelError, StorageError
from yoriai.model.results import Found, Hit, Why
from yoriai.recall.hits import admit
from yoriai.recall.request import Request
from yoriai.store import spaces
from yoriai.store.workspace import Workspace


def search(workspace: Workspace, request: Request) -> Found:
    found, ledger = Found(), workspace.ledger
    if request.effort != "fast":
        with workspace.catalog(archive=request.archive) as catalog:
            waiting = catalog.unembedded
        if waiting:
            workspace.embed_late(waiting)
            if failure := workspace.cache.upkeep.failure:
                found.notices.append(f"Some memories were searched by keyword only. {failure}")
    space = ledger.state().space
    if request.vector is not None and space:
        spaces.check_size(request.vector, space)
    elif request.effort != "fast":
        try:
            embedded = workspace.embed_queries([request.text], space)
            request.vector = None if embedded is None else embedded[0]
        except ModelError as error:
            found.notices.append(f"Searched by keyword only. {error}")

    pairs = tokens.words_and_terms(request.text)
    words = {term: word for word, term in pairs if word not in STOP_WORDS} or {term: word for word, term in pairs}
    terms, pool = list(words), max(request.pool, 2 * request.limit)
    nudged = memories.readable_by(ledger, "id", list(request.nudges))
    with workspace.catalog(archive=request.archive) as catalog:
        allowed = catalog.visible(workspace.agent, request.kinds)
        if request.filter:
            allowed &= catalog.matching(ledger, request.filter)
        population = int(np.count_nonzero(allowed))
        matches = catalog.keywords.match(terms, allowed, population)
        keyword = np.bincount(matches.rows, matches.weights, len(catalog))
        rows = top(keyword, pool)
        rows = rows[keyword[rows] > 0]
        raised = catalog.rows_of([record.seq for record in nudged])
        rows = np.union1d(rows, raised[allowed[raised]])
        signals = {}
        probe = None
        if request.vector is not None and catalog.space == space and len(catalog.vectors):
            probe, near = Probe(request.vector), None
            if workspace.storage.vector_service and not request.archive:
                try:
                    near = workspace.storage.vector_service.nearest(ledger, catalog, request.vector, pool, allowed)
                except StorageError as error:
                    found.notices.append(f"Searched the ledger's own vectors. {error}")
            if near is None:
                near = catalog.vectors.nearest(probe, pool, allowed, population)
            rows = np.union1d(rows, near)
            cosines = catalog.vectors.similarities(rows, probe)
            if request.min_similarity is not None:
                rows, cosines = rows[cosines >= request.min_similarity], cosines[cosines >= request.min_similarity]
            signals["meaning"] = np.nan_to_num(cosines - catalog.vectors.background(probe)[0]).clip(0)
        total = max(float(matches.rarities.sum()), 1e-9)
        signals["keywords"] = 1.5 * keyword[rows] / total
        nudges = {record.seq: request.nudges[record.id] for record in nudged}
        signals["feedback"] = np.array([0.5 * nudges.get(seq, 0.0) for seq in catalog.seqs.values[rows].tolist()])
        scores = np.sum(list(signals.values()), axis=0)
        order = np.lexsort((-rows, -scores))
        seqs = catalog.seqs.values[rows[order]].tolist()
        records = {record.seq: record for record in memories.readable_by(ledger, "seq", seqs)}
        for position, seq in zip(order.tolist(), seqs, strict=True):
            if seq in records and len(found) < request.limit:
                hit = records[seq].to(Hit)
                present = matches.terms[matches.rows == rows[position]]
                lifts = {name: float(values[position]) for name, values in signals.items() if values[position] > 0}
                hit.score = float(scores[position])
                hit.why = Why(
                    [words[terms[term]] for term in present],
                    {name: lift / sum(lifts.values()) for name, lift in lifts.items()},
                    float(cosines[position]) if probe and np.isfinite(cosines[position]) else None,
                    float(matches.rarities[present].sum()) / total,
                )
                parts = passages.split(hit.content)
                fit = np.array([len(words.keys() & tokens.terms(part)) for part in parts], float)
                if probe and catalog.vectors.counts.values[rows[position]] == len(parts):
                    fit += 3 * catalog.vectors.passage_similarities(rows[position], probe)
                hit.passage = parts[int(fit.argmax())]
                found.hits.append(hit)
    found.unmatched = [words[term] for term, frequency in zip(terms, matches.frequencies, strict=True) if not frequency]
    found.confidence = max((max(hit.why.coverage, hit.why.similarity or 0) for hit in found), default=0.0)
    found.is_miss = found.confidence < 0.4
    return found


def latest(workspace: Workspace, request: Request) -> list[Hit]:
    with workspace.catalog(archive=request.archive) as catalog:
        allowed = catalog.visible(workspace.agent, request.kinds)
        if request.filter:
            allowed &= catalog.matching(workspace.ledger, request.filter)
        rows = allowed.nonzero()[0]
        seqs = catalog.seqs.values[rows[np.argsort(catalog.times.values[rows], kind="stable")[::-1][: request.limit]]]
    records = {record.seq: record for record in memories.readable_by(workspace.ledger, "seq", seqs.tolist())}
    return [hit for seq in seqs.tolist() if seq in records and (hit := admit(request, records[seq]))]
