"""The chance that the store holds what was asked for."""

import math
import re
from itertools import pairwise

import numpy as np

from yoriai.index import tokens, traits
from yoriai.recall.field import Field
from yoriai.recall.network import Network
from yoriai.recall.ranking import Ranking

MISS_BELOW = 0.3

_NAME = re.compile(rf"(?<=.)\b{traits.CASED_NAME}")
_CONSIDERED = 5
_READ_CHARS = 1_500


def signals(field: Field, ranking: Ranking) -> dict[str, float]:
    places = ranking.best(_CONSIDERED)
    rows, scores = ranking.rows[places], ranking.scores[places].tolist()
    presence, shares = field.presence(rows)[:-1], field.shares
    absent = (field.matches.frequencies == 0) & ~presence.any(axis=0)
    running = np.maximum.accumulate(presence) @ shares
    direct, best = ranking.evidence.signals, int(ranking.direct_scores.argmax())
    found = {
        "coverage": float(running[0]),
        "coverage_of_two": float(running[min(1, len(running) - 1)]),
        "coverage_of_five": float(running[-1]),
        "unmatched": float(absent @ shares),
        "unmatched_words": math.log1p(np.count_nonzero(absent)),
        "rarest_lacking": float((field.matches.rarities * (shares > 0) * (1 - presence[:2].max(axis=0))).max(initial=0))
        / 8,
        "keywords": math.log1p(field.keyword_scores[rows[0]]),
        "direct": float(ranking.direct.scores[best]) / 4,
        "share": max(scores[0], -4),
        "second_share": max(scores[1] if len(scores) > 1 else -8, -8) / 2,
        "terms": math.log1p(len(shares)),
        "population": math.log1p(field.population) / 4,
        "bridged": float(any(row in ranking.links for row in rows[:2].tolist())),
        "unspaced": float(not field.question.folded.isascii()),
    }
    for name in ("meaning.score", "keywords.related", "style.spoken", "time.inside", "speaker.named", "speaker.other"):
        if name in direct:
            found[name] = float(direct[name][best])
    if "subject.whole" in direct:
        found["subject"] = float(direct["subject.whole"].max())
    return found | _phrase_signals(field, rows[:2].tolist())


def _phrase_signals(field: Field, rows: list[int]) -> dict[str, float]:
    """Whether the question's names, and its neighbouring words, stand together in the best hits."""
    said = [
        term
        for record in field.records(rows)
        if record
        for term in tokens.terms(f"{record.title or record.speaker or ''} {record.content[:_READ_CHARS]}")
    ]
    pairs, asked = set(pairwise(said)), list(pairwise(tokens.terms(field.question.text)))
    found = {"pairs": sum(pair in pairs for pair in asked) / max(len(asked), 1)}
    if names := [own for name in _NAME.findall(field.question.text) if (own := tokens.terms(name))]:
        found["names_lacking"] = sum(own[0] not in said or not pairs.issuperset(pairwise(own)) for own in names) / len(
            names
        )
    return found


def estimate(field: Field, ranking: Ranking, network: Network) -> float:
    ids = [field.terms.index(id) for id in field.question.ids]
    chance = 1 / (1 + math.exp(-float(network.score(signals(field, ranking)).scores[0])))
    if not ids:
        return chance
    # An id is there or it is not, however like it the others look.
    return max(chance, 0.9) if field.matches.frequencies[ids].any() else min(chance, 0.05)
