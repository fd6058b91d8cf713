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
    keywords, presence = field.keywords(rows)
    covered = np.logical_or.accumulate(presence)
    running, second = (covered @ field.shares).tolist(), min(1, len(rows) - 1)
    absent = (field.matches.frequencies == 0) & ~(covered[-1] | field.is_name)
    direct, best = ranking.evidence.signals, int(ranking.direct_scores.argmax())
    found = {
        "coverage": running[0],
        "coverage_of_two": running[second],
        "coverage_of_five": running[-1],
        "unmatched": float(absent @ field.shares),
        "rarest_lacking": max(field.matches.rarities[~covered[second]].tolist(), default=0) / 8,
        "keywords": math.log1p(float(keywords[0]) * field.best_keyword_score),
        "direct": float(ranking.direct.scores[best]) / 4,
        "share": max(scores[0], -4),
        "second_share": max(scores[1] if second else -8, -8) / 2,
        "terms": math.log1p(len(field.terms)),
        "population": math.log1p(field.population) / 4,
        "few_memories": 1 / math.sqrt(field.population),
        "bridged": float(any(row in ranking.links for row in rows[:2].tolist())),
        "unspaced": float(not field.question.folded.isascii()),
    }
    for name in ("meaning.score", "keywords.related", "style.spoken", "time.inside", "speaker.named", "speaker.other"):
        if name in direct:
            found[name] = float(direct[name][best])
    if field.probe:
        found["meaning.closeness"] = field.closeness(4 * found["meaning.score"])
    if "subject.whole" in direct:
        found["subject"] = float(direct["subject.whole"].max())
    # In a small store most words are absent, and any that match stand out.
    found["coverage_among_few"] = found["coverage"] * found["few_memories"] ** 0.5
    return found | _phrase_signals(field, rows[:2].tolist())


def _phrase_signals(field: Field, rows: list[int]) -> dict[str, float]:
    """Whether the question's names, and its neighbouring words, stand together in the best hits."""
    texts = (
        f"{record.title or record.speaker or ''} {record.content[:_READ_CHARS]}"
        for record in field.records(rows)
        if record
    )
    said, folded = tokens.normalise(" ".join(texts)), field.question.folded.rstrip("?。")
    words = folded.split()
    pairs = (
        list(map(" ".join, pairwise(words)))
        if len(words) > 2
        else [folded[at : at + 4] for at in range(len(folded) - 3)]
    )
    found = {"pairs": sum(map(said.__contains__, pairs)) / max(len(pairs), 1)}
    if names := _NAME.findall(field.question.text):
        found["names_lacking"] = sum(tokens.normalise(name).removesuffix("'s") not in said for name in names) / len(
            names
        )
    return found


def estimate(field: Field, ranking: Ranking, network: Network) -> float:
    ids = [field.terms.index(id) for id in field.question.ids]
    evidence = signals(field, ranking)
    chance = 1 / (1 + math.exp(-float(network.score(evidence).scores[0])))
    # The fit saw only whole questions. A few words that are all there, or a day that has memories, is a hit too.
    asks_for_a_day = (
        evidence.get("time.inside", 0) > 0.5 and len(field.question.shown(field.question.words.values())) <= 2
    )
    if evidence["coverage"] > 0.99 or (asks_for_a_day and not evidence.get("names_lacking")):
        chance = 0.5 + chance / 2
    if not ids:
        return chance
    # An id is there or it is not, however like it the others look.
    return max(chance, 0.9) if field.matches.frequencies[ids].any() else min(chance, 0.05)
