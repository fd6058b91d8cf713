"""Fits the ranking's weights on the tuning half of each set, and writes src/yoriai/recall/weights.json.

python -m benchmarks.fit DATA --work FOLDER
"""

import argparse
import json
import pickle
import random
from collections import Counter
from dataclasses import replace
from datetime import UTC
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import data, training
from benchmarks.training import Example
from yoriai.index.block import Block
from yoriai.index.catalog import Catalog
from yoriai.ledger import memories, vectors
from yoriai.model import clock
from yoriai.providers import reranker
from yoriai.recall import candidates, confidence, deep, hits, network, question, ranking, signals
from yoriai.recall.field import Field
from yoriai.recall.network import Network
from yoriai.recall.request import Request

WEIGHTS = Path(network.__file__).with_name("weights.json")

# How much each set counts: in direct ranking, in bridges, in confidence, and in the deep reranking.
MIX = {
    "locomo": (3, 0.5, 0.6, 3),
    "locomo-mixed": (1, 0.1, 0, 0),
    "locomo-bursts": (1, 0.1, 0, 0),
    "temporal_memory": (0.5, 0.1, 0.2, 0.4),
    "hotpotqa": (0.6, 1.5, 1.5, 1),
    "hotpotqa-stripped": (0.3, 0.5, 0.5, 0),
    "musique": (0.5, 1.5, 0.4, 1),
    "musique-stripped": (0, 0.5, 0, 0),
    "twowiki": (0.3, 0.7, 0.3, 0.4),
    "jemhopqa": (0.4, 1, 0.3, 0),
    "jemhopqa-stripped": (0, 0.3, 0, 0),
    "jsquad": (0.7, 0.6, 1.5, 0),
    "cmrc2018": (0.3, 0.2, 0.3, 0),
    "timeqa": (0.7, 0.3, 0.1, 0.5),
}
NON_COMMERCIAL = ("locomo", "temporal_memory")
PARAPHRASED = 0.15
SMALL_STORES = (1, 2, 4, 8, 30, 100)


class Case(NamedTuple):
    """One question, ready to be searched."""

    set: str
    source: dict
    request: Request
    question: question.Question
    vector: np.ndarray
    evidence: np.ndarray
    ledger: object
    catalog: Catalog

    def field(self, mode, allowed=None):
        allowed = np.ones(len(self.catalog), bool) if allowed is None else allowed
        return Field(self.ledger, self.catalog, allowed, self.question, self.vector if mode == "hybrid" else None)


def read_cases(folder, work, name, keep=data.is_for_tuning):
    cases, shared = [], {}
    for scope in data.read_set(folder, name):
        asked = [source for source in scope.questions if keep(name, source)]
        if not asked:
            continue
        mem = data.load(work, name, scope, **shared)
        shared["storage"], workspace = mem.storage, mem._workspace
        state = workspace.ledger.state()
        row_of = {entry.id: row for row, entry in enumerate(mem.entries())}
        moments = [now and clock.parse_time(now, UTC) for now in map(scope.now, asked)]
        requests = [Request(source["question"], now=now) for source, now in zip(asked, moments, strict=True)]
        questions = [question.read(request, state) for request in requests]
        embedded = workspace.embed_queries([own.gist for own in questions], state.space)
        with workspace.catalog() as catalog:
            for source, *parts in zip(asked, requests, questions, embedded, strict=True):
                evidence = np.unique([row_of[id] for id in source["evidence"]])
                cases.append(Case(name, source, *parts, evidence, workspace.ledger, catalog))
    return cases


def rank(field, fitted, mode, hops, pool=48):
    seeds = candidates.propose(field, pool)
    if not len(seeds):
        return None
    ranked = ranking.rank_directly(field, seeds, fitted[mode], {})
    for _ in range(hops):
        if followed := ranking.next_links(field, ranked):
            ranking.add_links(field, ranked, *followed, fitted[f"{mode} bridges"])
    return ranked


