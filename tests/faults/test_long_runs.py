"""Short forms of the runs in scripts/."""

import json
import subprocess
import sys
from pathlib import Path

SCRIPTS = Path(__file__).parents[2] / "scripts"


def report_of(script, *arguments):
    result = subprocess.run([sys.executable, SCRIPTS / script, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


def test_killed_writers_lose_nothing_that_was_acknowledged():
    for run in report_of("kill_run.py", "--kills=20", "--pause=0.3").values():
        assert run["faults"] == []
        assert run["acknowledged"]["add"] and run["killed during"]


def test_mixed_work_leaves_memory_and_the_wal_bounded():
    report = report_of("soak.py", "--seconds=4", "--cpu=2", "--size=100", "--embedder=none")
    assert report["faults"] == []
    assert report["planner"]["operations"]["search"] and report["writer"]["operations"]["revise"]
