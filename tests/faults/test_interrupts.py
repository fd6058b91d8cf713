"""Ctrl-C, at any point."""

import inspect
import itertools
import json
import signal
import subprocess
import sys
from traceback import walk_stack

import pytest
from support.embedders import hashing
from support.programs import cli_json
from support.waiting import eventually

ROWS = 6_000
WATCHED = ("yoriai/ledger/", "yoriai/index/follower", "contextlib")


def test_an_interrupted_import_is_finished_by_running_it_again(tmp_path, open_at):
    source, store = tmp_path / "chat.jsonl", tmp_path / "team.db"
    turns = [f"turn {number % 2_500}" for number in range(ROWS)]
    source.write_text("".join(json.dumps({"content": turn, "speaker": "Aiko"}) + "\n" for turn in turns))
    mem, arguments = open_at(store), ["--db", store, "--embedder", "none", "import", source]
    process = subprocess.Popen(
        [sys.executable, "-m", "yoriai", *arguments],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits SIG_IGN
    )
    eventually(mem.count)
    process.send_signal(signal.SIGINT)
    errors, stored = process.communicate()[1], mem.count()
    assert process.returncode != 0 and "Traceback" not in errors
    assert 0 < stored < ROWS
    report = cli_json(*arguments)
    assert (report["unchanged"], report["added"]) == (stored, ROWS - stored)
    assert [entry.content for entry in mem.entries()] == turns


def interrupted(work, at):
    """Raise KeyboardInterrupt at the nth point where Python could: as a function starts, or a C call returns."""
    points = itertools.count()

    def interrupt(frame, event, _):
        is_watched = any(part in frame.f_code.co_filename for part in WATCHED)
        # Finalisers swallow errors, and a generator's "call" may be its finaliser.
        is_watched = is_watched and all(outer.f_code.co_name != "__del__" for outer, _ in walk_stack(frame))
        is_start = event == "call" and not frame.f_code.co_flags & inspect.CO_GENERATOR
        if is_watched and (is_start or event == "c_return") and next(points) == at:
            raise KeyboardInterrupt

    sys.setprofile(interrupt)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return False


@pytest.mark.parametrize("name", ["team.db", "team.jsonl"])
def test_a_write_that_is_interrupted_anywhere_lands_whole_or_not_at_all(tmp_path, open_at, name):
    mem, other = (open_at(tmp_path / name, embedder=hashing(dimensions=4)) for _ in range(2))
    mem.add("version 0", id="note")
    outcomes = set()
    for at in itertools.count():
        stopped = interrupted(lambda: mem.revise("note", f"version {at + 1}"), at)  # noqa: B023
        seen = mem.get("note")
        assert seen == other.get("note") and seen.embedding, at
        assert mem.count({"confidence": 1}) == 1
        outcomes.add(seen.content == f"version {at + 1}")
        other.configure(synonyms=[[f"word{at}", "other"]])  # no lock is left held
        if not stopped:
            break
    assert at > 100 and outcomes == {False, True}
    assert mem.doctor().healthy and open_at(tmp_path / name).history("note") == mem.history("note")
