"""Two adjustments to the order of the best hits: an update leads what it updates, and a list gets variety."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from yoriai.index import tokens
from yoriai.index.arrays import Array
from yoriai.recall.hits import Candidate, as_shares
from yoriai.recall.question import Question

Vectors = Mapping[int, Array] | None
"""Each candidate's vector, by its row."""

_LIST = re.compile(
    r"\b(?:list|all (?:the|of|my|our)|how many|(?:what|which) (?:are|were)"
    r"|(?:what|which) (?:\w+ ){0,2}?(?!does|was|has|is|his|this)\w{2,}[^s\W]s (?:do|does|did|has|have|are|were|of))\b"
    r"|一覧|すべて|全て|全部|どんな|いくつ|挙げ|哪些"
)
_ABOUT_THE_PAST = re.compile(
    r"\b(?:did|was|were|had|before|previous(?:ly)?|used to|first|original(?:ly)?|earlier|old|former(?:ly)?)\b"
    r"|以前|最初|元々|前は|でした|だった"
)
_ABOUT_NOW = re.compile(r"\b(?:now|current(?:ly)?|latest|still|these days)\b|現在|今|最新")
_ANNOUNCES_A_CHANGE = re.compile(
    r"\b(?:now|no longer|any ?more|instead|moved|changed|switched|updated?|replaced"
    r"|postponed|rescheduled|renamed|correction)\b"
    r"|変更|変わ|変え|延期|引っ越|移転|転職|になった|になりました|今は|訂正",
    re.IGNORECASE,
)
_COMPARED = 5
_CLOSE_CALL = 4.0
_SAME_TOPIC = 0.7
_REPEATED_MEANING = 0.8
_REPEATED_WORDS = 0.65
_REPEAT_PENALTY = 12.0


def asks_for_a_list(question: Question) -> bool:
    return bool(_LIST.search(question.folded))


def with_variety(candidates: Sequence[Candidate], vectors: Vectors, count: int) -> list[Candidate]:
    """Greedy: each pick lowers the hits that say nearly the same thing."""
    if vectors is None:
        likeness = _word_overlap(candidates)
    else:
        matrix = np.array([vectors[candidate.row] for candidate in candidates])
        likeness = matrix @ matrix.T
    repeat = _REPEATED_WORDS if vectors is None else _REPEATED_MEANING
    penalties = _REPEAT_PENALTY * np.maximum(likeness - repeat, 0) / (1 - repeat)
    scores, repeats = np.array([candidate.log_share for candidate in candidates]), np.zeros(len(candidates))
    picked = []
    for _ in range(min(count, len(candidates))):
        picked.append(best := int((scores - repeats).argmax()))
        repeats += penalties[best] / len(picked)
        scores[best] = -np.inf
    return [candidates[place] for place in picked]


def with_updates_first(question: Question, candidates: list[Candidate], vectors: Vectors) -> list[Candidate]:
    """Put a later statement ahead of the best hit, when it says the same thing differently."""
    if (
        len(candidates) < 2
        or question.date
        or (_ABOUT_THE_PAST.search(question.folded) and not _ABOUT_NOW.search(question.folded))
    ):
        return candidates
    leader = 0
    for place in range(1, min(_COMPARED, len(candidates))):
        cosine = None if vectors is None else float(vectors[candidates[leader].row] @ vectors[candidates[place].row])
        if _updates(candidates[leader], candidates[place], cosine):
            leader = place
    if leader:
        why = candidates[leader].hit.why
        why.signals = as_shares({**why.signals, "update": 0.5})
        candidates.insert(0, candidates.pop(leader))
    return candidates


def _updates(old: Candidate, new: Candidate, cosine: float | None) -> bool:
    before, after = old.record, new.record
    if (after.happened_at, after.origin) < (before.happened_at, before.origin):
        return False
    is_pinned = old.hit.why.signals.keys() & {"id", "feedback"}
    if is_pinned or (after.title, after.speaker) != (before.title, before.speaker):
        return False
    gap, covers = old.log_share - new.log_share, new.hit.why.coverage >= old.hit.why.coverage - 1e-6
    if _ANNOUNCES_A_CHANGE.search(new.hit.passage):
        # Sharing a subject is not enough: "Aiko now has a cat" says nothing of where she lives.
        opening = _opening(new)
        shared = set(tokens.terms(" ".join(set(old.hit.why.words) & set(new.hit.why.words)))) - set(opening)
        same_topic = (cosine or 0) > _SAME_TOPIC or (shared and _word_overlap([old, new])[0, 1] > 0.3)
        return bool(same_topic and (covers or opening == _opening(old)))
    return (
        covers
        and gap < _CLOSE_CALL
        and after.happened_at > before.happened_at
        and _word_overlap([old, new])[0, 1] >= 0.5
    )


def _opening(candidate: Candidate) -> list[str]:
    """A statement's first word, past any article, is usually who or what it is about."""
    terms = tokens.terms(_ANNOUNCES_A_CHANGE.sub("", candidate.hit.passage))
    return [term for term in terms[:2] if term not in ("the", "a", "an")][:1]


def _word_overlap(candidates: Sequence[Candidate]) -> Array:
    sets = [set(tokens.key_terms(candidate.hit.passage)) for candidate in candidates]
    return np.array([[2 * len(one & other) / max(len(one) + len(other), 1) for other in sets] for one in sets])
