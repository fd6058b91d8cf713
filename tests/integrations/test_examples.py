import os
import subprocess
import sys
from pathlib import Path

import pytest

import yoriai

EXAMPLES = Path(__file__).parents[2] / "examples"


def output_of(python, example, *arguments):
    result = subprocess.run(
        [python, EXAMPLES / example, *arguments], capture_output=True, encoding="utf-8", timeout=300
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_each_agent_of_the_team_recalls_in_its_own_way_within_the_project(tmp_path):
    output = output_of(sys.executable, "team.py", tmp_path / "team.db")
    researcher, _, rest = output.partition("\nwriter: ")
    writer, _, planner = rest.partition("\nplanner: ")
    assert "Write two pages" in researcher
    assert "Write two pages" in writer and "would break RSA" in writer
    assert "Draft 1 is ready" in planner and "Write two pages" not in planner
    assert "party" not in output
    with yoriai.open(tmp_path / "team.db") as mem:
        assert {entry.agent for entry in mem.entries()} == {"planner", "researcher", "writer"}


def test_the_council_skill_recalls_an_earlier_session():
    python = os.environ.get("YORIAI_TEST_COUNCIL_PYTHON")
    if not python:
        pytest.skip("Set YORIAI_TEST_COUNCIL_PYTHON to the Python of an environment with council-ai and yoriai.")
    _, _, friday = output_of(python, "council/memory_skill.py").partition("friday: The model was sent:")
    assert friday.index("allergic to peanuts") < friday.index("What am I allergic to?")
