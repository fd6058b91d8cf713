"""The evidence for each candidate. A signal's name starts with the group that a hit reports it under."""

from typing import NamedTuple

import numpy as np

from yoriai.index import traits
from yoriai.index.arrays import Array, distinct, top
from yoriai.index.threads import NOBODY
from yoriai.recall import related, timing
from yoriai.recall.field import Field

Signals = dict[str, Array]

_LONG = 60  # terms; past this, length says no more
_FEEDBACK_ROWS = 4
_BITS = np.array(
    [traits.ASKS, traits.ENDS_ASKING, traits.FIRST_PERSON, traits.SECOND_PERSON, traits.TELLS_TIME, traits.SPOKEN],
    np.uint8,
)


class Evidence(NamedTuple):
    rows: Array
    signals: Signals
    presence: Array
    """Which of the question's terms each row has."""


def gather(field: Field, seeds: Array) -> Evidence:
    """Signals for the seeds, and for the turns around them, which may be where the answer is."""
    catalog = field.catalog
    has_turns = bool((catalog.threads.before.values[seeds] != catalog.threads.after.values[seeds]).any())
    rows = context = seeds
    if has_turns:
        rows = _distinct(field, _around(field, seeds)[:4])
        window = _around(field, rows)
        context = _distinct(field, window)
        # A line for the row itself, the one before, the one after, two after and two before.
        window = catalog.positions(context, window)

    keywords, presence = field.keywords(context)
    meaning = field.meaning(context) if field.probe else None
    own: Array | slice = window[0] if has_turns else slice(None)
    signals = _own_signals(field, rows, keywords[own], None if meaning is None else meaning[own], presence[own])
    if has_turns or meaning is None:  # a vector already does this for a text that stands alone
        alike = np.maximum(related.closeness(field, context), presence)
        signals["keywords.related"] = alike[own] @ field.shares - signals["keywords.coverage"]
    if has_turns:
        signals |= _neighbour_signals(field, context, window, keywords, meaning, alike)
    if catalog.threads.codes.values[rows].any():
        signals |= _thread_signals(field, rows, signals)
    if field.question.date:
        promise = signals["keywords.score"] + (0 if meaning is None else meaning[own] / 4)
        signals |= timing.signals(field, rows, promise)
    return Evidence(rows, signals, presence[own])


def _around(field: Field, rows: Array) -> Array:
    before, after = field.catalog.threads.before.values, field.catalog.threads.after.values
    previous, following = before[rows], after[rows]
    return np.array(
        [
            rows,
            previous,
            following,
            np.where(following < 0, NOBODY, after[following]),
            np.where(previous < 0, NOBODY, before[previous]),
        ]
    )


def _distinct(field: Field, rows: Array) -> Array:
    rows = distinct(rows[rows != NOBODY])
    return rows[field.allowed[rows]]


