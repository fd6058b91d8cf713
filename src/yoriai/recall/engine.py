"""One search, from the question to the hits."""

import logging
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from yoriai.index.arrays import Array
from yoriai.index.catalog import Catalog
from yoriai.ledger import memories
from yoriai.ledger.tenant import TenantState
from yoriai.model.errors import ModelError, StorageError
from yoriai.model.results import Found, Hit
from yoriai.recall import candidates, confidence, deep, facts, hits, ordering, question, ranking, timing
from yoriai.recall.field import Field, allowed_rows
from yoriai.recall.hits import Candidate
from yoriai.recall.network import networks
from yoriai.recall.question import Question
from yoriai.recall.request import Request
from yoriai.store import spaces
from yoriai.store.workspace import Workspace

_SPARE_FOR_VARIETY = 10

log = logging.getLogger("yoriai.search")


@dataclass
class _Shortlist:
    """All that is needed once the index's lock is let go."""

    candidates: list[Candidate]
    vectors: dict[int, Array] | None = None
    pairs: deep.Pairs | None = None


def search(workspace: Workspace, request: Request) -> Found:
    state = request.state or workspace.ledger.state()
    if (
        request.effort != "fast"
        and workspace.model.embeds
        and (waiting := workspace.cache.hot.unembedded(workspace.ledger, state))
    ):
        workspace.embed_late(waiting)
        state = workspace.ledger.state()
    asked = question.read(request, state)
    found = Found(period=timing.period(asked))
    vector = _question_vector(workspace, request, asked, state, found)
    if request.advise:
        request.nudges = request.advise(request)

    with workspace.catalog(archive=request.archive, state=state) as catalog:
        if catalog.space != state.space:  # the model changed while the question was embedded
            vector = None
        if catalog.unembedded and (failure := workspace.cache.upkeep.failure):
            found.notices.append(f"Some memories were searched by keyword only. {failure}")
        field = Field(workspace.ledger, catalog, allowed_rows(workspace.ledger, catalog, request), asked, vector)
        shortlist = _shortlist(workspace, request, field, found)

    found.hits = _arrange(request, asked, shortlist, found)
    found.is_miss = not found.hits or found.confidence < confidence.MISS_BELOW
    facts.apply(workspace, request, found)
    if log.isEnabledFor(logging.DEBUG):
        scores = [(hit.id, round(hit.score, 3), hit.why.signals) for hit in found]
        log.debug("filter=%s allowed=%d period=%s hits=%s", request.filter, field.population, found.period, scores)
    return found


def latest(workspace: Workspace, request: Request) -> list[Hit]:
    with workspace.catalog(archive=request.archive) as catalog:
        rows = allowed_rows(workspace.ledger, catalog, request).nonzero()[0]
        times = catalog.times.values[rows]
        if len(rows) > request.limit:
            kept = times >= np.partition(times, -request.limit)[-request.limit]
            rows, times = rows[kept], times[kept]
        seqs = catalog.seqs.values[rows[np.argsort(times, kind="stable")[::-1][: request.limit]]].tolist()
    records = {record.seq: record for record in memories.readable_by(workspace.ledger, "seq", seqs)}
    return [hit for seq in seqs if seq in records and (hit := hits.admit(request, records[seq], from_index=True))]


def _question_vector(
    workspace: Workspace, request: Request, asked: Question, state: TenantState, found: Found
) -> Array | None:
    if request.only == "keywords":
        return None
    if request.vector is not None:
        if state.space:
            spaces.check_size(request.vector, state.space)
    elif request.effort != "fast":
        try:
            embedded = workspace.embed_queries([asked.gist], state.space)
            request.vector = None if embedded is None else embedded[0]
        except ModelError as error:
            found.notices.append(f"Searched by keyword only. {error}")
    return request.vector


