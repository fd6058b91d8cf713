"""What each part of the ranking is worth: the weights are fitted again without it, and scored on held-out questions.

python -m benchmarks.ablation DATA --work FOLDER
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks import data, fit
from benchmarks.timing import print_table
from yoriai.recall.network import Network

SETS = ("locomo", "locomo-bursts", "temporal_memory", "hotpotqa", "musique", "jemhopqa", "jsquad", "timeqa")
PARTS = {
    "meaning": ("meaning", "neighbours.meaning", "session.meaning"),
    "related words": ("keywords.related",),
    "neighbours": ("neighbours",),
    "session": ("session",),
    "speaker": ("speaker",),
    "subject": ("subject",),
    "time": ("time",),
    "style": ("style",),
}


def recalls(cases, weights, hops=1):
    fitted, found = {name: Network(own) for name, own in weights.items()}, defaultdict(list)
    for case in cases:
        ranked = fit.rank(case.field("hybrid"), fitted, "hybrid", hops)
        best = ranked.rows[ranked.best(data.DEPTH[case.set.partition("-")[0]])]
        found[case.set].append(np.isin(case.evidence, best).mean())
    return [f"{np.mean(found[name]):.3f}" for name in SETS]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--work", required=True, type=Path)
    arguments = parser.parse_args()

    def cases(names, keep):
        return [case for name in names for case in fit.read_cases(arguments.data, arguments.work, name, keep)]

    tuning, held_out = (
        cases(fit.MIX, data.is_for_tuning),
        cases(SETS, lambda *question: not data.is_for_tuning(*question)),
    )
    everything = fit.fit_all(tuning, modes=["hybrid"], with_confidence=False, seeds=1)
    rows = [["everything", *recalls(held_out, everything)], ["no bridges", *recalls(held_out, everything, hops=0)]]
    examples = fit.examples_for(tuning, 0, fit.direct_examples, {}, "hybrid")
    for part, prefixes in PARTS.items():
        without = [
            example._replace(
                signals={name: own for name, own in example.signals.items() if not name.startswith(prefixes)}
            )
            for example in examples
        ]
        rows.append([f"no {part}", *recalls(held_out, {**everything, "hybrid": fit.fit_direct(without, seeds=1)})])
    commercial = fit.fit_all(fit.commercial(tuning), modes=["hybrid"], with_confidence=False, seeds=1)
    rows.append(["no non-commercial data", *recalls(held_out, commercial)])
    print_table(["", *SETS], rows)


if __name__ == "__main__":
    main()
