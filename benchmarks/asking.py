"""Spikes, bypass and the adaptive loop, through `ask`. Figures in brackets are on questions held out from fitting."""

import argparse
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

import yoriai
from benchmarks import data
from benchmarks.fit_asking import MULTI_HOP

WAYS = {
    "one pass": {"attempts": 1, "bypass": False},
    "bypass": {"attempts": 1},
    "expanding": {},
}
OTHER_STRATEGIES = {name: {"strategy": name} for name in ("narrowing", "alternating")}
BASELINES = ("low similarity", "low coverage", "low confidence", "small margin", "long question")


def observe(mem, depth, now, question, turn):
    """Giving `top_k` keeps one way from starting at what another learned. They take turns to go first."""
    text, seen = question["question"], {}
    request = mem._request(text, depth, now=now)
    request.bridges = False
    direct = mem._retrieve(request)
    seen["missed"] = data.recall(question, [hit.id for hit in direct]) < 1
    best, scores = direct[0].why, [*(hit.score for hit in direct), 0]
    baselines = (-(best.similarity or 0), -best.coverage, -direct.confidence, scores[1] - scores[0], len(text))
    seen |= zip(BASELINES, baselines, strict=True)
    first = mem.ask(text, limit=depth, now=now, top_k=48, **WAYS["one pass"])  # stores any insight, untimed
    seen["fired"], seen["spike score"] = first.has_spike, first.attempts[0].spike_score
    for way in np.roll(list(WAYS), turn).tolist():
        started = time.perf_counter()
        answer = mem.ask(text, limit=depth, now=now, top_k=48, **WAYS[way])
        seen[way, "ms"] = 1_000 * (time.perf_counter() - started)
        seen[way, "recall"] = data.recall(question, [hit.id for hit in answer.sources or answer.nearest])
        seen[way, "attempts"], seen[way, "bypassed"] = len(answer.attempts), answer.bypassed
        seen[way, "answered"] = not answer.is_miss
    return seen


def measure(folder, work, name, most):
    columns = defaultdict(list)
    for scope in data.read_set(folder, name):
        with data.load(work, name, scope) as loaded:
            mem = yoriai.open(loaded.storage, tenant=scope.name, llm=None, query_storage={"enabled": False})
            for question in scope.questions[: max(most - len(columns["held out"]), 0)]:
                seen = observe(mem, data.DEPTH[name], scope.now(question), question, len(columns["held out"]))
                for key, value in {**seen, "held out": not data.is_for_tuning(name, question)}.items():
                    columns[key].append(value)
    return {key: np.array(values) for key, values in columns.items()}


def both(seen, figure):
    return f"{figure(np.ones_like(seen['held out'])):.3f} ({figure(seen['held out']):.3f})"


def mean(seen, values, where=True):
    return both(seen, lambda rows: values[rows & where].mean())


def auroc(seen, key):
    def over(rows):
        missed, found = seen[key][rows & seen["missed"]], seen[key][rows & ~seen["missed"]]
        return mannwhitneyu(missed, found).statistic / len(missed) / len(found)

    return both(seen, over)


def report_spikes(sets):
    print("\nAUROC for 'direct search missed some evidence'")
    multi_hop = {name: seen for name, seen in sets.items() if name in MULTI_HOP}
    pooled = {key: np.concatenate([seen[key] for seen in multi_hop.values()]) for key in next(iter(multi_hop.values()))}
    for name, seen in {**multi_hop, "pooled": pooled}.items():
        print(f"{name:9} spike score {auroc(seen, 'spike score')}", end="  ")
        print(f"fires where it missed {mean(seen, seen['fired'], seen['missed'])}", end="  ")
        print(f"and where it did not {mean(seen, seen['fired'], ~seen['missed'])}")
    print("pooled   ", *(f"{baseline} {auroc(pooled, baseline)}" for baseline in BASELINES), sep="  ")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=list(data.DEPTH))
    parser.add_argument("--most", type=int, default=10_000, help="questions a set")
    parser.add_argument("--work", type=Path, help="keep the stores here, to reuse them")
    parser.add_argument("--every-strategy", action="store_true")
    arguments, sets = parser.parse_args(), {}
    WAYS.update(OTHER_STRATEGIES if arguments.every_strategy else {})
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.sets:
            seen = sets[name] = measure(arguments.data, arguments.work or scratch, name, arguments.most)
            lost = seen["one pass", "recall"] - seen["bypass", "recall"]
            print(f"\n{name}: spikes {mean(seen, seen['fired'])}", end="  ")
            print(f"bypassed {mean(seen, seen['bypass', 'bypassed'])}, at a cost in recall of {mean(seen, lost)}")
            for way in WAYS:
                recall, answered, attempts, ms = (seen[way, key] for key in ("recall", "answered", "attempts", "ms"))
                print(f"  {way:12} recall {mean(seen, recall)}  answered {answered.mean():.3f}", end="  ")
                print(f"attempts {attempts.mean():.2f}  {ms.mean():.2f} ms", flush=True)
    if sets.keys() & set(MULTI_HOP):
        report_spikes(sets)


if __name__ == "__main__":
    main()
