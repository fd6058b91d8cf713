"""How long it takes to erase one memory from a large store, and what the next searches cost.

python -m benchmarks.erase DATA --work FOLDER [--size 100000]
"""

import argparse
import random
import tempfile
from itertools import cycle, islice
from pathlib import Path

import yoriai
from benchmarks import corpus
from benchmarks.timing import measure, print_table

ERASURES = 50


def first_search(path, question):
    """On a handle that has no index yet."""
    with yoriai.open(path) as mem:
        return measure(mem.search, [question])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--logged", type=int, default=1_000, help="queries in the log, which each erasure reads")
    arguments = parser.parse_args()
    texts = corpus.Corpus(arguments)
    doomed = [texts.rows(n, n + 1)[0].id for n in random.Random(0).sample(range(arguments.size), 2 * ERASURES)]
    questions = cycle(texts.questions)

    with tempfile.TemporaryDirectory(dir=arguments.work) as folder:
        path = Path(folder, "store.db")
        with yoriai.open(path) as mem:
            for rows in texts.batches(arguments.size):
                mem.add_many(
                    {"id": row.id, "content": row.text, "metadata": {"key": row.id}, "embedding": row.vector}
                    for row in rows
                )
            searching = measure(mem.search, islice(questions, arguments.logged))

            def check(id, receipt):
                assert receipt.ids == [id] and not receipt.unreached, receipt

            cold = first_search(path, next(questions))
            ids = iter(doomed)
            mem.erase(next(ids))
            cold_after = first_search(path, next(questions))
            after = measure(mem.search, islice(questions, ERASURES - 1), before=lambda: mem.erase(next(ids)))
            by_id = measure(mem.erase, islice(ids, ERASURES - 5), check=check)
            by_filter = measure(lambda id: mem.erase(filters={"key": id}), ids, check=check)
            assert mem.count() == arguments.size - len(doomed)
        with yoriai.open(path) as mem:
            rebuilding = measure(lambda _: mem.doctor(repair=True), [None])

    print_table(
        [f"{arguments.size:,} memories, {arguments.logged:,} logged queries", "ms, p50 / p95"],
        [
            ["erase one by id, files scrubbed", by_id],
            ["erase one by filter", by_filter],
            ["search", searching],
            ["search just after an erasure", after],
            ["a new handle's first search", cold],
            ["the same, after an erasure", cold_after],
            ["checking and rebuilding every index, for scale", rebuilding],
        ],
    )


if __name__ == "__main__":
    main()
