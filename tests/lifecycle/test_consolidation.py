"""Running, undoing and automating consolidation."""

import time
from datetime import timedelta

import pytest
from support.embedders import hashing
from support.programs import output_of, start_python

from yoriai import Conflict, NotFound

WORDINGS = [
    "The {} is kept in the basement.",
    "Note that the {} is kept in the basement.",
    "Our {} is kept in the basement.",
]
REPORT = " ".join(
    ["The harbour survey covered the piers, cranes and warehouses."]
    + [f"The {part} looked much as it did before, and the team walked on." for part in ["pier", "crane", "wall"] * 30]
    + ["Crane K-17 needs a new cable."]
)


def say(mem, thing, wordings=WORDINGS, **fields):
    return [mem.add(wording.format(thing), **fields).id for wording in wordings]


def everything(mem):
    return list(mem.entries()), list(mem.entries(archive=True)), mem.changes(), mem.consolidations.history()


def test_a_dry_run_shows_what_a_run_does_and_a_second_run_changes_nothing(open_store):
    mem = open_store(embedder=hashing())
    ids = say(mem, "ladder")
    mem.add("Lunch is at noon.")
    before = everything(mem)
    plan = mem.consolidate(dry_run=True)
    assert everything(mem) == before

    report = mem.consolidate()
    for shown in (plan, report):
        assert (shown.hot_before, shown.hot_after, shown.merged, shown.summaries[0].sources) == (4, 2, 3, ids)
    hit = mem.search("ladder")[0]
    assert (hit.kind, hit.sources, hit.content) == ("summary", ids, plan.summaries[0].content)
    assert mem.get(hit.id).embedding and [entry.id for entry in mem.entries(archive=True)] == ids

    after = everything(mem)
    assert (mem.consolidate().outcome, everything(mem)) == ("unchanged", after)
    assert (mem.add(WORDINGS[0].format("ladder")).outcome, everything(mem)) == ("unchanged", after)


def test_a_summary_is_found_by_whatever_found_its_sources(open_store, travel):
    first, second = open_store(agent="a"), open_store(agent="b")
    early = first.add("We chose the blue logo for the launch.", {"project": "qc"})
    travel("20d")
    first.add("We chose the green poster for the launch party.", {"project": "other"})
    travel("20d")
    late = second.add("So we chose the blue logo for the launch.", {"project": "qc"})
    [summary] = second.consolidate().summaries

    for source in (early, late):
        moment = {"$gte": source.created_at, "$lt": source.created_at + timedelta(microseconds=1)}
        for filters in ({"agent": source.agent, "project": "qc"}, {"time": moment}):
            assert [hit.id for hit in first.search("logo", filters=filters)] == [summary.id]
            assert [entry.id for entry in first.entries(filters)] == [summary.id]
        day = f"{source.created_at:%Y-%m-%d}"
        assert first.search(f"what did we choose for the launch on {day}?")[0].id == summary.id
    assert first.count({"agent": "a", "time": {"$gte": late.created_at}}) == 0


def test_a_merged_turn_keeps_its_place_in_the_conversation(mem):
    turns = [("Aiko", "Where should the team go for the retreat?"), ("Ben", "The hot springs near Hakone, by train.")]
    for prefix in ("", "Well, "):
        for speaker, text in turns:
            mem.add(prefix + text, speaker=speaker, session="chat", time="2024-03-01T09:00")
        if not prefix:
            mem.add("Agreed, then.", speaker="Aiko", session="chat", time="2024-03-01T09:00")
    mem.consolidate()
    listed = [(entry.speaker, entry.kind, entry.time.hour) for entry in mem.entries({"session": "chat"})]
    assert listed == [("Aiko", "summary", 9), ("Ben", "summary", 9), ("Aiko", "memory", 9)]


def test_private_memories_merge_only_with_their_owners_and_stay_private(open_store):
    mem, other = open_store(agent="a"), open_store(agent="b")
    own, shared = say(mem, "safe", private=True), say(mem, "safe", WORDINGS[:1])
    assert other.consolidate().outcome == "unchanged"
    assert [summary.sources for summary in mem.consolidate().summaries] == [own]
    assert [hit.id for hit in other.search("safe")] == shared
    assert other.consolidations.undo().restored == 0
    assert mem.consolidations.undo().restored == 3


