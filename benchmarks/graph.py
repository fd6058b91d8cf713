"""The temporal graph: agreement with YAGO11k, and speed on a large generated graph.

    python -m benchmarks.graph [DATA] --work FOLDER [--size 1000000]

The generated store is built once and kept under --work. Delete it there after a change of schema.
"""

import argparse
import random
import tempfile
import time
from collections import defaultdict
from datetime import date
from pathlib import Path

import yoriai
from benchmarks.data import read_lines
from benchmarks.timing import figure, measure, print_table

FACTS_A_PERSON = 10
HUB = "Everything Store"
SAMPLES = 1_000


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, help="the folder that holds yago11k")
    parser.add_argument("--work", type=Path, help="without it, only YAGO11k is run")
    parser.add_argument("--size", type=int, default=1_000_000)
    arguments = parser.parse_args()
    if arguments.data:
        check_yago(arguments.data / "yago11k" / "facts.jsonl")
    if arguments.work:
        time_large(arguments.work / f"graph-{arguments.size}.db", arguments.size)


def check_yago(path):
    rows, rng = read_lines(path), random.Random(0)
    invalid = [line for line, row in enumerate(rows, 1) if not is_valid(row)]
    valid = [row for line, row in enumerate(rows, 1) if line not in invalid]
    chains = defaultdict(list)
    for row in valid:
        chains[row["subject"], row["predicate"]].append(row)

    with tempfile.TemporaryDirectory() as folder, yoriai.open(Path(folder, "yago.db"), embedder=None) as mem:
        report = mem.facts.load(path, ignore=["id", "raw_interval"])
        again = mem.facts.load(path, ignore=["id", "raw_interval"])
        lookups = wrong = 0
        for (subject, predicate), chain in chains.items():
            for day in {day for row in chain for day in days_around(row)} | {random_day(rng)}:
                found = sorted(fact.object for fact in mem.facts.get(subject, predicate, as_of=day))
                lookups += 1
                wrong += found != sorted(row["object"] for row in chain if holds(row, day))
        for day in [random_day(rng) for _ in range(10)]:
            found = sorted((fact.subject, fact.predicate, fact.object) for fact in mem.facts.get(as_of=day))
            lookups += 1
            wrong += found != sorted((r["subject"], r["predicate"], r["object"]) for r in valid if holds(r, day))
    print_table(
        ("YAGO11k", "count"),
        [
            ("rows", len(rows)),
            ("loaded", report.added),
            ("refused", len(report.refused)),
            ("refused and invalid rows that differ", len({one.row for one in report.refused} ^ set(invalid))),
            ("added by loading again", again.added),
            ("as-of lookups", lookups),
            ("that differ from a scan of the file", wrong),
        ],
    )


def is_valid(row):
    try:
        list(days_around(row))
    except ValueError:
        return False
    return row.get("valid_from", "0") <= row.get("valid_to", "9")


def holds(row, day):
    """By comparing ISO text alone, so that it shares no date arithmetic with the product."""
    first, last = row.get("valid_from", "0"), row.get("valid_to", "9")
    return day.startswith(first) if first == last else first_day(first) <= day < first_day(last)


def first_day(bound):
    return f"{bound}-01-01"[:10]


def days_around(row):
    """Each bound's first day and the day before it, and the last day of its year."""
    for bound in filter(None, (row.get("valid_from"), row.get("valid_to"))):
        day = date.fromisoformat(first_day(bound))
        yield from map(str, (day, date.fromordinal(day.toordinal() - 1), day.replace(month=12, day=31)))


def random_day(rng):
    return str(date.fromordinal(rng.randrange(date(1900, 1, 1).toordinal(), date(2020, 1, 1).toordinal())))


def generate(people):
    """Ten facts a person: three jobs, two homes, two friends, two purchases, and one shop that all share."""
    rng = random.Random(0)
    for number in range(people):
        subject = f"Person {number}"
        for predicate, kind, choices, count, single in (
            ("works_at", "Company", people // 10, 3, True),
            ("lives_in", "Town", people // 20, 2, True),
            ("knows", "Person", people, 2, False),
            ("bought", "Product", people // 5, 2, False),
        ):
            for year in rng.sample(range(1990, 2025), count):
                dated = {"valid_from": f"{year}-{rng.randint(1, 12):02}", "single": single}
                yield {
                    "subject": subject,
                    "predicate": predicate,
                    "object": f"{kind} {rng.randrange(choices)}",
                    **dated,
                }
        yield {"subject": subject, "predicate": "shops_at", "object": HUB, "valid_from": 1990, "single": False}


def time_large(path, size):
    people, rng, built = size // FACTS_A_PERSON, random.Random(1), path.with_suffix(".done")
    with yoriai.open(path, embedder=None) as mem:
        if not built.exists():
            started = time.perf_counter()
            report = mem.facts.add_many(generate(people))
            built.write_text(
                f"{report.added:,} facts loaded at {figure(size / (time.perf_counter() - started))} a second"
            )
        print(f"{built.read_text()}; {path.stat().st_size / 1e6:,.0f} MB\n")

        def person():
            return f"Person {rng.randrange(people)}"

        own = ["works_at", "lives_in", "knows", "bought"]
        calls = {
            "as-of lookup": lambda who, day: mem.facts.get(who, "works_at", as_of=day),
            "timeline": lambda who, day: mem.facts.timeline(who),
            "two-step walk": lambda who, day: mem.graph.neighbours(who, depth=2, predicates=own, as_of=day).facts,
            "two-step walk through the hub": lambda who, day: mem.graph.neighbours(who, depth=2, as_of=day).facts,
            f"neighbours of the hub ({people:,} facts)": lambda who, day: mem.graph.neighbours(HUB, as_of=day).facts,
            "who bought what X bought": lambda who, day: (
                mem.graph.match([[who, "bought", "?item"], ["?other", "bought", "?item"]], as_of=day).matches
            ),
            "shortest path": lambda who, day: mem.graph.paths(who, f"Company {who[-1]}", as_of=day, limit=1).paths,
            "search, facts only": lambda who, day: mem.search(f"Where did {who} work on {day}?").facts,
        }
        rows = []
        for name, call in calls.items():
            sizes = []
            inputs = [(person(), f"{rng.randrange(2010, 2026)}-06-15") for _ in range(SAMPLES)]
            timing = measure(lambda one: call(*one), inputs, 4, check=lambda _, found: sizes.append(len(found)))  # noqa: B023
            rows.append((name, timing, f"{sum(sizes) / len(sizes):.1f}"))
        print_table((f"{size:,} facts", "ms, p50 / p95", "mean results"), rows)


if __name__ == "__main__":
    main()
