import json

import pytest
from support.programs import cli, cli_json


@pytest.fixture
def store(tmp_path):
    return {"YORIAI_DB": str(tmp_path / "team.db"), "YORIAI_EMBEDDER": "none"}


def test_a_memorys_life_from_the_command_line(store):
    note = cli_json("--agent", "planner", "add", "We ship on Friday.", "--metadata", '{"prio": 2}', **store)
    assert "unchanged" in cli("add", "We ship on Friday.", "--metadata", '{"prio": 2}', **store).stdout
    cli_json("revise", note["id"], "We ship on Monday.", "--expected-version", 1, **store)
    hits = cli_json("search", "ship", "--filters", '{"prio": {"$gte": 2}}', **store)["hits"]
    assert [(hit["id"], hit["content"], hit["why"]["words"]) for hit in hits] == [
        (note["id"], "We ship on Monday.", ["ship"])
    ]
    assert "We ship on Friday." in cli("history", note["id"], **store).stdout
    assert [entry["version"] for entry in cli_json("entries", **store)] == [2]
    cli_json("erase", note["id"], **store)
    assert cli_json("entries", **store) == []


def test_import_keeps_other_fields_as_metadata(store, tmp_path):
    (tmp_path / "chat.jsonl").write_text(
        json.dumps({"id": "1", "content": "Hi", "speaker": "Aiko", "mood": "glad"}) + "\n"
    )
    assert cli_json("import", tmp_path / "chat.jsonl", **store)["added"] == 1
    entry = cli_json("get", "1", **store)
    assert (entry["speaker"], entry["metadata"]) == ("Aiko", {"mood": "glad"})


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["add", " "], 2, "content is empty"),
        (["add", "x", "--colour", "red"], 2, "--colour"),
        (["search", "x", "--filters", '{"a": {"$like": 1}}'], 2, "$like"),
        (["search", "x", "--filters", "a=1"], 2, "not JSON"),
        (["serach", "x"], 2, "Did you mean 'search'?"),
        (["add", "we", "ship"], 2, "in quotes"),
        (["get", "nope"], 3, "nope"),
        (["--db", "absent.db", "search", "x"], 3, "no store at absent.db"),
        (["add", "other", "--id", "x"], 4, "revise"),
    ],
)
def test_a_mistake_gets_a_message_and_an_exit_code(store, open_at, arguments, code, cause):
    open_at(store["YORIAI_DB"]).add("one", id="x")
    result = cli(*arguments, **store)
    assert (result.returncode, result.stdout) == (code, "")
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_stored_text_cannot_drive_the_terminal(store, open_at):
    open_at(store["YORIAI_DB"]).add("[bold]note[/bold] \x1b[2J :smile:", id="x", speaker="\x1b[31m")
    for arguments in (["search", "note"], ["entries"], ["get", "x"]):
        output = cli(*arguments, **store).stdout
        assert "[bold]note[/bold] \\x1b[2J :smile:" in output
        assert "\x1b" not in output


def test_global_options_may_follow_the_command(store, open_at, tmp_path):
    cli_json("add", "We ship on Friday.", "--db", tmp_path / "other.db", "--agent", "planner", **store)
    assert [entry.agent for entry in open_at(tmp_path / "other.db").entries()] == ["planner"]


@pytest.mark.parametrize(("typed", "stored"), [("30", 30), ("1.10", "1.10")])
def test_a_value_is_a_number_only_if_it_reads_the_same_as_one(store, typed, stored):
    assert cli_json("facts", "set", "app", "version", typed, **store)["object"] == stored


def test_context_prints_the_block_as_it_is(store, open_at):
    mem = open_at(store["YORIAI_DB"])
    mem.add("We ship on Friday, " + "and more " * 40)
    assert cli("context", "ship", **store).stdout == mem.context("ship").text + "\n"