def test_a_summary_grows_and_each_run_can_be_undone_in_turn(mem):
    ids = say(mem, "ladder", WORDINGS[:2])
    first = mem.consolidate()
    ids += say(mem, "ladder", WORDINGS[2:])
    second = mem.consolidate()
    assert mem.count() == 1 and set(ids) < set(second.summaries[0].sources)
    with pytest.raises(Conflict, match="Undo that first"):
        mem.consolidations.undo(first.id)
    mem.consolidations.undo()
    assert [entry.id for entry in mem.entries()] == [first.summaries[0].id, ids[2]]
    mem.consolidations.undo()
    assert ([entry.id for entry in mem.entries()], mem.count(archive=True)) == (ids, 0)
    with pytest.raises(NotFound, match="undo"):
        mem.consolidations.undo(first.id)


def test_a_consolidation_survives_export_and_import(open_at, tmp_path):
    mem, copy = open_at(":memory:"), open_at(":memory:")
    ids = say(mem, "ladder")
    ids.append(mem.add("Lunch is at noon.").id)
    mem.consolidate()
    mem.export(tmp_path / "all.jsonl")
    copy.add("Already here.")
    copy.import_(tmp_path / "all.jsonl")
    assert list(copy.entries())[1:] == list(mem.entries()) and copy.consolidate().outcome == "unchanged"
    copy.consolidations.undo()
    assert [entry.id for entry in copy.entries()][1:] == ids


def test_an_undo_keeps_a_summary_that_someone_built_upon(local):
    say(local, "ladder")
    [summary] = local.consolidate().summaries
    conclusion = local.add("Fetch the key first.", sources=[summary.id])
    local.consolidations.undo()
    assert (local.get(summary.id).tier, local.count()) == ("archive", 4)
    local.erase(summary.sources[0])
    with pytest.raises(NotFound):
        local.get(conclusion.id)


@pytest.mark.parametrize("change", ["revise", "unarchive", "erase"])
def test_changing_one_source_takes_the_summary_apart(mem, change):
    ids = say(mem, "ladder", WORDINGS[:2])
    mem.consolidate()
    ids += say(mem, "ladder", WORDINGS[2:])
    mem.consolidate()
    getattr(mem, change)(ids[0], *(["The ladder was sold."] if change == "revise" else []))
    assert [entry.id for entry in mem.entries()] == (ids[1:] if change == "erase" else ids)
    assert mem.count(archive=True) == 0


def test_a_long_memory_is_summarised_and_stays_whole_in_the_archive(mem):
    original = mem.add(REPORT, title="Survey")
    report = mem.consolidate()
    hit = mem.search("which crane needs a cable?")[0]
    assert (report.shortened, hit.title, hit.sources) == (1, "Survey", [original.id])
    assert hit.content.startswith("The harbour survey") and "K-17" in hit.content and len(hit.content) < 500
    assert mem.get(original.id).content == REPORT and mem.consolidate().outcome == "unchanged"


@pytest.mark.parametrize(
    ("reply", "is_used"),
    [
        ("The harbour survey found that crane K-17 needs a new cable.", True),
        ("The harbour survey found that crane K-71 needs a new cable.", False),
        ("Sorry, as an assistant I must decline this request.", False),
        (RuntimeError("down"), False),
    ],
)
def test_an_llms_summary_is_used_only_if_it_keeps_to_the_source(open_at, reply, is_used):
    def llm(prompt):
        if isinstance(reply, Exception):
            raise reply
        return reply

    mem = open_at(":memory:", llm=llm)
    mem.add(REPORT)
    report = mem.consolidate()
    assert (report.summaries[0].content == reply, bool(report.notices)) == (is_used, not is_used)
    assert "K-17" in report.summaries[0].content


@pytest.mark.parametrize("change", ["erase", "revise"])
def test_a_source_that_changes_during_the_run_is_left_out(open_store, change):
    writer = open_store()
    doomed = writer.add(REPORT)

    def llm(prompt):
        getattr(writer, change)(doomed.id, *(["All is well."] if change == "revise" else []))
        return "Crane K-17 needs a new cable."

    assert open_store(llm=llm).consolidate().outcome == "unchanged"
    assert not writer.search("cable") and not writer.search("cable", archive=True)


