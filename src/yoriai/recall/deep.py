"""effort="deep": a cross-encoder reads the best hits, alone and with what leads up to them."""

from typing import NamedTuple

import numpy as np

from yoriai.index import passages, traits
from yoriai.index.arrays import Array
from yoriai.index.language import is_foreign
from yoriai.ledger.records import Record
from yoriai.providers import reranker
from yoriai.recall.field import Field
from yoriai.recall.hits import Candidate, as_shares, score_of
from yoriai.recall.network import Network, log_shares
from yoriai.recall.ranking import Ranking
from yoriai.recall.signals import Signals

HOPS = 3
SHORTLIST = 40

# Reading costs by the character, so long hits make the list shorter.
_BUDGET_CHARS = 15_000
_TEXT_CHARS = 800
_LEAD_IN_CHARS = 140
_QUESTION_CHARS = 400


class Pairs(NamedTuple):
    """What to read, for the first of the candidates."""

    question: str
    texts: list[str]
    signals: Signals


def pairs(field: Field, ranking: Ranking, candidates: list[Candidate]) -> Pairs | None:
    """None where the model cannot read the language: it would only add noise."""
    rows = np.array([candidate.row for candidate in candidates], np.intp)
    before = field.catalog.threads.before.values[rows]
    before = np.where((before >= 0) & field.allowed[before], before, rows).tolist()
    texts, spent = [], 0
    for candidate, row, previous in zip(candidates[:SHORTLIST], before, field.records(before), strict=False):
        record, lead_in = candidate.record, ""
        if link := ranking.links.get(candidate.row):
            source = field.records([link.source])[0]
            lead_in = _labelled(source, _sentence_with(link.name, source)) if source else ""
        elif previous and row != candidate.row:
            lead_in = _labelled(
                previous,
                previous.content[-_LEAD_IN_CHARS:].partition(" ")[2]
                if len(previous.content) > _LEAD_IN_CHARS
                else previous.content,
            )
        text = record.content if len(record.content) <= _TEXT_CHARS else candidate.hit.passage
        texts.append(f"{lead_in} {_labelled(record, text)}".strip())
        if (spent := spent + len(texts[-1])) > _BUDGET_CHARS:
            break
    if not texts or is_foreign(field.question.text) or 4 * sum(map(is_foreign, texts)) > len(texts):
        return None
    read = rows[: len(texts)]
    signals = {
        "standing": np.array([candidate.log_share for candidate in candidates[: len(texts)]]) / 4,
        "bridged": np.array([row in ranking.links for row in read.tolist()]),
        "spoken": field.catalog.traits.values[read] & traits.SPOKEN > 0,
    }
    # The cross-encoder cannot see who spoke or when, so those keep a say of their own.
    places = field.catalog.positions(ranking.evidence.rows, read)
    for name, values in ranking.evidence.signals.items():
        if name.startswith(("speaker", "time", "style")):
            signals[name] = values[places] * (places >= 0)
    return Pairs(field.question.text[:_QUESTION_CHARS], texts, signals)


def signals(pairs: Pairs, relevance: Array) -> Signals:
    lead = (relevance - relevance.max()) / 8
    return {
        **pairs.signals,
        "reranker.score": relevance / 8,
        "reranker.lead": lead,
        "reranker.in_chat": lead * pairs.signals["spoken"],
    }


def rerank(candidates: list[Candidate], pairs: Pairs, network: Network) -> list[Candidate]:
    relevance = reranker.relevance([(pairs.question, text) for text in pairs.texts])
    shares = log_shares(network.score(signals(pairs, relevance)).scores)
    lifts = 1 / (1 + np.exp(-relevance / 3))
    read = []
    for place in np.argsort(-shares, kind="stable").tolist():
        hit = candidates[place].hit
        hit.score = score_of(float(shares[place]))
        hit.why.signals = as_shares({**hit.why.signals, "reranker": float(lifts[place])})
        read.append(candidates[place]._replace(log_share=float(shares[place])))
    unread = [
        candidate._replace(log_share=min(candidate.log_share, read[-1].log_share))
        for candidate in candidates[len(read) :]
    ]
    for candidate in unread:
        candidate.hit.score = score_of(candidate.log_share)
    return read + unread


def _labelled(record: Record, text: str) -> str:
    label = record.title or record.speaker
    return f"{label}: {text}" if label else text


def _sentence_with(name: str, record: Record) -> str:
    sentence = next((sentence for sentence in passages.sentences(record.content[:4_000]) if name in sentence), "")
    start = max(0, sentence.find(name) + len(name) - 2 * _LEAD_IN_CHARS)
    return sentence[start : start + 2 * _LEAD_IN_CHARS].strip()
