"""From rows that an index proposes to hits that the ledger allows, each with its reasons."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from yoriai.index import passages, tokens
from yoriai.index.arrays import Array
from yoriai.ledger.records import Record
from yoriai.model import clock
from yoriai.model.results import Bridge, Hit, Why
from yoriai.recall.field import Field
from yoriai.recall.ranking import Ranking
from yoriai.recall.request import Request

_SMALLEST_LIFT = 0.05


class Candidate(NamedTuple):
    row: int
    record: Record
    hit: Hit
    log_share: float


def admit(request: Request, record: Record, *, from_index: bool = False) -> Hit | None:
    """The hit for a readable record, unless the request excludes it."""
    if record.kind not in request.kinds or (record.tier == "archive") != request.archive:
        return None
    if request.as_of and record.time is not None and record.time > clock.to_micros(request.as_of):
        return None
    hit = record.to(Hit)
    hit.passage = hit.content
    if from_index and record.kind == "summary":  # the index also matches it by its sources' authors and times
        return hit
    return hit if request.filter is None or request.filter.matches(hit) else None


def score_of(log_share: float) -> float:
    """Shares fall so steeply that most would print as 0. A root keeps their order and spreads them out."""
    return math.exp(min(log_share, 0) / 3)


def admitted(field: Field, request: Request, rows: Array, count: int) -> Iterator[tuple[int, Record, Hit]]:
    """The first `count` rows that the ledger allows, each after its place in `rows`."""
    start = 0
    while count > 0 and start < len(rows):
        some = rows[start : start + count].tolist()
        for place, record in enumerate(field.records(some), start):
            if record and (hit := admit(request, record, from_index=True)):
                count -= 1
                yield place, record, hit
        start += len(some)


def shortlist(field: Field, request: Request, ranking: Ranking, count: int) -> list[Candidate]:
    order = ranking.best(len(ranking.rows))
    if request.min_similarity is not None and field.probe:
        order = order[~(field.catalog.vectors.similarities(ranking.rows[order], field.probe) < request.min_similarity)]
    chosen = list(admitted(field, request, ranking.rows[order], count))
    places = order[[place for place, _, _ in chosen]]
    rows, scores = ranking.rows[places].tolist(), ranking.scores[places].tolist()
    candidates = [
        Candidate(row, record, hit, score) for row, (_, record, hit), score in zip(rows, chosen, scores, strict=True)
    ]
    if candidates:
        describe(field, candidates)
        _apportion(field, ranking, places, candidates)
    return candidates


def describe(field: Field, candidates: list[Candidate]) -> None:
    """Fill in each hit's score, matched words, similarity and passage."""
    rows = np.array([candidate.row for candidate in candidates])
    presence = field.keywords(rows)[1]
    words = list(field.question.words.values())
    cosines = field.catalog.vectors.similarities(rows, field.probe).tolist() if field.probe else [math.nan] * len(rows)
    for (row, _, hit, log_share), has, coverage, cosine in zip(
        candidates, presence.tolist(), (presence @ field.shares).tolist(), cosines, strict=True
    ):
        matched = field.question.shown(compress(words, has))
        hit.score = score_of(log_share)
        hit.why = Why(matched, similarity=None if math.isnan(cosine) else min(cosine, 1.0), coverage=min(coverage, 1.0))
        if len(hit.content) > passages.ALWAYS_WHOLE:
            hit.passage = _best_passage(field, row, hit.content)


def _best_passage(field: Field, row: int, content: str) -> str:
    parts = passages.split(content)
    if len(parts) == 1:
        return content
    vectors = field.catalog.vectors
    fit = np.zeros(len(parts))
    if field.probe and vectors.counts.values[row] == len(parts):
        fit += vectors.passage_similarities(row, field.probe)
    # Looking for the terms as plain text is far cheaper than tokenising a long memory again.
    folded = [tokens.normalise(part) for part in parts]
    for term, share in zip(field.terms, field.shares.tolist(), strict=True):
        stem = term.removesuffix("i") or term  # the stem of "city" is "citi"
        fit += [share * (stem in part) for part in folded]
    return parts[int(fit.argmax())]


@cache
def _groups(names: tuple[str, ...]) -> tuple[list[str], Array]:
    # Two signals only measure how far a hit is behind the best, which lifts nothing.
    prefixes = [None if name in ("meaning.lead", "meaning.unaided") else name.partition(".")[0] for name in names]
    prefixes = [
        "related words" if name == "keywords.related" else prefix for name, prefix in zip(names, prefixes, strict=True)
    ]
    groups = list(filter(None, dict.fromkeys(prefixes)))
    return groups, np.array([[prefix == group for group in groups] for prefix in prefixes], np.float32)


def _apportion(field: Field, ranking: Ranking, places: Array, candidates: list[Candidate]) -> None:
    """Share each hit's lift among the groups of signals, and name the bridge that led to it."""
    is_direct = places < len(ranking.direct_scores)
    direct_places = places * is_direct
    groups, membership = _groups((*ranking.direct.names, *ranking.bonuses))
    lifts = np.concatenate(
        (ranking.direct.lifts(direct_places), np.array(list(ranking.bonuses.values())).T[direct_places]), axis=1
    )
    lifts = (lifts @ membership) * is_direct[:, None]
    for candidate, place, own in zip(candidates, places.tolist(), lifts.tolist(), strict=True):
        why = candidate.hit.why
        found = {group: lift for group, lift in zip(groups, own, strict=True) if lift > _SMALLEST_LIFT}
        link = ranking.links.get(candidate.row)
        if link and (source := field.records([link.source])[0]):
            rank, found["bridge"] = None, 1.0
            if place < len(ranking.direct_scores):
                rank = 1 + int(np.count_nonzero(ranking.direct_scores > ranking.direct_scores[place]))
                found["bridge"] = candidate.log_share - float(ranking.direct_scores[place])
            why.bridge = Bridge(source.id, link.name, link.rarity, link.gain, score_of(link.score), rank)
        why.signals = as_shares(found)


def as_shares(lifts: dict[str, float]) -> dict[str, float]:
    total = sum(lifts.values())
    return (
        {group: lifts[group] / total for group in sorted(lifts, key=lifts.__getitem__, reverse=True)} if total else {}
    )
