"""Feedback on half of LoCoMo's questions, and recall@10 on the other half.

Figures in brackets are on the five conversations that the learning was not tuned on.
"""

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np

import yoriai
from benchmarks import data

TEACHERS = {"all the evidence is marked useful": False, "only hits are rated": True}


def measure(mem, scope, only_hits, seed):
    """For each untaught question: recall before and after, whether it shares evidence, and whether it is held out."""

    def search(question):
        return mem.search(question["question"], now=scope.now(question))

    def recalls(questions):
        return [data.recall(question, [hit.id for hit in search(question)]) for question in questions]

    questions = random.Random(seed).sample(scope.questions, len(scope.questions))
    taught, tested = questions[::2], questions[1::2]
    before = recalls(tested)
    for question in taught:
        found = search(question)
        hits = [hit.id for hit in found]
        useful = [id for id in question["evidence"] if id in hits or not only_hits]
        mem.feedback(found.query_id, useful=useful, not_useful=[id for id in hits if id not in useful])
    evidence = {id for question in taught for id in question["evidence"]}
    shares = [not evidence.isdisjoint(question["evidence"]) for question in tested]
    held_out = [not data.is_for_tuning("locomo", question) for question in tested]
    return zip(before, recalls(tested), shares, held_out, strict=True)


def report(name, before, after, rows, held_out):
    def change(rows):
        old, new = before[rows].mean(), after[rows].mean()
        return f"{old:.3f} to {new:.3f}, misses {(1 - new) / (1 - old) - 1:+.0%}"

    print(f"  {name}, n={rows.sum()}: {change(rows)} ({change(rows & held_out)})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--splits", type=int, default=3, help="random halvings to pool")
    parser.add_argument("--work", type=Path, help="keep the stores here, to reuse them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for teacher, only_hits in TEACHERS.items():
            rows = []
            for scope in data.read_set(arguments.data, "locomo"):
                with data.load(arguments.work or scratch, "locomo", scope) as loaded:
                    for seed in range(arguments.splits):
                        mem = yoriai.open(loaded.storage, tenant=scope.name)
                        mem.erase_queries(all=True)
                        rows += measure(mem, scope, only_hits, seed)
                    mem.erase_queries(all=True)
            before, after, shares, held_out = map(np.array, zip(*rows, strict=True))
            print(f"When {teacher}:")
            report("the other half", before, after, np.ones_like(shares), held_out)
            report("those sharing evidence", before, after, shares, held_out)
            report("those sharing none", before, after, ~shares, held_out)


if __name__ == "__main__":
    main()
