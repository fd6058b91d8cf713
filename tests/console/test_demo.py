import re

from support.programs import cli

import yoriai


def test_three_processes_play_the_story_on_a_store_that_can_be_kept(tmp_path):
    result = cli("--db", tmp_path / "mine.db", "demo", "--keep", tmp_path / "demo.db")
    assert (result.returncode, result.stderr) == (0, "")
    assert len(set(re.findall(r"process (\d+)", result.stdout))) == 3
    _, _, sharing, dates, bridge, asking, miss, facts, log, erasure = result.stdout.split("\n== ")
    assert "is supplied by Takumi Denki. [1]" in asking and "I don't know." in asking
    assert "9,800 yen" in sharing and "六十度" in sharing and "keywords" in sharing
    assert "drop the red model" in dates and "read as 2025-03-11" in dates
    assert "A flood has closed" in bridge and 'via "takumi' in bridge.lower()
    assert ["probably not in memory" in part for part in miss.split("mem.search")[1:]] == [False, True]
    assert facts.index("Osaka") < facts.index("Sendai") < facts.index("1 April") < facts.index("15 May")
    assert "thermostat" in log and "お茶" in log and "miss" in log
    before, after = erasure.split("mem.erase")
    assert "090-0000-0142" in before and "090-0000-0142" not in after

    assert not (tmp_path / "mine.db").exists()
    with yoriai.open(tmp_path / "demo.db", embedder=None) as mem:
        assert {entry.agent for entry in mem.entries()} == {"planner", "researcher", "writer"}


def test_it_needs_no_model_and_leaves_nothing_behind(tmp_path):
    result = cli("--embedder", "none", "demo", TMPDIR=str(tmp_path))
    assert result.returncode == 0, result.stderr
    assert "9,800 yen" in result.stdout
    assert list(tmp_path.iterdir()) == []


def test_it_never_writes_into_an_existing_file(tmp_path):
    (tmp_path / "notes.db").write_text("mine")
    result = cli("demo", "--keep", tmp_path / "notes.db")
    assert result.returncode == 2 and "already exists" in result.stderr
    assert (tmp_path / "notes.db").read_text() == "mine"