def test_two_processes_at_once_beside_a_writer_merge_each_memory_once(shared_where, open_at):
    mem = open_at(shared_where)
    mem.add_many({"content": wording.format(f"box {n}")} for n in range(450) for wording in WORDINGS)
    code = """
        import sys, time, yoriai
        with yoriai.open(sys.argv[1], embedder=None) as mem:
            mem.add(sys.argv[2])
            while mem.count({"go": True}) == 0:
                time.sleep(0.01)
            mem.consolidate()
    """
    processes = [start_python(code, shared_where, name) for name in ("one", "two")]
    while mem.count() < 1_352 and all(process.poll() is None for process in processes):
        time.sleep(0.02)
    written = [mem.add(f"go {n}", {"go": True}).id for n in range(40)]
    for process in processes:
        output_of(process)
    cited = [id for entry in mem.entries() for id in entry.sources]
    assert len(cited) == len(set(cited)) == mem.count(archive=True) == 1_350
    assert [entry.id for entry in mem.entries({"go": True})] == written and mem.doctor().healthy


def test_outdated_facts_are_closed_and_what_is_past_is_archived(mem):
    mail = mem.add("Aiko speaks French.")
    fact = mem.facts.add("Aiko", "speaks", "French", sources=[mail.id])
    mem.revise(mail.id, "Aiko speaks German.")
    old, new = mem.add("Aiko lives in Kobe."), mem.add("Aiko lives in Nara.")
    richer = mem.add("Aiko lives in Kobe. She keeps bees.")
    mem.facts.set("Aiko", "lives_in", "Kobe", valid_from="2020", sources=[old.id, richer.id])
    mem.facts.set("Aiko", "lives_in", "Nara", valid_from="2023", sources=[new.id])

    plan, report = mem.consolidate(dry_run=True), mem.consolidate()
    assert (plan.closed_facts, plan.outdated) == (report.closed_facts, report.outdated) == ([fact.id], [old.id])
    assert mem.facts.get("Aiko", "speaks") == [] and mem.facts.get("Aiko", "lives_in", as_of="2021")[0].object == "Kobe"
    assert mem.consolidate().outcome == "unchanged"
    assert mem.consolidations.undo().reopened_facts == 1
    assert mem.facts.get("Aiko", "speaks") and mem.count() == 4


def causes_after(open_store, act):
    """Closing a handle waits for whatever it started."""
    checker = open_store()
    with open_store() as handle:
        act(handle)
    return [run.cause for run in checker.consolidations.history()]


def test_it_runs_by_itself_only_once_turned_on_and_respects_an_undo(open_store):
    admin = open_store()
    assert causes_after(open_store, lambda mem: say(mem, "ladder")) == []
    admin.consolidations.automate(after_writes=3)
    assert causes_after(open_store, lambda mem: [mem.add("one"), mem.add("two")]) == []
    assert causes_after(open_store, lambda mem: mem.add("three")) == ["writes"]
    admin.consolidations.undo()
    assert causes_after(open_store, lambda mem: mem.add_many({"content": f"{n}"} for n in range(5))) == []


def test_later_automatic_runs_merge_what_is_new_into_what_is_old(open_store):
    admin = open_store()
    admin.add_many({"content": f"The box {number} is kept in the basement."} for number in range(50))
    admin.consolidations.automate(after_writes=1)
    for wording in WORDINGS[1:]:
        causes_after(open_store, lambda mem: mem.add(wording.format("box 7")))  # noqa: B023
    assert (admin.count(), len(admin.consolidations.history())) == (50, 2)


def test_a_schedule_needs_no_writes(local):
    say(local, "ladder")
    local.consolidations.automate(every=0.05)
    for _ in range(1_000):
        if local.count() == 1:
            break
        time.sleep(0.02)
    assert [run.cause for run in local.consolidations.history()] == ["schedule"]


def test_stale_results_start_it(open_store, travel):
    admin = open_store()
    old, new = admin.add("The wifi is called Alpha."), admin.add("The wifi is called Bravo.")
    admin.add("Lunch is at noon.")
    admin.supersede(old.id, new.id)
    admin.consolidations.automate(stale_share=0.3)
    travel("2h")
    assert causes_after(open_store, lambda mem: [mem.search("lunch") for _ in range(30)]) == []
    assert causes_after(open_store, lambda mem: [mem.search("wifi") for _ in range(30)]) == ["stale"]
    assert [hit.id for hit in admin.search("wifi")] == [new.id]
