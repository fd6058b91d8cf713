"""Judging whether one memory clearly answers, so that the graph need not be searched."""

import math

from yoriai.inquiry.fitted import model
from yoriai.recall.field import Field
from yoriai.recall.ranking import Ranking

_RIVALS = 5


def signals(field: Field, ranking: Ranking) -> dict[str, float]:
    places = ranking.best(_RIVALS)
    presence = field.keywords(ranking.rows[places])[1]
    coverage, subjects = float(presence[0] @ field.shares), ranking.evidence.signals.get("subject.whole")
    return {
        "share": math.exp(ranking.scores[places[0]]),
        "coverage": coverage,
        "covered_by_others": float(presence.max(axis=0) @ field.shares) - coverage,
        # A question that names what a memory is about often asks about something that it merely mentions.
        "names_a_subject": 0.0 if subjects is None else float(subjects.max()),
    }


class Gate:
    """Looks at one attempt's direct ranking, as `Request.worth_bridging`."""

    def __init__(self, may_bypass: bool, min_similarity: float) -> None:
        self._may_bypass = may_bypass
        self._min_similarity = min_similarity
        self.bypassed = False
        self.leader_is_too_far = False
        """The radius leaves out the very memory that the search's confidence rests on."""

    def __call__(self, field: Field, ranking: Ranking) -> bool:
        if field.probe:
            similarity = field.catalog.vectors.similarities(ranking.rows[ranking.best(1)], field.probe)[0]
            self.leader_is_too_far = bool(similarity < self._min_similarity)
        if self._may_bypass and not self.leader_is_too_far:
            fitted = model("bypass")
            self.bypassed = fitted.chance(signals(field, ranking)) >= fitted.threshold
        return not self.bypassed
