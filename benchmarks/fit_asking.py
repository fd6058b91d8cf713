"""Fits the spike and bypass models on the tuning questions, and writes inquiry/weights.json.

Run it after benchmarks.fit, since both read the ranking. benchmarks.asking gives the held-out figures.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

import yoriai.inquiry
from benchmarks import data
from yoriai.inquiry import bypass, loop, spikes
from yoriai.inquiry.fitted import Model

MULTI_HOP = ("hotpotqa", "musique", "twowiki", "jemhopqa")
WEIGHTS = Path(yoriai.inquiry.__file__).with_name("weights.json")

# Each term is held to its meaning, and to some say, whatever quirks the sets have.
SPIKE_BOUNDS = {"delta_ig": (1, None), "delta_ged": (None, -1), "link_cost": (None, -0.5)}
BYPASS_BOUNDS = {
    "share": (1, None),
    "coverage": (1, None),
    "covered_by_others": (None, -1),
    "names_a_subject": (None, 0),
}
BYPASSED_SINGLE_HOPS = 0.34
WRONG_BYPASS = 10
"""How many needless graph searches one bypass that loses evidence is as bad as."""


class Seen(NamedTuple):
    set: str
    direct_signals: dict
    is_confident: bool
    one_memory_answers: bool
    direct_missed: bool
    bridges_helped: bool
    crossings: list


def observe(mem, name, scope, question):
    request, signals = mem._request(question["question"], data.DEPTH[name], now=scope.now(question)), {}
    request.worth_bridging = lambda field, ranking: signals.update(bypass.signals(field, ranking))
    found = mem._retrieve(request)
    direct = [hit.id for hit in found]
    request.worth_bridging = None
    bridged = mem._retrieve(request)
    before, after = data.recall(question, direct), data.recall(question, [hit.id for hit in bridged])
    crossings = [own for _, own in spikes.crossings(bridged)]
    return Seen(
        name,
        signals,
        found.confidence >= loop.CONFIDENT,
        question["evidence"] == direct[:1],
        before < 1,
        after > before,
        crossings,
    )


def fit(groups, labels, weights, bounds):
    """Logistic regression, where an example is a group of signals and takes the score of its best."""
    values = np.array([[1, *(own[name] for name in bounds)] for group in groups for own in group])
    starts, signs = np.cumsum([0, *map(len, groups)])[:-1], 2 * np.array(labels) - 1

    def loss(fitted):
        scores = np.maximum.reduceat(values @ fitted, starts)
        return weights @ np.logaddexp(0, -signs * scores) / weights.mean() + 0.05 * fitted[1:] @ fitted[1:]

    bias, *fitted = (
        minimize(loss, np.zeros(len(bounds) + 1), bounds=[(None, None), *bounds.values()]).x.round(2).tolist()
    )
    return {"weights": dict(zip(bounds, fitted, strict=True)), "bias": bias, "threshold": 0.5}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, help="keep the stores here, to reuse them")
    arguments, seen = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for name in data.DEPTH:
            for scope in data.read_set(arguments.data, name):
                with data.load(arguments.work or scratch, name, scope) as mem:
                    tuning = (question for question in scope.questions if data.is_for_tuning(name, question))
                    seen += [observe(mem, name, scope, question) for question in tuning]

    crossed = [own for own in seen if own.set in MULTI_HOP and own.crossings]
    spike = fit(
        [own.crossings for own in crossed], [own.direct_missed for own in crossed], np.ones(len(crossed)), SPIKE_BOUNDS
    )

    judged = [own for own in seen if own.direct_signals]
    sizes = {name: sum(own.set == name for own in judged) for name in data.DEPTH}
    weights = np.array([(WRONG_BYPASS if own.bridges_helped else 1) / sizes[own.set] ** 0.5 for own in judged])
    gate = fit(
        [[own.direct_signals] for own in judged], [own.one_memory_answers for own in judged], weights, BYPASS_BOUNDS
    )
    chances = [Model(**gate).chance(own.direct_signals) * own.is_confident for own in judged if own.set == "jsquad"]
    gate["threshold"] = round(float(np.quantile(chances, 1 - BYPASSED_SINGLE_HOPS)), 3)

    WEIGHTS.write_text(json.dumps({"spike": spike, "bypass": gate}, indent=2) + "\n")
    print(WEIGHTS.read_text())


if __name__ == "__main__":
    main()