def _own_signals(field: Field, rows: Array, keywords: Array, meaning: Array | None, presence: Array) -> Signals:
    catalog, question = field.catalog, field.question
    asks, ends_asking, first_person, second_person, tells_time, spoken = (
        catalog.traits.values[rows] & _BITS[:, None]
    ) > 0
    length, coverage = catalog.keywords.lengths.values[rows], presence @ field.shares
    signals = {
        "keywords.score": keywords,
        "keywords.coverage": coverage,
        # A heading that only repeats part of the question.
        "style.fragment": (presence.sum(axis=1) >= length) & (coverage < 0.9) & ~spoken,
    }
    if question.asks_when:
        signals["time.answers_when"] = tells_time
    if meaning is not None:
        signals["meaning.score"] = np.minimum(meaning, 10) / 4
        signals["meaning.lead"] = lead = (meaning - meaning.max()) / 4
        # The less of the question that any one memory spells out, the more meaning has to decide.
        signals["meaning.unaided"] = lead * (1 - float(coverage.max())) ** 2
    if spoken.any():
        signals["style.spoken"] = spoken
        signals["style.length"] = (np.log1p(np.minimum(length, _LONG)) - 3) * spoken
        signals["style.asks"] = asks & spoken
        signals["style.ends_asking"] = ends_asking & spoken
        signals["style.first_person"] = first_person & spoken
        signals["style.second_person"] = second_person & spoken
        signals["style.tells_time"] = tells_time & spoken
        if meaning is not None:
            likeness, blandness = catalog.vectors.likeness(rows, rows[top(keywords + meaning / 2, _FEEDBACK_ROWS)])
            signals["meaning.like_the_best"] = likeness * spoken
            signals["style.blandness"] = blandness * spoken
    if field.speakers:
        named = np.zeros(len(catalog.speaker_codes), bool)
        named[field.speakers] = True
        is_named, mentions = named[catalog.speakers.values[rows]], presence[:, field.is_name].any(axis=1)
        signals["speaker.named"] = is_named
        signals["speaker.other"] = spoken & ~is_named
        signals["speaker.mentioned"] = mentions & spoken
        signals["speaker.in_note"] = mentions & ~spoken
    lengths = catalog.subject_lengths.values[rows]
    if lengths.any():
        matched = np.bincount(
            catalog.positions(rows, field.subject_matches(question.all_terms)) + 1, minlength=len(rows) + 1
        )[1:]
        share = matched / np.maximum(lengths, 1)
        whole = (share == 1) * np.log1p(lengths)
        signals["subject.share"] = share
        signals["subject.whole"] = whole
        signals["subject.fullest"] = whole / max(float(whole.max()), 1e-9)
    return signals


def _neighbour_signals(
    field: Field, context: Array, window: Array, keywords: Array, meaning: Array | None, presence: Array
) -> Signals:
    catalog = field.catalog
    exists = window >= 0
    speakers = catalog.speakers.values[context[window]]
    same_speaker = exists & (speakers == speakers[0])
    answers = exists[1] & (catalog.traits.values[context[window[1]]] & traits.ASKS > 0)
    near = presence[window] * exists[..., None]
    pair = np.maximum(near[0], near[1])
    signals = {
        "neighbours.coverage_before": (pair - near[0]) @ field.shares,
        "neighbours.coverage": (near.max(axis=0) - near[0]) @ field.shares,
        "style.answers": answers,
        "style.opens": ~exists[1] & exists[2],
        "style.near_opening": ~exists[4] & exists[2],
        "style.closes": ~exists[3] & exists[1],
        "style.continues": same_speaker[1],
    }
    for name, scores in (
        ("keywords", keywords),
        ("meaning", None if meaning is None else np.minimum(np.maximum(meaning, 0), 10) / 4),
    ):
        if scores is not None:
            _, before, after, two_after, two_before = around = scores[window] * exists
            signals[f"neighbours.{name}_before"] = before
            signals[f"neighbours.{name}_asked"] = before * answers
            signals[f"neighbours.{name}_after"] = after
            signals[f"neighbours.{name}_two_before"] = two_before
            signals[f"neighbours.{name}_two_after"] = two_after
            signals[f"neighbours.{name}_same_speaker"] = (around * same_speaker)[1:].max(axis=0)
    return signals


def _thread_signals(field: Field, rows: Array, signals: Signals) -> Signals:
    """How well the whole session or document fits."""
    codes, matches = field.catalog.threads.codes.values, field.matches
    threads = distinct(codes[rows])
    own = threads.searchsorted(codes[rows])
    in_thread = threads[own] != 0
    place = np.full(len(field.catalog.threads.names), -1)
    place[threads] = np.arange(len(threads))
    counts = np.bincount(
        (place[codes[matches.rows]] + 1) * len(field.terms) + matches.terms,
        minlength=(len(threads) + 1) * len(field.terms),
    )
    counts = counts.reshape(len(threads) + 1, len(field.terms))[1:]
    found = {"session.coverage": (counts / (counts + 0.5) @ field.shares)[own] * in_thread}
    for name in ("keywords", "meaning"):
        if (scores := signals.get(f"{name}.score")) is not None:
            best = np.zeros(len(threads), scores.dtype)
            np.maximum.at(best, own, scores)
            found[f"session.{name}"] = (best[own] - scores) * in_thread
    return found
