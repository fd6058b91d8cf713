"""Kill four writers at random moments, and check that the store keeps all that it acknowledged.

    python scripts/kill_run.py [--kills 500] [--seed 0]

Half the kills are on SQLite and half on JSONL. It prints what happened as JSON, and fails on any fault.
"""

import argparse
import gc
import json
import os
import random
import re
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

import yoriai
from yoriai.ledger.snapshots import BLOCK

WRITERS = 4
KILLS_A_CHECK = 10
KILLS_A_STORE = 50
WEIGHTS = {
    "add": 30,
    "revise": 15,
    "fact": 15,
    "search": 10,
    "erase": 10,
    "consolidate": 3,
    "reembed": 2,
    "snapshot": 3,
}
MARKER = re.compile(rb"zq[0-9a-f]{12}")


def counting_bytes(dimensions):
    def embed(texts):
        codes = (np.frombuffer(text.encode(), np.uint8) % dimensions for text in texts)
        return [np.bincount(own, minlength=dimensions) for own in codes]

    return embed


MODELS = [counting_bytes(17), counting_bytes(23)]


def opened(path):
    """A handle with whichever model the tenant has now."""
    while True:
        for model in MODELS:
            with suppress(yoriai.ModelMismatch):
                return yoriai.open(path, embedder=model)


class Promises:
    """One writer's log. A line is written before each operation, and another once it has returned."""

    def __init__(self, path):
        self.path = path
        self.texts = {}
        """For each id, the texts that it may have. None means that it may be absent."""
        self.versions, self.facts, self.scrubbed, self.errors = {}, [], [], []
        self.done, self.cut_short = Counter(), Counter()
        running = None
        for line in path.read_text().splitlines() if path.exists() else ():
            with suppress(json.JSONDecodeError):  # the kill cut this line
                entry = json.loads(line)
                if "begin" in entry:
                    self._begin(running := entry)
                elif "error" in entry:
                    self.errors.append(entry["error"])
                else:
                    self._end(running, entry)

    def _begin(self, step):
        self.cut_short[step["begin"]] += 1
        if "id" in step:
            self.texts.setdefault(step["id"], {None}).add(step["text"])

    def _end(self, step, result):
        self.cut_short[step["begin"]] -= 1
        if result.get("refused"):
            return
        self.done[step["begin"]] += 1
        if "id" in step:
            self.texts[step["id"]] = {step["text"]}
            self.versions.setdefault(step["id"], []).append(step["text"])
        if step["begin"] == "fact":
            self.facts.append(step["value"])
        if result.get("scrubbed"):
            self.scrubbed += filter(None, self.versions[step["id"]])

    def note(self, **entry):
        with self.path.open("a") as log:
            log.write("\n" + json.dumps(entry))


class Writer:
    def __init__(self, store, log, seed):
        self.store, self.dice, self.promises = store, random.Random(seed), Promises(log)
        self.living = [id for id, texts in self.promises.texts.items() if None not in texts]
        self.topic = self.dice.getrandbits(32)

    def run(self):
        while True:
            self.promises.note(begin="open")
            with opened(self.store) as self.mem:
                self.promises.note()
                try:
                    while True:
                        (name,) = self.dice.choices(list(WEIGHTS), list(WEIGHTS.values()))
                        getattr(self, name if self.living else "add")()
                except yoriai.ModelMismatch:  # another writer has changed the model
                    self.promises.note(refused=True)

    def marker(self):
        return f"zq{self.dice.getrandbits(48):012x}"

    def add(self):
        id, text = self.marker().replace("zq", "id"), f"The password is {self.marker()}."
        if self.dice.random() < 0.3:  # something for consolidation to merge
            text = f"{self.dice.choice(['The', 'Our', 'Note that the'])} ladder is kept in room {self.topic}."
        self.promises.note(begin="add", id=id, text=text)
        self.mem.add(text, id=id)
        self.promises.note()
        self.living.append(id)

    def revise(self):
        id, text = self.dice.choice(self.living), f"The password is now {self.marker()}."
        self.promises.note(begin="revise", id=id, text=text)
        self.mem.revise(id, text)
        self.promises.note()

    def erase(self):
        id = self.living.pop(self.dice.randrange(len(self.living)))
        self.promises.note(begin="erase", id=id, text=None)
        self.promises.note(scrubbed=not self.mem.erase(id).unreached)

    def fact(self):
        value = self.dice.getrandbits(48)
        self.promises.note(begin="fact", value=value)
        self.mem.facts.set(self.promises.path.stem, "reading", value)
        self.promises.note()

    def search(self):
        self.promises.note(begin="search")
        self.mem.search("where is the ladder?")
        self.promises.note()

    def consolidate(self):
        self.promises.note(begin="consolidate")
        self.mem.consolidate()
        self.promises.note()

    def reembed(self):
        self.promises.note(begin="reembed")
        try:
            self.mem.reembed(self.dice.choice(MODELS))
        except yoriai.Conflict:  # two writers were changing the model at once
            self.promises.note(refused=True)
        else:
            self.promises.note()

    def snapshot(self):
        """Skips to the end of the feed's block, so that a small store has full blocks to save."""
        self.promises.note(begin="snapshot")
        storage = self.mem.storage
        ledger = storage.ledger(self.mem.tenant, None)
        ledger.write(lambda transaction: transaction.take_seqs(-transaction.state().seq % BLOCK))
        storage.cache(self.mem.tenant).hot.save_snapshots(ledger)
        self.promises.note()


