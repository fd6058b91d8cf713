"""An erasure reaches everything that was made from a memory, in this process and in others."""

import subprocess
import sys
import textwrap
from contextlib import contextmanager

import pytest
from support.embedders import hashing
from support.traces import traces

from yoriai import InvalidInput

MARKER = "zanzibar"
WORDINGS = [
    "The {} is kept in the basement.",
    "Note that the {} is kept in the basement.",
    "Our {} is kept in the basement.",
]


@contextmanager
def searching_elsewhere(where, question):
    """Another process, with the store open and its query still queued. It writes that out when the block ends."""
    code = """
        import sys, yoriai
        with yoriai.open(sys.argv[1], embedder=None) as mem:
            print(mem.ask(sys.argv[2]).response.replace("\\n", " "), flush=True)
            input()
    """
    command = [sys.executable, "-c", textwrap.dedent(code), where, question]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline()
        process.communicate("\n")
    assert process.returncode == 0


def merged(mem, **fields):
    """Three memories, and the summary that has replaced them."""
    ids = [mem.add(wording.format("ladder"), **fields).id for wording in WORDINGS]
    return ids, mem.consolidate().summaries[0].id


def test_a_marker_word_is_left_in_no_file_and_no_row(shared_where, open_at):
    mem = open_at(shared_where, embedder=hashing(), agent="writer")
    mem.add_many({"content": f"Note {n} is about something else."} for n in range(50))
    note = mem.add(f"The {MARKER} vault opens at nine.", {"tag": MARKER}, title=MARKER, source=f"{MARKER}.txt")
    mem.working.add(f"I should remember {MARKER}.")
    mem.revise(note.id, f"The {MARKER} vault opens at ten. " + "The guards walk their rounds. " * 200)
    (summary,) = mem.consolidate().summaries
    assert MARKER in summary.content
    mem.working.pin(id=summary.id)
    mem.add(f"So {MARKER} is late.", sources=[note.id], private=True)
    mem.facts.set(MARKER.title(), "opens_at", f"ten, {MARKER} time", literal=True, sources=[note.id])
    mem.feedback(mem.search(MARKER).query_id, useful=[note.id])
    assert MARKER in mem.ask(f"When does the {MARKER} vault open?").response
    mem.queries.save("A long one", response=f"{MARKER} " * 200)  # stored compressed
    mem.queries.flush()
    assert {"memories", "facts", "entities", "queries", "working"} <= traces(mem, MARKER)

    with searching_elsewhere(shared_where, f"When does the {MARKER} vault open?") as response:
        assert MARKER in response
        assert mem.erase(note.id).erased["summaries"] == 1
        assert traces(mem, MARKER) == set()
    assert traces(mem, MARKER) == set()
    assert mem.count() == 50 and mem.doctor().healthy


def test_an_insight_goes_with_either_of_its_sources(open_store):
    mem = open_store()
    mem.add_many({"content": f"Note {n} is about the weather in a town."} for n in range(60))
    mem.add("The film Silver Orchard was directed by Mirela Voskuijlen.", title="Silver Orchard")
    born = mem.add(f"Mirela Voskuijlen was born in {MARKER.title()}.", title="Mirela Voskuijlen")
    mem.add_many({"content": f"The director of film {n} was born long ago."} for n in range(12))
    assert mem.ask("Where was the director of the film Silver Orchard born?").has_spike
    assert mem.erase(born.id).erased["insights"] == 1
    assert traces(mem, MARKER) == set()


def test_an_erasure_during_consolidation_leaves_nothing(open_store):
    eraser = open_store()
    note = eraser.add(f"The {MARKER} vault opens at ten. " + "The guards walk their rounds. " * 200)

    def llm(prompt):
        eraser.erase(note.id)
        return f"The {MARKER} vault opens at ten."

    open_store(llm=llm).consolidate()
    assert (eraser.count(), traces(eraser, MARKER)) == (0, set())


def test_erasing_a_source_brings_the_summarys_other_sources_back(mem):
    ids, summary = merged(mem)
    receipt = mem.erase(ids[0])
    assert (sorted(receipt.ids), receipt.restored) == (sorted([ids[0], summary]), ids[1:])
    assert sorted(hit.id for hit in mem.search("ladder")) == sorted(ids[1:])


@pytest.mark.parametrize("with_a_source", [False, True])
def test_erasing_a_summary_never_brings_its_content_back(mem, with_a_source):
    ids, summary = merged(mem)
    receipt = mem.erase(ids=[summary, *ids[:with_a_source]])
    assert "sources of the erased summaries" in receipt.unreached[0]
    mem.erase(ids[1])
    mem.consolidate()
    assert not mem.search("ladder")


def test_a_long_read_elsewhere_is_named_in_the_receipt(open_at, tmp_path, monkeypatch):
    monkeypatch.setattr("yoriai.ledger.sqlite._SCRUB_SECONDS", 0.05)
    mem, reader = open_at(tmp_path / "team.db"), open_at(tmp_path / "team.db")
    note, receipts = mem.add(MARKER), []
    reader.backup(
        tmp_path / "elsewhere" / "copy.db", progress=lambda *_: receipts or receipts.append(mem.erase(note.id))
    )
    assert ["log still holds" in receipts[0].unreached[0], "copy.db" in receipts[0].unreached[1]] == [True, True]
    assert mem.scrub(backups=True).unreached == []
    assert traces(mem, MARKER) == set()


def test_an_encrypted_log_is_reached_with_its_key_and_named_without(open_at, tmp_path):
    keyed = open_at(tmp_path / "team.db", key="a key of some length", query_storage={"encryption": True})
    keyed.search(f"{MARKER} and quinsy")
    first, second = keyed.add(MARKER), keyed.add("quinsy")
    assert "encrypted" in open_at(tmp_path / "team.db").erase(first.id).unreached[0]
    assert keyed.erase(second.id).erased["questions"] == 1


def test_a_turn_loses_only_the_word_that_it_shares(mem):
    mem.working.add(f"Lunch with the client, then {MARKER.title()}, then home.")
    mem.erase(mem.add(f"The vault code is {MARKER}.").id)
    assert mem.working.get().turns == ["Lunch with the client, then [erased] then home."]
    assert traces(mem, MARKER) == set()


def test_an_entity_is_erased_from_the_values_of_other_facts(mem, tmp_path):
    mem.entities.remember("crm:17", name=f"John {MARKER}")
    mem.entities.remember("Acme", {"manager": f"Mr John {MARKER}", "city": "Osaka"})
    mem.backup(tmp_path / "elsewhere" / "copy.db")
    with pytest.raises(InvalidInput, match="1 other facts mention"):
        mem.erase_entity("crm:17")
    assert "facts mention it" in mem.erase_entity("crm:17", mentions=False, dry_run=True).unreached[0]
    mem.erase_entity("crm:17", mentions=True)
    mem.restore(tmp_path / "elsewhere" / "copy.db", overwrite=True)
    assert (mem.entities.get("Acme").properties, traces(mem, MARKER)) == ({"city": "Osaka"}, set())
