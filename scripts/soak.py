"""Two agents, each a process, do mixed work on one SQLite store while their memory and the WAL are watched.

    python scripts/soak.py [--seconds 600] [--cpu 0.5] [--embedder auto]

Each keeps a steady number of memories. It prints its samples as JSON, and fails if memory, threads, open files
or the WAL keep growing, or if the store does not hold exactly what the agents left there.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

import apsw
import psutil

import yoriai

AGENTS = ("planner", "writer")
PERIODS = 10
MEGABYTE = 1 << 20
LARGEST_WAL_MB = 32  # it restarts at 8, or at the first commit after that with no reader in the way
LARGEST_SQLITE_MB = 64  # a page cache of 16 for each thread that uses the store
MOST_GROWTH = 0.05
WATCHED = ("memory MB", "of which SQLite MB", "WAL MB", "threads", "open files")
WEIGHTS = {"add": 20, "revise": 15, "search": 40, "context": 5, "ask": 5, "fact": 8, "rate": 4, "session": 3}
PEOPLE = ["Aiko", "Ben", "Chloe", "Dmitri", "Esther", "Farid", "Gita", "Hugo"]
VERBS = ["reviewed", "postponed", "approved", "rewrote", "measured", "cancelled", "shipped", "questioned"]
THINGS = ["budget", "launch plan", "contract", "survey", "prototype", "invoice", "roadmap", "audit", "rota"]


class Agent:
    def __init__(self, mem, seed, size):
        self.mem, self.dice, self.size = mem, random.Random(f"{seed}{mem.agent}"), size
        self.done = Counter()
        self.texts = {f"{mem.agent}-{number}": self.sentence() for number in range(size)}
        mem.add_many({"id": id, "content": text} for id, text in self.texts.items())

    def sentence(self):
        pick = self.dice.choice
        return f"{pick(PEOPLE)} {pick(VERBS)} the {pick(THINGS)} for ticket T-{self.dice.randrange(10**6)}."

    def question(self):
        return f"Who {self.dice.choice(VERBS)} the {self.dice.choice(THINGS)}?"

    def work(self):
        (name,) = self.dice.choices(list(WEIGHTS), list(WEIGHTS.values()))
        getattr(self, name)()
        self.done[name] += 1

    def add(self):
        id, text = f"{self.mem.agent}-{self.size + self.done['add']}", self.sentence()
        self.texts[self.mem.add(text, id=id).id] = text

    def revise(self):
        id = self.dice.choice(list(self.texts))
        self.texts[id] = self.mem.revise(id, self.sentence()).content

    def search(self):
        self.mem.search(self.question(), filters=self.dice.choice([None, {"agent": self.mem.agent}]))

    def context(self):
        self.mem.context(self.question())

    def ask(self):
        self.mem.ask(self.question())

    def fact(self):
        self.mem.facts.set(self.dice.choice(PEOPLE), "works_on", self.dice.choice(THINGS))

    def rate(self):
        found = self.mem.search(self.question())
        with suppress(yoriai.NotFound):  # the other agent has just erased it
            self.mem.feedback(found.query_id, useful=[found[0].id])

    def session(self):
        self.mem.sessions.add(self.mem.agent, self.sentence())
        self.mem.working.add(self.sentence())

    def tidy(self):
        """An erasure empties the WAL, so they come seldom: in between, checkpoints alone must bound it."""
        if surplus := list(self.texts)[: -self.size]:
            self.mem.erase(ids=surplus)
            self.texts = dict(list(self.texts.items())[-self.size :])
        self.session()
        self.mem.sessions.end(self.mem.agent)
        self.mem.consolidate()
        self.done["tidy"] += 1


def soak(store, name, options):
    process, wal, samples = psutil.Process(), Path(f"{store}-wal"), []
    with yoriai.open(store, agent=name, embedder=None if options.embedder == "none" else options.embedder) as mem:
        agent = Agent(mem, options.seed, options.size)
        started, spent = time.monotonic(), time.process_time()
        for period in range(1, PERIODS + 1):
            readings = []
            while not readings or time.monotonic() < started + options.seconds * period / PERIODS:
                for _ in range(10):
                    agent.work()
                sizes = process.memory_info().rss, apsw.memory_high_water(), wal.stat().st_size
                readings.append((*(size / MEGABYTE for size in sizes), process.num_threads(), process.num_fds()))
                earned_at = started + (time.process_time() - spent) * len(AGENTS) / options.cpu
                time.sleep(max(0, earned_at - time.monotonic()))
            samples.append([round(max(column), 1) for column in zip(*readings, strict=True)])
            agent.tidy()
    peaks = dict(zip(WATCHED, zip(*samples, strict=True), strict=True))
    return {"operations": dict(agent.done), "peak in each tenth": peaks}, agent.texts


def faults_in(peaks):
    """The first half warms the caches, and the second must stay level with it."""
    first, second = slice(PERIODS // 2), slice(PERIODS // 2, None)
    # SQLite's page caches fill only as fast as the file grows, so they are held to their own bound.
    rest = [whole - sqlite for whole, sqlite in zip(peaks["memory MB"], peaks["of which SQLite MB"], strict=True)]
    if max(rest[second]) > (1 + MOST_GROWTH) * max(rest[first]) or peaks["of which SQLite MB"][-1] > LARGEST_SQLITE_MB:
        yield "Memory grew."
    if max(peaks["WAL MB"]) > LARGEST_WAL_MB:
        yield "The WAL grew."
    for name in ("threads", "open files"):
        if max(peaks[name][second]) > max(peaks[name][first]) + 4:  # a second connection, or the log's thread
            yield f"The number of {name} grew."


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--cpu", type=float, default=0.5, help="the cores that the agents may use between them")
    parser.add_argument("--size", type=int, default=1_000, help="the memories that each agent keeps")
    parser.add_argument("--embedder", default="auto", help='a model, or "none"')
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(len(AGENTS), get_context("spawn")) as pool:
        store = Path(folder, "team.db")
        runs = {name: pool.submit(soak, store, name, options) for name in AGENTS}
        report = {name: run.result()[0] for name, run in runs.items()}
        faults = [fault for own in report.values() for fault in faults_in(own["peak in each tenth"])]
        with yoriai.open(store, embedder=None) as mem:
            everything = (entry for tier in (False, True) for entry in mem.entries(archive=tier))
            stored = {entry.id: entry.content for entry in everything if entry.kind == "memory"}
            if stored != {id: text for run in runs.values() for id, text in run.result()[1].items()}:
                faults.append("The store does not hold what the agents left in it.")
            faults += [one.detail for one in mem.doctor().findings if one.status == "problem"]
    print(json.dumps({**report, "faults": faults}))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
