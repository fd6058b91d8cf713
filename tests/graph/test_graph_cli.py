import json

from support.programs import cli, cli_json


def test_a_timeline_from_the_command_line(tmp_path):
    store = {"YORIAI_DB": str(tmp_path / "team.db"), "YORIAI_EMBEDDER": "none"}
    rows = [
        {"subject": "Aiko", "predicate": "lives_in", "object": "Tokyo", "valid_from": "2020", "single": True},
        {"subject": "[b]Ben\x1b[2J", "predicate": "lives_in", "object": "Osaka"},
        {"subject": "Cy", "predicate": "lives_in", "object": "Nara", "valid_from": 2, "valid_until": 1},
    ]
    (tmp_path / "facts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert "2 added, 0 unchanged, 1 refused" in cli("facts", "load", tmp_path / "facts.jsonl", **store).stdout
    move = cli_json("facts", "set", "Aiko", "lives_in", "Osaka", "--valid-from", "2024-03-01", **store)
    assert "corrected" in cli("facts", "correct", move["id"], "--valid-from", "2024-01-10", **store).stdout

    tokyo, until, osaka, since = cli("facts", "timeline", "Aiko", **store).stdout.splitlines()
    assert "Aiko lives_in Tokyo" in tokyo and "2020 to 2024-01-10, past" in until
    assert since.split() == [move["id"], "since", "2024-01-10"]
    assert tokyo.rindex("━") < osaka.index("━") + 1
    assert cli_json("facts", "get", "Aiko", "lives_in", "--as-of", "2023", **store)[0]["object"] == "Tokyo"
    tree = cli("graph", "neighbours", "Aiko", "--depth", 2, **store).stdout
    assert "← lives_in [b]Ben\\x1b[2J" in tree
