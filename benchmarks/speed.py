"""yoriai beside its peers: the same memories, questions and model, in one run.

    python -m benchmarks.speed DATA --work FOLDER [--sizes 10000 100000] [--systems yoriai chroma]

Each system runs in a process of its own, one after another, and is never asked a question twice.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks import corpus as corpora
from benchmarks.corpus import GROUPS, Corpus, Row
from benchmarks.peers import OURS, PEERS, TOP
from benchmarks.timing import alone, measure, print_table

SYSTEMS = OURS | PEERS
WARM_UP = 20
LOADS = 5


class Task(NamedTuple):
    name: str
    goal: float
    """How many times faster than the fastest peer."""
    needs_index: bool = False
    """Only peers that build an index count towards the goal."""


TEXT = Task("search, text in", 2)
VECTOR = Task("search, vector given", 1)
FILTERED = Task("search, filter keeps 1 in 10", 5)
ADD = Task("add one, text in", 2)
LOAD = Task("load 1,000, vectors given", 3, needs_index=True)
TASKS = (TEXT, VECTOR, FILTERED, ADD, LOAD)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    corpora.add_arguments(parser)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--samples", type=int, default=200, help="the most calls that one figure rests on")
    parser.add_argument("--seconds", type=float, default=4, help="the longest that one figure is sampled for")
    parser.add_argument("--prepare", action="store_true", help="build the peers' stores, and time nothing")
    arguments = parser.parse_args()

    corpus = Corpus(arguments)
    for size in arguments.sizes:
        timings = {}
        for name in (name for name in arguments.systems if size <= SYSTEMS[name].largest):
            print(f"{name}, {size:,} memories", file=sys.stderr)
            if arguments.prepare:
                if name in PEERS:
                    kept_store(name, size, corpus)
            else:
                timings[name] = run(name, size, corpus, arguments)
        if timings:
            print(f"{corpus.describe(size)}, top {TOP}. Milliseconds, p50 / p95.\n")
            report(timings)
    for name in arguments.systems:
        print(f"- {SYSTEMS[name].label()}: {SYSTEMS[name].setup}.")


def run(name, size, corpus, arguments):
    with tempfile.TemporaryDirectory(dir=corpus.folder) as scratch:
        folder = Path(scratch, "store")
        if name in PEERS:
            shutil.copytree(kept_store(name, size, corpus), folder)
        else:  # quick to build, and it changes with the code being measured
            alone(build, name, size, corpus, folder)
        os.sync()  # or the first synced commit would pay for writing out the copy
        return alone(time_tasks, name, size, corpus, folder, arguments)


def kept_store(name, size, corpus):
    folder = corpus.folder / f"{SYSTEMS[name].label()} {size}".replace(" ", "-")
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=corpus.folder) as scratch:
            alone(build, name, size, corpus, Path(scratch, "store"))
            Path(scratch, "store").rename(folder)
    return folder


def build(name, size, corpus, folder):
    folder.mkdir()
    system = SYSTEMS[name](folder)
    system.build(corpus.batches(size))
    assert not (system.model and system.model.runs), f"{name} embedded texts whose vectors it was given"
    system.close()


def time_tasks(name, size, corpus, folder, arguments):
    system, questions, samples = SYSTEMS[name](folder), iter(corpus.questions), arguments.samples

    def asked(count, *, vectors=False, filtered=False):
        texts = [next(questions) for _ in range(count)]
        given = corpora.embed(texts) if vectors else [None] * count
        return [(texts[n], given[n], n % GROUPS if filtered else None) for n in range(count)]

    def check_hits(query, hits):
        assert len(hits) == TOP and all(query[2] in (None, group) for _, group in hits), (name, query[0], hits)

    def searches(count, seconds, **kind):
        return measure(lambda query: system.search(*query), asked(count, **kind), seconds, check=check_hits)

    def writes(batches):
        written = []
        timing = measure(system.write, batches, arguments.seconds, check=lambda rows, _: written.append(rows[-1]))
        last = written[-1]
        assert (last.text, last.group) in system.search(last.text, last.vector), (name, last.text)
        return timing

    def warm_up(threads=None):
        if system.model:
            system.model.threads = threads
        return searches(WARM_UP, arguments.seconds / 4).p50

    searches(WARM_UP, arguments.seconds / 4, filtered=True)
    if system.model:  # the model's threads can get in the way of a peer's own, so it has whichever suits it
        system.model.threads = min((0, 1), key=warm_up)
    else:
        warm_up()
    timings = {
        TEXT: searches(samples, arguments.seconds),
        VECTOR: searches(samples, arguments.seconds, vectors=True),
        FILTERED: searches(samples, arguments.seconds, filtered=True),
        # Loads come first, because many small writes slow LanceDB down until it is compacted.
        LOAD: writes(corpus.rows(start, start + 1_000) for start in range(size, size + LOADS * 1_000, 1_000)),
        ADD: writes([Row(f"new{n}", text, n % GROUPS, None)] for n, text in enumerate(corpus.unseen[:samples])),
    }
    system.close()
    return timings


def report(timings):
    ours = [name for name in timings if name in OURS]
    rows = []
    for task in TASKS:
        rivals = [name for name in timings if name in PEERS and (PEERS[name].builds_index or not task.needs_index)]
        fastest = min((timings[name][task].p50 for name in rivals), default=None)
        leads = [f"{fastest / timings[name][task].p50:.2f}x" if fastest else "" for name in ours]
        rows.append([task.name, *(timings[name][task] for name in timings), *leads, f"{task.goal}x"])
    labels = {name: SYSTEMS[name].label() for name in timings}
    print_table(["", *labels.values(), *(f"lead: {labels[name]}" for name in ours), "goal"], rows)
    fewest = {task: min(timings[name][task].samples for name in timings) for task in TASKS}
    print("A lead is the fastest peer's p50 over ours; for loading, the fastest peer that builds an index.")
    print(f"Fewest samples behind a figure, by row: {', '.join(map(str, fewest.values()))}.\n")


if __name__ == "__main__":
    main()