def start(store, log, seed):
    if pid := os.fork():
        return pid
    try:
        Writer(store, log, seed).run()
    except BaseException:
        Promises(log).note(error=traceback.format_exc())
    finally:
        os._exit(1)


def kill(pid):
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)


def faults_in(store, logs):
    """Files are read first, as the kills left them."""
    on_disk = {word for file in store.parent.iterdir() for word in MARKER.findall(file.read_bytes())}
    with opened(store) as mem:
        stored = {entry.id: entry.content for tier in (False, True) for entry in mem.entries(archive=tier)}
        for promises in map(Promises, logs):
            yield from promises.errors
            for id, texts in promises.texts.items():
                if stored.get(id) not in texts:
                    yield f"{id} is {stored.get(id)!r}, and should be one of {texts}"
                elif id in stored:
                    yield from faults_of_memory(mem, id, stored[id], promises.versions.get(id, []))
            if promises.facts:
                timeline = {fact.object for fact in mem.facts.timeline(promises.path.stem)}
                yield from (f"The fact {value} is lost" for value in promises.facts if value not in timeline)
            erased = set(MARKER.findall(" ".join(promises.scrubbed).encode()))
            yield from (f"{word.decode()} was erased, and is in a file" for word in erased & on_disk)
        yield from (one.detail for one in mem.doctor().findings if one.status == "problem")


def faults_of_memory(mem, id, text, versions):
    if lost := set(versions) - {version.content for version in mem.history(id)}:
        yield f"{id} has lost the versions {lost}"
    for word in MARKER.findall(text.encode()):
        if id not in [hit.id for hit in mem.search(word.decode(), effort="fast", limit=1)]:
            yield f"{id} is stored, and a search does not find it"


def try_store(folder, name, kills, dice, longest_pause):
    store, logs = folder / "store" / name, [folder / f"writer{number}.log" for number in range(WRITERS)]
    store.parent.mkdir()
    faults = []
    for done in range(0, kills, KILLS_A_CHECK):
        batch = min(KILLS_A_CHECK, kills - done)
        running = {log: start(store, log, dice.random()) for log in logs[:batch]}
        try:
            for left in reversed(range(batch)):
                time.sleep(dice.uniform(0, longest_pause))
                kill(running.pop(log := dice.choice(list(running))))
                if left >= WRITERS:
                    running[log] = start(store, log, dice.random())
        finally:
            for pid in running.values():
                kill(pid)
        if faults := list(faults_in(store, logs)):
            break
    return faults, [Promises(log) for log in logs]


def warm_up():
    """Import everything once, so that a writer's short life is spent on the store."""
    with tempfile.TemporaryDirectory() as folder, yoriai.open(Path(folder, "warm.jsonl"), embedder=MODELS[0]) as mem:
        mem.facts.set("a", "b", 1, sources=[mem.add("The ladder.").id])
        mem.search("where is the ladder?")
        mem.consolidate()
    gc.freeze()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--pause", type=float, default=0.4, help="the longest time between two kills, in seconds")
    options = parser.parse_args()
    warm_up()
    dice, report = random.Random(options.seed), {}
    for name in ("team.db", "team.jsonl"):
        kills = options.kills // 2
        own = report[name] = {"kills": kills, "acknowledged": Counter(), "killed during": Counter(), "faults": []}
        for done in range(0, kills, KILLS_A_STORE):
            with tempfile.TemporaryDirectory() as folder:
                faults, logs = try_store(Path(folder), name, min(KILLS_A_STORE, kills - done), dice, options.pause)
            own["faults"] += faults
            for promises in logs:
                own["acknowledged"] += promises.done
                own["killed during"] += promises.cut_short
    print(json.dumps(report, indent=2))
    sys.exit(any(own["faults"] for own in report.values()))


if __name__ == "__main__":
    main()
