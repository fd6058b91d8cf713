"""Many tenants behind one process, within a fixed memory budget.

    python -m benchmarks.tenants DATA --work FOLDER [--tenants 1000] [--memories 1000] [--cache-mb 128] [--db URL]

Each search is a question's text, with default settings. A cold search finds its tenant's index absent
from the process, and a warm one finds it there. The operating system's file cache is warm for both.
"""

import argparse
import random
from pathlib import Path

import psutil

import yoriai
from benchmarks import corpus
from benchmarks.timing import alone, figure, measure, print_table
from yoriai.storage import SQLStorage

MODEL = "all-MiniLM-L6-v2"
WARM_TENANTS = 20
MEGABYTE = 1 << 20


def load(where, source, tenants, memories):
    """Tenants that an earlier run loaded are kept."""
    with SQLStorage(where, embedder=MODEL) as storage:
        for number, tenant in enumerate(tenants):
            with yoriai.open(storage, tenant=tenant) as mem:
                if mem.count() < memories:
                    rows = source.rows(number * memories, (number + 1) * memories)
                    mem.add_many({"id": row.id, "content": row.text, "embedding": row.vector} for row in rows)
        if storage.database.dialect == "postgres":
            return storage.database.rows("SELECT pg_database_size(current_database())")[0][0]
    return Path(where).stat().st_size


def serve(where, tenants, memories, questions, cache_mb):
    process, rng = psutil.Process(), random.Random(0)
    with SQLStorage(where, embedder=MODEL, cache_mb=cache_mb) as storage:
        handles = [yoriai.open(storage, tenant=tenant) for tenant in tenants]
        handles[0].search(questions[-1])
        idle = peak = process.memory_info().rss
        one_tenant = storage.caches.nbytes
        counted = cached = 0

        def search(asked):
            number, question = asked
            return handles[number].search(question)

        def check(asked, found):
            nonlocal peak, counted, cached
            assert found and all(int(hit.id[1:]) // memories == asked[0] for hit in found)
            peak, counted = max(peak, process.memory_info().rss), max(counted, storage.caches.nbytes)
            cached = len(storage.caches)

        def asking(numbers):
            return [(number, rng.choice(questions)) for number in numbers]

        cold = measure(search, asking(range(1, len(tenants))), check=check)
        latest = range(len(tenants))[-min(WARM_TENANTS, cached) :]
        warm = measure(search, asking(rng.choices(latest, k=1_000)), check=check)
        assert counted <= cache_mb * MEGABYTE
    return [
        ("cold search, p50 / p95 ms", cold),
        ("warm search, p50 / p95 ms", warm),
        ("one tenant's index, MB", figure(one_tenant / MEGABYTE)),
        ("tenants in memory at the end", cached),
        (f"indexes at most, MB (budget {cache_mb})", figure(counted / MEGABYTE)),
        ("process with the model and one tenant, MB", figure(idle / MEGABYTE)),
        ("process at most, MB", figure(peak / MEGABYTE)),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    corpus.add_arguments(parser)
    parser.add_argument("--tenants", type=int, default=1_000)
    parser.add_argument("--memories", type=int, default=1_000, help="for each tenant")
    parser.add_argument("--cache-mb", type=int, default=128)
    parser.add_argument("--db", help="a postgresql:// URL of an empty database; a SQLite file in --work if not given")
    arguments = parser.parse_args()

    source, total = corpus.Corpus(arguments), arguments.tenants * arguments.memories
    where = arguments.db or str(source.folder / f"tenants-{arguments.tenants}x{arguments.memories}.db")
    tenants = [f"team-{number}" for number in range(arguments.tenants)]
    print(f"{arguments.tenants:,} tenants, {source.describe(total)}\n", flush=True)
    size = load(where, source, tenants, arguments.memories)
    rows = alone(serve, where, tenants, arguments.memories, source.questions, arguments.cache_mb)
    print_table(
        ("", "PostgreSQL" if arguments.db else "SQLite"), [*rows, ("disk, bytes a memory", figure(size / total))]
    )


if __name__ == "__main__":
    main()