def _shortlist(workspace: Workspace, request: Request, field: Field, found: Found) -> _Shortlist:
    catalog, is_deep = field.catalog, request.effort == "deep"
    asked = field.question
    absent = compress(asked.words.values(), ((field.matches.frequencies == 0) & ~field.is_name).tolist())
    found.unmatched = asked.shown(word for word in absent if not (asked.date and word in asked.date.phrase))
    nudges = _nudged_rows(workspace, catalog, request)
    pool = max(request.pool * (2 if is_deep else 1), request.limit + request.limit // 4)
    seeds = candidates.propose(field, pool, partial(_nearest, workspace, request, found))
    if raised := [row for row, nudge in nudges.items() if nudge > 0 and field.allowed[row]]:
        seeds = np.union1d(seeds, raised)
    if not len(seeds):
        return _Shortlist([])

    fitted, mode = networks(), "hybrid" if field.probe else "keywords"
    ranked = ranking.rank_directly(field, seeds, fitted[mode], nudges)
    field.records(ranked.rows[ranked.best(request.limit)].tolist())  # one read serves the bridges and most hits
    bridges = (
        request.bridges and not request.only and (not request.worth_bridging or request.worth_bridging(field, ranked))
    )
    for _ in range(0 if not bridges else deep.HOPS if is_deep else 1):
        if followed := ranking.next_links(field, ranked):
            ranking.add_links(field, ranked, *followed, fitted[f"{mode} bridges"])
    found.confidence = confidence.estimate(field, ranked, fitted[f"{mode} confidence"])
    if request.only:
        return _Shortlist(_by_one_signal(field, request, seeds))

    count = request.limit + _SPARE_FOR_VARIETY if ordering.asks_for_a_list(field.question) else max(request.limit, 3)
    shortlist = _Shortlist(hits.shortlist(field, request, ranked, max(count, deep.SHORTLIST) if is_deep else count))
    rows = [candidate.row for candidate in shortlist.candidates]
    if field.probe:
        shortlist.vectors = dict(zip(rows, catalog.vectors.leading(np.array(rows, np.intp)), strict=True))
    if is_deep:
        shortlist.pairs = deep.pairs(field, ranked, shortlist.candidates)
    return shortlist


def _arrange(request: Request, asked: Question, shortlist: _Shortlist, found: Found) -> list[Hit]:
    chosen = shortlist.candidates
    if request.only or not chosen:
        return [candidate.hit for candidate in chosen]
    if shortlist.pairs:
        try:
            chosen = deep.rerank(chosen, shortlist.pairs, networks()["deep"])
        except ModelError as error:
            found.notices.append(f"Searched without the reranker. {error}")
    scores = [candidate.hit.score for candidate in chosen]
    if ordering.asks_for_a_list(asked):
        chosen = ordering.with_variety(chosen, shortlist.vectors, request.limit)
    chosen = ordering.with_updates_first(asked, chosen, shortlist.vectors)[: request.limit]
    # Scores stay with their places, so that they always fall down the list.
    for candidate, score in zip(chosen, scores, strict=False):
        candidate.hit.score = score * found.confidence
    return [candidate.hit for candidate in chosen]


def _by_one_signal(field: Field, request: Request, seeds: Array) -> list[Candidate]:
    if request.only == "keywords":
        scores = field.keywords(seeds)[0]
        seeds, scores = seeds[scores > 0], scores[scores > 0]
    elif field.probe:
        scores = field.catalog.vectors.similarities(seeds, field.probe)
        seeds, scores = seeds[~np.isnan(scores)], scores[~np.isnan(scores)]
    else:
        return []
    order = np.lexsort((-seeds, -scores))
    admitted = list(hits.admitted(field, request, seeds[order], request.limit))
    chosen = [Candidate(int(seeds[order[place]]), record, hit, 0.0) for place, record, hit in admitted]
    if chosen:
        hits.describe(field, chosen)
    for place, _, hit in admitted:
        hit.score, hit.why.signals = float(scores[order[place]]), {str(request.only): 1.0}
    return chosen


def _nudged_rows(workspace: Workspace, catalog: Catalog, request: Request) -> dict[int, float]:
    records = memories.readable_by(workspace.ledger, "id", list(request.nudges)) if request.nudges else ()
    return {int(row): request.nudges[record.id] for record in records for row in catalog.rows_of([record.seq])}


def _nearest(workspace: Workspace, request: Request, found: Found, field: Field, count: int, allowed: Array) -> Array:
    service = workspace.storage.vector_service
    if service and not request.archive and request.vector is not None:
        try:
            return service.nearest(workspace.ledger, field.catalog, request.vector, count, allowed)
        except StorageError as error:
            found.notices.append(f"Searched the ledger's own vectors. {error}")
    return candidates.nearest_here(field, count, allowed)
