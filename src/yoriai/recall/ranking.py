"""Scoring: direct evidence first, then what the best hits lead to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from yoriai.index.arrays import Array, distinct
from yoriai.recall import bridges, signals
from yoriai.recall.bridges import Links
from yoriai.recall.field import Field
from yoriai.recall.network import Network, Scored, log_shares
from yoriai.recall.signals import Evidence, Signals

# These are set, not fitted: the evaluation data has no ids, importance or feedback.
_ID_BONUS = 8.0
_IMPORTANCE_BONUS = 1.5
_FEEDBACK_BONUS = 5.0
_FEEDBACK_PENALTY = 15.0  # it must unseat a leader, however far ahead

SOURCES = 4
_WEAKEST_SOURCE = -5.0


class Link(NamedTuple):
    """The strongest way that a row was reached."""

    source: int
    name: str
    rarity: float
    gain: float
    score: float


@dataclass
class Ranking:
    """Scores are logs of shares: a difference of 1 makes a memory e times as likely to be wanted."""

    evidence: Evidence
    direct: Scored
    bonuses: Signals
    direct_scores: Array
    rows: Array
    """Every candidate. Those that only a bridge found come after the evidence's rows."""
    scores: Array
    followed: list[int] = field(default_factory=list)
    links: dict[int, Link] = field(default_factory=dict)
    order: Array | None = None

    def best(self, count: int) -> Array:
        """Places in `rows`, best first. The later memory wins a tie."""
        if self.order is None:
            self.order = np.lexsort((self.rows, self.scores))[::-1]
        return self.order[:count]


def rank_directly(field: Field, seeds: Array, network: Network, nudges: Mapping[int, float]) -> Ranking:
    evidence = signals.gather(field, seeds)
    direct, rows, question = network.score(evidence.signals), evidence.rows, field.question
    bonuses: Signals = {"importance": _IMPORTANCE_BONUS * (field.catalog.importances.values[rows] - 0.5)}
    if question.ids:
        bonuses["id"] = _ID_BONUS * evidence.presence[:, [field.terms.index(id) for id in question.ids]].max(axis=1)
    if nudges:
        nudge = np.array([nudges.get(row, 0.0) for row in rows.tolist()])
        bonuses["feedback"] = nudge * np.where(nudge > 0, _FEEDBACK_BONUS, _FEEDBACK_PENALTY)
    scores = log_shares(direct.scores + np.add.reduce(list(bonuses.values())))
    return Ranking(evidence, direct, bonuses, scores, rows, scores.copy())


def next_links(field: Field, ranking: Ranking, count: int = SOURCES) -> tuple[Array, Links] | None:
    """The best rows that have not been followed yet, and where they lead."""
    places = [
        place
        for place in ranking.best(count).tolist()
        if ranking.scores[place] > _WEAKEST_SOURCE and ranking.rows[place] not in ranking.followed
    ]
    sources = ranking.rows[places]
    ranking.followed += sources.tolist()
    links = bridges.follow(field, sources, ranking.scores[places]) if places else None
    if links is None:
        return None
    places_before = field.catalog.positions(ranking.rows, links.targets)
    links.signals["bridge.standing"] = np.where(
        places_before < 0, -3, np.maximum(ranking.scores[places_before] / 4, -3)
    )
    links.signals["bridge.second_hop"] = np.array([row in ranking.links for row in sources.tolist()])[links.sources]
    return sources, links


def add_links(field: Field, ranking: Ranking, sources: Array, links: Links, network: Network) -> None:
    positions = field.catalog.positions
    scores = network.score(links.signals).scores
    places = positions(ranking.rows, links.targets)
    if len(new_rows := distinct(links.targets[places < 0])):
        ranking.rows = np.concatenate((ranking.rows, new_rows))
        ranking.scores = np.concatenate((ranking.scores, [-np.inf] * len(new_rows)))
        places = positions(ranking.rows, links.targets)
    # A link is reported only where it counts for more than all the other evidence.
    decisive = (scores > ranking.scores[places]).nonzero()[0]
    for number in decisive[scores[decisive].argsort()].tolist():
        rarity, gain = (float(links.signals[name][number]) for name in ("bridge.rarity", "bridge.gain"))
        source = int(sources[links.sources[number]])
        ranking.links[int(links.targets[number])] = Link(
            source, links.names[number], rarity, gain, float(scores[number])
        )
    np.logaddexp.at(ranking.scores, places, scores)
    ranking.order = None
