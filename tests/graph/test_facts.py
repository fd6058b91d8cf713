import json
from datetime import UTC, date, datetime
from itertools import permutations

import pytest

from yoriai import InvalidInput, NotFound


def objects(facts):
    return [fact.object for fact in facts]


def spans(facts):
    return [(fact.object, fact.valid_from, fact.valid_until) for fact in facts]


def test_a_new_value_replaces_only_its_own_subject_and_predicate(mem):
    mem.facts.set("Aiko", "works_at", "A", valid_from="2020")
    mem.facts.set("Ben", "works_at", "A", valid_from="2020")
    mem.facts.set("Aiko", "lives_in", "Osaka", valid_from="2020")
    mem.facts.set("Aiko", "works_at", "B", valid_from="2023-04")
    assert objects(mem.facts.get("Aiko")) == ["Osaka", "B"]
    assert objects(mem.facts.get("Aiko", "works_at", as_of="2023-03-31")) == ["A"]
    assert objects(mem.facts.get("Aiko", "works_at", as_of="2023-04-01")) == ["B"]
    assert [fact.subject for fact in mem.facts.get(predicate="works_at", object="A")] == ["Ben"]


def test_a_gap_between_two_stretches_holds_nothing(mem):
    mem.facts.set("Aiko", "on_call", True, valid_from="2024-01", valid_until="2024-02")
    mem.facts.set("Aiko", "on_call", True, valid_from="2024-06")
    held = [bool(mem.facts.get("Aiko", "on_call", as_of=f"2024-{month}-15")) for month in (1, 2, 4, 6)]
    assert held == [True, False, False, True]


def test_any_order_of_writing_gives_one_timeline(mem):
    moves = [("Tokyo", "2019"), ("Osaka", "2021-05"), ("Tokyo", "2022-02-03")]
    for number, order in enumerate(permutations(moves)):
        for city, start in order:
            mem.facts.set(f"Person {number}", "lives_in", city, valid_from=start)
        assert spans(mem.facts.timeline(f"Person {number}")) == [
            ("Tokyo", "2019", "2021-05"),
            ("Osaka", "2021-05", "2022-02-03"),
            ("Tokyo", "2022-02-03", None),
        ]


def test_correcting_a_start_moves_the_previous_end_and_keeps_the_old_belief(mem):
    mem.facts.set("Aiko", "lives_in", "Tokyo", valid_from="2020")
    move = mem.facts.set("Aiko", "lives_in", "Osaka", valid_from="2024-03-01")
    assert mem.facts.correct(move.id, valid_from="2024-01-10").outcome == "corrected"
    assert spans(mem.facts.timeline("Aiko")) == [("Tokyo", "2020", "2024-01-10"), ("Osaka", "2024-01-10", None)]
    assert objects(mem.facts.get("Aiko", "lives_in", as_of="2024-01-15")) == ["Osaka"]
    assert objects(mem.facts.get("Aiko", "lives_in", as_of="2024-01-15", known_at=move.recorded_at)) == ["Tokyo"]
    old, new = mem.facts.history(move.id)
    assert (old.valid_from, old.retired_at, new.retired_at) == ("2024-03-01", new.recorded_at, None)


@pytest.mark.parametrize(
    ("bound", "text", "last", "after"),
    [
        (1952, "1952", "1952-12-31T23:59", "1953"),
        ("0360", "0360", "0360-12-31", "0361"),
        ("2024/2", "2024-02", "2024-02-29", "2024-03"),
        (date(2024, 12, 31), "2024-12-31", "2024-12-31T23:59", "2025"),
    ],
)
def test_equal_bounds_mean_that_whole_year_month_or_day(quick, bound, text, last, after):
    fact = quick.facts.add("Ada", "won", "Prize", valid_from=bound, valid_until=bound)
    assert (fact.valid_from, fact.valid_until, str(fact)) == (
        text,
        text,
        f"Ada won Prize ({'on' if len(text) == 10 else 'in'} {text}, past)",
    )
    assert [len(quick.facts.get("Ada", as_of=time)) for time in (bound, last, after)] == [1, 1, 0]


