"""A fork after open, as pre-forking servers and multiprocessing make, whatever other threads are doing."""

import itertools
import os
import signal
import sys
import threading
import time
import traceback

import pytest
from support.workers import run_apart

import yoriai


def fork(work):
    if pid := os.fork():
        return pid
    signal.alarm(30)  # a child that deadlocks dies
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def succeeds(pid):
    return os.waitpid(pid, 0)[1] == 0


def fork_among_busy_threads(path, embedder, children):
    sys.setswitchinterval(1e-5)
    mem, stop, asked = yoriai.open(path, embedder=embedder), threading.Event(), []
    mem.add("The boiler is serviced in March.", id="boiler")
    mem.feedback(mem.search("boiler").query_id, useful=["boiler"])

    def keep_asking(name):
        for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            word = "".join(chr(97 + int(digit)) for digit in str(number))  # a new word is not in any cache
            asked.append(mem.ask(f"when is the {name}{word}ing boiler serviced?").query_id)

    def child():
        mem.add(f"Forked workers are labouring, number {os.getpid()}.")
        assert mem.search("when is the boiler repaired?")[0].id == "boiler"
        assert mem.ask("when is the boiler serviced?").sources
        mem.close()

    threads = [threading.Thread(target=keep_asking, args=(name,)) for name in "xy"]
    for thread in threads:
        thread.start()
    try:
        pids = [time.sleep(0.01) or fork(child) for _ in range(children)]
    finally:
        stop.set()
    assert all(list(map(succeeds, pids)))
    for thread in threads:
        thread.join()
    assert mem.count() == 1 + children
    assert len(mem.queries.history(limit=1_000)) == 1 + len(asked) + 2 * children
    assert mem.doctor().healthy


@pytest.mark.parametrize(("name", "embedder"), [("team.db", None), ("team.jsonl", None), ("team.db", "auto")])
def test_children_work_and_every_query_is_logged_once(tmp_path, name, embedder):
    run_apart(fork_among_busy_threads, tmp_path / name, embedder, 12)


def outlive_a_parent_that_forked_during_a_read(path):
    mem, reading = yoriai.open(path, embedder=None), threading.Event()
    mem.add("first")
    (child_wrote, to_parent), (parent_closed, to_child) = os.pipe(), os.pipe()

    def child():
        mem.add("second")
        os.write(to_parent, b".")
        os.read(parent_closed, 1)
        mem.add("third")

    def read_slowly(*_):
        if not reading.is_set():
            reading.set()
            time.sleep(0.3)

    reader = threading.Thread(target=lambda: mem.backup(f"{path}.backup", progress=read_slowly))
    reader.start()
    reading.wait()
    pid = fork(child)
    reader.join()
    os.read(child_wrote, 1)
    mem.close()
    os.write(to_child, b".")
    assert succeeds(pid)


def test_a_child_forked_during_a_read_holds_its_own_locks(tmp_path, open_at):
    """SQLite would take the parent's locks for the child's, and the parent would delete the WAL from under it."""
    run_apart(outlive_a_parent_that_forked_during_a_read, tmp_path / "team.db")
    assert [entry.content for entry in open_at(tmp_path / "team.db").entries()] == ["first", "second", "third"]


def fork_while_the_model_loads(path):
    mem = yoriai.open(path)
    first = threading.Thread(target=mem.add, args=("The boiler is serviced in March.",))
    first.start()
    while "onnxruntime" not in sys.modules:
        time.sleep(0.001)
    assert succeeds(fork(lambda: mem.get(mem.add("Lunch is at noon.").id).embedding[0]))
    first.join()


def test_a_fork_while_another_thread_loads_the_model(tmp_path):
    run_apart(fork_while_the_model_loads, tmp_path / "team.db")
