"""What the query log costs: search time, space, writing, reading, memory, and each of its reports."""

import argparse
import statistics
import tempfile
import time
import tracemalloc
from itertools import cycle, islice
from pathlib import Path

import numpy as np

import yoriai
from benchmarks import data
from yoriai.inquiry.log.pending import new_id
from yoriai.ledger.tables.queries import QUERIES

BLOCK = 500


def timed(action, clock=time.perf_counter):
    started = clock()
    action()
    return clock() - started


def median_ms(action, times):
    return 1_000 * statistics.median(timed(action) for _ in range(times))


def search_all(mem, questions):
    for question in questions:
        mem.search(question)
    mem.queries.flush()


def overhead(mem, questions, total):
    """Short blocks with the log on and off take turns, so that drift in the machine falls on both."""
    unlogged = yoriai.open(mem.storage, tenant=mem.tenant, query_storage={"enabled": False})
    search_all(unlogged, questions[:BLOCK])
    stream, wall, cpu = cycle(questions), {mem: [], unlogged: []}, {mem: [], unlogged: []}
    for turn in range(total // BLOCK):
        block = list(islice(stream, BLOCK))
        for handle in (mem, unlogged) if turn % 2 else (unlogged, mem):
            started = time.process_time()
            wall[handle].append(timed(lambda: search_all(handle, block)))  # noqa: B023
            cpu[handle].append(time.process_time() - started)
    for name, spent in (("elapsed", wall), ("CPU", cpu)):
        on, off = sum(spent[mem]), sum(spent[unlogged])
        print(f"search, {name}: {1e3 * off / total:.3f} ms, {1e3 * on / total:.3f} ms logged ({on / off - 1:+.1%})")


def file_size(mem, path):
    mem.storage.ledger(mem.tenant, None).database.scrub()
    return path.stat().st_size


def writing(mem, questions):
    """1,000 real searches wait in the queue, and are then written together."""
    held = yoriai.open(mem.storage, tenant=mem.tenant, query_storage={"batch_size": 5_000})
    writer, spent = held._log.writer, []
    for _ in range(3):
        with writer._flushing:
            for question in islice(cycle(questions), 1_000):
                held.search(question)
            spent.append(timed(held.queries.flush))
    print(f"write 1,000 searches' records: {1_000 * statistics.median(spent):.1f} ms")
    vectors = np.random.default_rng(0).standard_normal((1_000, 384), np.float32)

    def save():
        for question, vector in zip(cycle(questions), vectors):
            mem.queries.save(question, vec=vector)
        mem.queries.flush()

    print(f"queries.save 1,000 times, and flush: {median_ms(save, 3):.1f} ms")


def memory(mem, questions, total):
    tracemalloc.start()
    search_all(mem, islice(cycle(questions), total))
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(f"memory over {total:,} questions: {peak / 1e6:.1f} MB at the peak, {kept / 1e6:.1f} MB kept")


def reports(mem, question):
    query_id, total = mem.search(question).query_id, mem.queries.stats().total
    queries = mem.queries
    for name, action in {
        "stats": queries.stats,
        "trend": queries.trend,
        "gaps": queries.gaps,
        "values": queries.values,
        "unused": queries.unused,
        "search": lambda: queries.search(question),
        "related": lambda: queries.related(query_id),
        "spike_chance": lambda: queries.spike_chance(question),
        "erase a memory": lambda: mem.erase(mem.search(question)[0].id),
    }.items():
        print(f"{name} over {total:,} records: {median_ms(action, 3):.0f} ms")


def reading(mem, size):
    """The log is filled with copies of real records, under new ids."""
    ledger, columns = mem.storage.ledger(mem.tenant, None), ", ".join(QUERIES.columns)
    real = ledger.rows(f"SELECT {columns} FROM queries WHERE tenant = ? AND kind = 'search' LIMIT 1000", (mem.tenant,))
    copies, now = cycle(real), time.time_ns() // 1_000
    for start in range(mem.queries.stats().total, size, 20_000):
        times = range(now + start, now + min(start + 20_000, size))
        rows = [(mem.tenant, row[0], new_id(at), at, *row[3:]) for at, row in zip(times, copies, strict=False)]
        ledger.write(lambda transaction: transaction.many(QUERIES.insert, rows))  # noqa: B023
    print(f"newest 100 of {size:,}: {median_ms(mem.queries.history, 50):.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder of evaluation sets")
    parser.add_argument("--searches", type=int, default=10_000)
    parser.add_argument("--log-size", type=int, default=1_000_000)
    arguments = parser.parse_args()
    scopes = data.read_set(arguments.data, "locomo")
    questions = [question["question"] for scope in scopes for question in scope.questions]
    with tempfile.TemporaryDirectory() as folder, yoriai.open(path := Path(folder, "log.db")) as mem:
        mem.add_many(memory for scope in scopes[: arguments.searches // 1_000] for memory in scope.memories)
        before, total = file_size(mem, path), arguments.searches // BLOCK * BLOCK
        overhead(mem, questions, total)
        saved = mem.queries.stats().total
        print(f"saved {saved:,} of {total:,}, at {(file_size(mem, path) - before) / saved:,.0f} bytes each")
        reports(mem, questions[0])
        writing(mem, questions)
        memory(mem, questions, total)
        reading(mem, arguments.log_size)


if __name__ == "__main__":
    main()