def direct_examples(case, fitted, mode):
    for variant, weight in ((case, 1.0), *([(paraphrased(case), PARAPHRASED)] if mode == "hybrid" else [])):
        field = variant.field(mode)
        if len(seeds := candidates.propose(field, case.request.pool)):
            evidence = signals.gather(field, seeds)
            if (labels := np.isin(evidence.rows, case.evidence)).any():
                yield Example(evidence.signals, labels, weight)


def paraphrased(case):
    """As if asked in other words: the vector stays, but the evidence shares no word with the question.

    These sets' questions were written while looking at their evidence, which users' are not.
    """
    keywords, speakers = case.catalog.keywords, case.catalog.speakers_by_term
    words = {
        term
        if term in speakers or not np.isin(case.evidence, keywords.rows(term)).any()
        else f"{term} (reworded)": word
        for term, word in case.question.words.items()
    }
    return case._replace(question=replace(case.question, words=words, all_terms=frozenset(words), ids=[]))


def bridge_examples(case, fitted, mode):
    """The first hop, and later ones once there are weights to take the first with."""
    field = case.field(mode)
    ranked = rank(field, fitted, mode, hops=0)
    for _ in range(deep.HOPS if ranked else 0):
        if not (followed := ranking.next_links(field, ranked)):
            return
        links = followed[1]
        rows = np.concatenate((ranked.rows, np.setdiff1d(links.targets, ranked.rows)))
        before = np.concatenate((ranked.scores, np.full(len(rows) - len(ranked.rows), -np.inf)))
        if (labels := np.isin(rows, case.evidence)).any():
            targets = field.catalog.positions(rows, links.targets)
            yield Example(links.signals, labels[targets], rivals=(targets, before, labels))
        if f"{mode} bridges" not in fitted:
            return
        ranking.add_links(field, ranked, *followed, fitted[f"{mode} bridges"])


def confidence_examples(case, fitted, mode, everything):
    """The question with its evidence and without, in the whole store and in a small sample of it."""
    dice = random.Random(case.question.text)
    others = np.setdiff1d(np.arange(len(case.catalog)), case.evidence).tolist()
    allowed = np.isin(np.arange(len(case.catalog)), others)
    fields = [(case.field(mode), True, 1.0), (case.field(mode, allowed), False, 1.0)]
    if mode == "hybrid" and dice.random() < 0.3:
        fields += [(paraphrased(case).field(mode), True, 0.5), (paraphrased(case).field(mode, allowed), False, 0.5)]
    if dice.random() < 0.3:  # a store about something else altogether
        elsewhere = dice.choice(everything)
        if elsewhere.catalog.space == case.catalog.space and elsewhere.set[:4] != case.set[:4]:
            rows = dice.sample(range(len(elsewhere.catalog)), min(len(elsewhere.catalog), dice.choice(SMALL_STORES)))
            strange = case._replace(catalog=elsewhere.catalog, ledger=elsewhere.ledger)
            fields.append((small_store(strange, sorted(rows)).field(mode), False, 0.5))
    sample = dice.sample(others, min(len(others), dice.choice(SMALL_STORES) + len(case.evidence)))
    for rows, label in ((sample[len(case.evidence) + 1 :] + case.evidence.tolist(), True), (sample[1:], False)):
        if rows and dice.random() < 0.5:
            asked = paraphrased(case) if mode == "hybrid" and dice.random() < 0.3 else case
            fields.append((small_store(asked, sorted(rows)).field(mode), label, 1.0))
    for field, label, weight in fields:
        if ranked := rank(field, fitted, mode, hops=1):
            yield Example(confidence.signals(field, ranked), np.array([label]), weight)


def small_store(case, rows):
    space, seqs = case.catalog.space, case.catalog.seqs.values[rows].tolist()
    records = sorted(memories.readable_by(case.ledger, "seq", seqs))
    catalog = Catalog(space)
    catalog.append(Block.build(records, vectors.of(case.ledger, space.number, seqs), space.dimensions))
    return case._replace(catalog=catalog)


