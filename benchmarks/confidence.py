"""How well `confidence` tells a question from the same question with its evidence removed.

python -m benchmarks.confidence DATA [--sets hotpotqa jsquad]

The evidence is really erased from the store, and put back after each question.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

import yoriai
from benchmarks import data


def auroc(present, absent):
    ranks = rankdata(np.concatenate((present, absent)))[: len(present)]
    return (ranks.mean() - (len(present) + 1) / 2) / len(absent)


def calibration_error(present, absent, bins=10):
    chances, truth = np.concatenate((present, absent)), np.repeat([1, 0], len(present))
    which = np.minimum((chances * bins).astype(int), bins - 1)
    return np.abs(np.bincount(which, chances - truth)).sum() / len(chances)


def measure(folder, name):
    rows = []
    for scope in data.read_set(folder, name):
        with yoriai.open(":memory:", query_storage={"enabled": False}) as mem:
            memories = {memory["id"]: memory for memory in scope.memories}
            mem.add_many(scope.memories)
            for question in scope.questions:
                present = mem.search(question["question"], now=scope.now(question))
                for id in set(question["evidence"]):
                    mem.erase(id)
                absent = mem.search(question["question"], now=scope.now(question))
                mem.add_many(memories[id] for id in set(question["evidence"]))
                rows.append(
                    (
                        present.confidence,
                        absent.confidence,
                        present.is_miss,
                        absent.is_miss,
                        data.is_for_tuning(name, question),
                    )
                )
    return np.array(rows).T


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=["hotpotqa", "jsquad"])
    arguments = parser.parse_args()
    for name in arguments.sets:
        present, absent, wrongly_missed, missed, tuned = measure(arguments.data, name)
        held = tuned == 0
        print(
            f"{name}: AUROC {auroc(present, absent):.3f} (held out {auroc(present[held], absent[held]):.3f}),",
            f"calibration error {calibration_error(present, absent):.3f},",
            f"is_miss on {wrongly_missed.mean():.0%} with the evidence and {missed.mean():.0%} without",
            flush=True,
        )


if __name__ == "__main__":
    main()
