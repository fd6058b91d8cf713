"""Recall@k through the public interface, on default settings, beside three baselines.

python -m benchmarks.recall DATA [--sets locomo jsquad] [--efforts fast normal deep]

DATA is a folder of sets, or LoCoMo's published locomo10.json.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks import baselines, data


def measure(folder, work, name, efforts, with_baselines):
    """Each system's recall on each question, and whether each question was held out."""
    depth, recalls, held_out = data.DEPTH[name.partition("-")[0]], defaultdict(list), []
    for scope in data.read_set(folder, name):
        retrieved = baselines.rankings(scope, depth) if with_baselines else {}
        with data.load(work, name, scope) as mem:
            for effort in efforts:
                results = (
                    mem.search(q["question"], limit=depth, effort=effort, now=scope.now(q)) for q in scope.questions
                )
                retrieved[effort] = [[hit.id for hit in found] for found in results]
        for system, ids in retrieved.items():
            recalls[system] += map(data.recall, scope.questions, ids)
        held_out += [not data.is_for_tuning(name, question) for question in scope.questions]
    return {system: np.array(values) for system, values in recalls.items()}, np.array(held_out)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", help="also variants, such as locomo-bursts or hotpotqa-stripped")
    parser.add_argument("--efforts", nargs="*", default=["fast", "normal"])
    parser.add_argument("--no-baselines", action="store_true")
    parser.add_argument("--work", type=Path, help="keep the stores here, to reuse them")
    arguments = parser.parse_args()
    print("Recall over all questions, and in brackets over those held out from tuning.")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.sets or (["locomo"] if arguments.data.is_file() else data.DEPTH):
            recalls, held_out = measure(
                arguments.data, arguments.work or scratch, name, arguments.efforts, not arguments.no_baselines
            )
            cells = (f"{system} {own.mean():.3f} ({own[held_out].mean():.3f})" for system, own in recalls.items())
            print(f"{name}@{data.DEPTH[name.partition('-')[0]]} n={len(held_out)}", *cells, sep="  ", flush=True)


if __name__ == "__main__":
    main()