def deep_examples(case, fitted, mode, relevance):
    field = case.field(mode)
    ranked = rank(field, fitted, mode, deep.HOPS, 2 * case.request.pool)
    shortlist = hits.shortlist(field, case.request, ranked, deep.SHORTLIST)
    if pairs := deep.pairs(field, ranked, shortlist):
        labels = np.isin([candidate.row for candidate in shortlist[: len(pairs.texts)]], case.evidence)
        if labels.any():
            yield Example(deep.signals(pairs, relevance([(pairs.question, text) for text in pairs.texts])), labels)


class RememberedRelevance:
    """The cross-encoder is most of a fit's time, and its answers never change."""

    def __init__(self, path):
        self.path = path
        self.known = pickle.loads(path.read_bytes()) if path.exists() else {}

    def __call__(self, pairs):
        if new := [pair for pair in pairs if pair not in self.known]:
            self.known.update(zip(new, reranker.relevance(new).tolist(), strict=True))
        return np.array([self.known[pair] for pair in pairs])

    def save(self):
        self.path.write_bytes(pickle.dumps(self.known))


@cache
def rising(name):
    """More evidence must never lower a score, whatever the tuning data happens to show."""
    if name in ("meaning.like_the_best",):
        return False
    return name.startswith(
        ("keywords", "meaning", "neighbours", "time", "reranker", "coverage", "subject")
    ) or name in (
        *("speaker.named", "standing", "pairs"),
        *("bridge.rarity", "bridge.about", "bridge.gain", "bridge.source_share"),
    )


def examples_for(cases, column, examples_of, *arguments):
    sizes = Counter(case.set for case in cases)
    return [
        example._replace(weight=example.weight * MIX[case.set][column] / sizes[case.set])
        for case in cases
        if MIX[case.set][column]
        for example in examples_of(case, *arguments)
    ]


def fit_direct(examples, seeds):
    return training.fit(examples, training.listwise, rising=rising, hidden=6, decay=5e-3, seeds=seeds)


def fit_all(cases, *, modes=("hybrid", "keywords"), with_confidence=True, seeds=3):
    weights, fitted = {}, {}

    def keep(name, own):
        weights[name], fitted[name] = own, Network(own)

    for mode in modes:
        keep(mode, fit_direct(examples_for(cases, 0, direct_examples, fitted, mode), seeds))
        for _ in range(2 if with_confidence else 1):
            examples = examples_for(cases, 1, bridge_examples, fitted, mode)
            keep(
                f"{mode} bridges",
                training.fit(examples, training.through_links, rising=rising, hidden=6, start=-7, seeds=seeds),
            )
        if with_confidence:
            examples = examples_for(cases, 2, confidence_examples, fitted, mode, cases)
            keep(
                f"{mode} confidence",
                training.fit(examples, training.pointwise, rising=rising, hidden=5, batch=256, steps=500, seeds=seeds),
            )
    return weights


def fit_deep(cases, weights, work):
    relevance, fitted = (
        RememberedRelevance(work / "relevance.pickle"),
        {name: Network(own) for name, own in weights.items()},
    )
    examples = examples_for(cases, 3, deep_examples, fitted, "hybrid", relevance)
    relevance.save()
    return training.fit(examples, training.listwise, rising=rising, hidden=3, decay=5e-4, seeds=3)


def commercial(cases):
    return [case for case in cases if not case.set.startswith(NON_COMMERCIAL)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--work", required=True, type=Path, help="a folder for the stores, which are kept")
    parser.add_argument("--commercial-only", action="store_true", help="leave out the non-commercial sets")
    parser.add_argument("--deep-only", action="store_true", help="keep the other weights as they are")
    arguments = parser.parse_args()
    cases = [case for name in MIX for case in read_cases(arguments.data, arguments.work, name)]
    cases = commercial(cases) if arguments.commercial_only else cases
    weights = json.loads(WEIGHTS.read_text()) if arguments.deep_only else fit_all(cases)
    weights["deep"] = fit_deep(cases, weights, arguments.work)
    WEIGHTS.write_text(json.dumps(weights).replace('], "', '],\n"') + "\n")


if __name__ == "__main__":
    main()