def test_dates_are_read_in_the_tenants_zone(quick):
    quick.configure(timezone="Asia/Tokyo")
    assert quick.facts.set("Aiko", "role", "CFO", valid_from="2024-03-01").start == datetime(
        2024, 2, 29, 15, tzinfo=UTC
    )


def test_undated_facts_do_what_they_say(mem):
    for city in ("Tokyo", "Osaka", "Tokyo"):
        assert mem.facts.set("Aiko", "lives_in", city).outcome == "added"
        assert objects(mem.facts.get("Aiko", "lives_in")) == [city]
    french = mem.facts.add("Aiko", "speaks", "French")
    assert objects(mem.facts.get("Aiko", as_of=1990)) == ["French"]
    mem.facts.end(french.id, at=2020)
    mem.facts.add("Aiko", "speaks", "French")
    assert [len(mem.facts.get("Aiko", "speaks", as_of=time)) for time in (2019, 2021, None)] == [1, 0, 1]
    mem.facts.add("Aiko", "lives_in", "Nara")
    assert objects(mem.facts.get("Aiko", "lives_in")) == ["Tokyo", "Nara"]


def test_an_undated_value_starts_when_its_source_happened(quick):
    for city, time in (("Osaka", "2024-03-01T09:00+09:00"), ("Tokyo", "2021-01-01")):
        quick.facts.set("Aiko", "lives_in", city, sources=[quick.add(f"Moved to {city}", time=time).id])
    assert [str(fact) for fact in quick.facts.timeline("Aiko")] == [
        "Aiko lives_in Tokyo (2021-01-01 to 2024-03-01, past)",
        "Aiko lives_in Osaka (since 2024-03-01)",
    ]


def test_a_repeat_changes_nothing_and_says_so(mem):
    fact = mem.facts.set("Aiko", "prefers", {"a": 1, "b": 2})
    assert mem.facts.set("aiko", "prefers", {"b": 2, "a": 1}).outcome == "unchanged"
    assert mem.facts.correct(fact.id, confidence=1.0).outcome == "unchanged"
    assert [mem.facts.end(fact.id).outcome for _ in range(2)] == ["ended", "unchanged"]
    assert [mem.facts.retract(fact.id).outcome for _ in range(2)] == ["retracted", "unchanged"]
    assert mem.facts.timeline("Aiko") == []
    for change in (mem.facts.end, mem.facts.retract, mem.facts.correct, mem.facts.history):
        with pytest.raises(NotFound):
            change("nope")


def test_more_evidence_joins_the_same_fact(mem):
    notes = [mem.add(f"Aiko speaks French, says {who}.").id for who in ("Ben", "Cy")]
    facts = [mem.facts.add("Aiko", "speaks", "French", sources=[id], confidence=0.6) for id in notes]
    assert (facts[1].id, facts[1].sources) == (facts[0].id, notes)
    mem.facts.add("Aiko", "speaks", "Thai", valid_from="..")
    assert objects(mem.facts.get("Aiko", "speaks", limit=2)) == ["French", "Thai"]
    assert objects(mem.facts.citing(notes[1])) == ["French"]
    mem.facts.retract(facts[0].id)
    assert objects(mem.facts.get("Aiko")) == ["Thai"]


