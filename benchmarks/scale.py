"""yoriai alone, at sizes and through paths that speed.py does not reach.

    python -m benchmarks.scale DATA --work FOLDER [--size 1000000] [--parts large commands deep import]

Stores are built once and kept under --work. Delete them there after a change of schema.
"""

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import orjson
import psutil

import yoriai
from benchmarks import corpus as corpora
from benchmarks import data
from benchmarks.corpus import Corpus
from benchmarks.peers import TOP, Float32Model
from benchmarks.speed import kept_store
from benchmarks.timing import alone, figure, measure, print_table
from yoriai.embedders import SentenceTransformerEmbedder
from yoriai.index.arrays import top
from yoriai.index.vectors import Probe
from yoriai.recall.request import Request


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    corpora.add_arguments(parser)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--size", type=int, default=1_000_000, help="memories in the large tenant")
    parser.add_argument("--command-size", type=int, default=100_000, help="memories under a one-shot search")
    parser.add_argument("--import-size", type=int, default=10_000)
    parser.add_argument("--samples", type=int, default=200)
    arguments = parser.parse_args()

    corpus, rows = Corpus(arguments), []
    for part in arguments.parts:
        print(part, file=sys.stderr)
        rows += PARTS[part](corpus, arguments)
    print("Times are in milliseconds, p50 / p95, unless a unit is given.\n")
    print_table(["", "measured", "goal"], rows)


def large(corpus, arguments):
    with tempfile.TemporaryDirectory(dir=corpus.folder) as scratch:
        copy = shutil.copytree(kept_store("yoriai", arguments.size, corpus), Path(scratch, "store"))
        os.sync()  # or writing the copy out would compete with the searches
        rows = alone(_large, copy / "store.db", corpus, arguments.samples)
    return [(corpus.describe(arguments.size), "", ""), *rows]


def _large(store, corpus, samples):
    questions, unseen = iter(corpus.questions), iter(corpus.unseen)
    peak, started = _PeakMemory(), time.perf_counter()
    with yoriai.open(store) as mem, ProcessPoolExecutor(1, get_context("spawn")) as neighbour:

        def searches(count=samples, before=None, **options):
            return measure(lambda text: mem.search(text, **options), itertools.islice(questions, count), before=before)

        searches(1)
        first = time.perf_counter() - started
        searches(20)
        quiet = searches()
        after_own = searches(before=lambda: mem.add(next(unseen)))
        after_other = searches(before=lambda: neighbour.submit(_add, store, next(unseen)).result())
        first_filtered = searches(1, filters={"group": 3})
        filtered = searches(filters={"group": 3})
        rows = [
            ("open, and the first search", f"{first:.1f} s", ""),
            ("search", quiet, "under 10"),
            ("search after a write", f"{after_own} ({after_own.p50 / quiet.p50:.2f}x)", "under 1.5x"),
            ("search after another process's", f"{after_other} ({after_other.p50 / quiet.p50:.2f}x)", "under 1.5x"),
            ("first search to filter on a field", figure(first_filtered.p50), ""),
            ("search, filter keeps 1 in 10", filtered, ""),
            ("peak resident memory", f"{peak.stop() / 1e9:.2f} GB", "under 1.5 GB"),
        ]
        share = _agreement(mem, corpora.embed(list(itertools.islice(questions, samples))))
    return [*rows, (f"share of the exact {TOP} nearest that the shortlist finds", f"{share:.4f}", "")]


def _add(store, text):
    _opened(store).add(text)


_opened = cache(yoriai.open)


def _agreement(mem, vectors):
    """A row as near as the exact tenth counts, since ties can fall either way."""
    shares = []
    with mem._workspace.catalog() as catalog:
        index, allowed = catalog.vectors, catalog.visible(None, ["memory"])
        for probe in map(Probe, vectors):
            nearest = {}
            for exact in (True, False):
                rows = np.unique(index.nearest(probe, Request("").pool, allowed, int(allowed.sum()), exact=exact))
                cosines = index.similarities(rows, probe)
                nearest[exact] = cosines[top(cosines, TOP)]
            shares.append(np.mean(nearest[False] >= nearest[True].min()))
    return float(np.mean(shares))


class _PeakMemory(threading.Thread):
    """Sampled, because the system's own peak for a new process starts at its parent's."""

    def __init__(self):
        super().__init__(daemon=True)
        self._done, self._peak = threading.Event(), 0
        self.start()

    def run(self):
        process = psutil.Process()
        while not self._done.wait(0.1):
            self._peak = max(self._peak, process.memory_info().rss)

    def stop(self):
        self._done.set()
        self.join()
        return self._peak


def commands(corpus, arguments):
    store = kept_store("yoriai", arguments.command_size, corpus) / "store.db"
    search = ["-m", "yoriai", "--db", store, "search"]
    runs = max(3, arguments.samples // 20)

    def timed(calls):
        _python(*calls[0])  # fills the file cache
        return measure(lambda call: _python(*call), calls[1:])

    return [
        ("python, doing nothing", timed([["-c", "pass"]] * (runs + 1)), ""),
        ("python -c 'import yoriai'", timed([["-c", "import yoriai"]] * (runs + 1)), "under 150"),
        ("yoriai --help", timed([["-m", "yoriai", "--help"]] * (runs + 1)), "under 200"),
        (
            f"yoriai search, on {arguments.command_size:,} memories",
            timed([[*search, question] for question in corpus.questions[: runs + 1]]),
            "under 1,000",
        ),
    ]


def _python(*arguments):
    subprocess.run([sys.executable, *map(os.fspath, arguments)], check=True, stdout=subprocess.DEVNULL)


def deep(corpus, arguments):
    scope = data.read_set(arguments.data, "locomo")[0]
    questions = [question["question"] for question in scope.questions]
    with data.load(corpus.folder, "locomo", scope) as mem:
        mem.search(questions[0], effort="deep")
        timing = measure(lambda text: mem.search(text, effort="deep"), questions[1 : arguments.samples + 1], 10)
    return [(f'effort="deep", on {len(scope.memories)} chat turns', timing, "under 150")]


def bulk_import(corpus, arguments):
    """The whole command, start-up included, against the quicker of two ways to embed in float32."""
    texts = corpus.sentences[: arguments.import_size]
    ours, published = SentenceTransformerEmbedder(int8=False), Float32Model()
    embedding = []
    for embed in (ours.vectors, published.in_batches):
        embed(texts[:8])
        embedding.append(measure(embed, [texts]).p50)
    with tempfile.TemporaryDirectory(dir=corpus.folder) as folder:
        file, store = Path(folder, "memories.jsonl"), Path(folder, "store.db")
        file.write_bytes(b"\n".join(orjson.dumps({"content": text}) for text in texts))
        importing = measure(lambda _: _python("-m", "yoriai", "--db", store, "import", file), [None]).p50
        with yoriai.open(store) as mem:
            assert mem.count() == len(texts)

    def rate(milliseconds):
        return f"{1_000 * len(texts) / milliseconds:,.0f} a second"

    return [
        (f"embed {len(texts):,} sentences in float32", rate(min(embedding)), ""),
        ("yoriai import of the same", f"{rate(importing)} ({min(embedding) / importing:.2f}x)", "2x"),
    ]


PARTS = {"large": large, "commands": commands, "deep": deep, "import": bulk_import}

if __name__ == "__main__":
    main()