def test_text_names_an_entity_unless_it_is_literal(mem):
    mem.entities.remember("crm:17", name="John Doe")
    boss = mem.facts.set("Aiko", "reports_to", "crm:17")
    assert (boss.object, boss.object_id) == ("John Doe", "crm:17")
    assert mem.facts.set("Aiko", "motto", "Go on", literal=True).object_id is None
    assert [entity.name for entity in mem.entities.list()] == ["Aiko", "John Doe"]
    assert objects(mem.facts.get(object="Go on")) == ["Go on"]
    assert mem.facts.get("Nobody") == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"valid_from": "2024", "valid_until": "2023-12"}, "ends before it starts"),
        ({"valid_from": "2024-01-01T09:00", "valid_until": "2024-01-01T09:00"}, "is empty"),
        ({"valid_from": "2024-13"}, "valid_from must be a year"),
        ({"valid_from": "2024-00"}, "valid_from must be a year"),
        ({"valid_until": True}, "valid_until must be a year"),
        ({"object": None}, "object is missing"),
        ({"object": float("nan")}, "JSON cannot represent"),
        ({"subject": "\u200b"}, "no visible characters"),
        ({"sources": "abc"}, "list of texts"),
        ({"sources": ["absent"]}, "no memory 'absent'"),
        ({"confidence": 2}, "from 0 to 1"),
        ({"private": True}, "needs an owner"),
    ],
)
def test_a_bad_fact_is_refused_and_leaves_no_entity(quick, arguments, cause):
    with pytest.raises((InvalidInput, NotFound), match=cause):
        quick.facts.set(**{"subject": "Aiko", "predicate": "lives_in", "object": "Osaka", **arguments})
    assert quick.entities.list() == []


def test_a_batch_stores_the_valid_rows_and_reports_the_rest(mem):
    for id in ("crm:1", "crm:2"):
        mem.entities.remember(id, name="John Doe")
    row = {"subject": "Aiko", "predicate": "lives_in", "single": True}
    rows = [
        {**row, "object": "Tokyo"},
        {**row, "object": "Nara", "valid_from": 2001, "valid_until": 2000},
        {"subject": "Cy", "predicate": "knows", "object": "John Doe"},
        {**row, "object": "Kobe", "valid_form": 2001},
        {**row, "object": "Osaka"},
        {**row, "object": "Osaka"},
    ]
    report = mem.facts.add_many(rows)
    assert (report.added, report.unchanged, [refusal.row for refusal in report.refused]) == (2, 1, [1, 2, 3])
    assert "Did you mean 'valid_from'" in report.refused[2].reason
    assert objects(mem.facts.get("Aiko")) == ["Osaka"]
    assert {entity.name for entity in mem.entities.list()} == {"Aiko", "John Doe", "Osaka", "Tokyo"}


def test_a_file_of_facts_loads_as_people_save_it(quick, tmp_path):
    row = {"ID": 1, "Subject": "Ada", "predicate": "won", "object": "賞", "valid_from": "1952", "valid_to": "1952"}
    path = tmp_path / "facts.jsonl"
    path.write_text(f"{json.dumps(row)}\n\n{{broken\n", encoding="utf-8-sig", newline="\r\n")
    report = quick.facts.load(path, ignore=["id"])
    assert (report.added, [refusal.row for refusal in report.refused]) == (1, [3])
    assert spans(quick.facts.timeline("Ada")) == [("賞", "1952", "1952")]
    path.write_text(json.dumps({**row, "ID": None, "valid_from": "01/02/2020", "valid_to": "3 March 2020"}))
    assert "could be 2020-01-02 or 2020-02-01" in quick.facts.load(path).refused[0].reason
    quick.facts.load(path, date_order="dmy")
    assert spans(quick.facts.timeline("Ada"))[1] == ("賞", "2020-02-01", "2020-03-03")
    path.write_text(json.dumps(row, ensure_ascii=False), encoding="cp932")
    with pytest.raises(InvalidInput, match="not UTF-8"):
        quick.facts.load(path)


def test_tenants_share_no_facts(open_store):
    ours, theirs = open_store(tenant="a"), open_store(tenant="A")
    fact = ours.facts.set("Aiko", "lives_in", "Osaka", valid_from=2020)
    theirs.facts.set("Aiko", "lives_in", "Tokyo", valid_from=2022)
    assert objects(ours.facts.get()) == ["Osaka"]
    with pytest.raises(NotFound):
        theirs.facts.retract(fact.id)
