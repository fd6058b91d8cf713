"""Erasure's reach into the log, including records that another process has not yet written."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

import yoriai

KEY = "correct horse battery"

# Asks, then holds its queue until told to close.
OTHER_PROCESS = """
import sys, yoriai, yoriai.inquiry.writer
yoriai.inquiry.writer.LONGEST_WAIT = 600
with yoriai.open(sys.argv[1], embedder=None) as mem:
    for question in sys.argv[2:]:
        mem.ask(question)
    print("asked", flush=True)
    sys.stdin.read()
"""


def wording(mem, **options):
    return [(record.text, record.response) for record in reversed(mem.queries.history(**options))]


@pytest.fixture
def queued_elsewhere():
    started = []

    def ask(where, *questions):
        command = [sys.executable, "-c", OTHER_PROCESS, where, *questions]
        started.append(other := subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        assert other.stdout.readline() == "asked\n"
        return lambda: other.communicate(timeout=60)

    yield ask
    for other in started:
        other.kill()


def test_erasing_a_memory_takes_its_edges_responses_and_quotations(mem):
    mem.search("zanzibar?")
    secret = mem.add("The vault code is zanzibar.")
    kept = mem.add("The vault code changes in May.")
    asked = mem.ask("vault code")
    assert {hit.id for hit in asked.sources} == {secret.id, kept.id}
    mem.search("changes", filters={"topic": {"$ne": "zanzibar"}})
    mem.search("Where is lunch?")
    mem.feedback(asked.query_id, useful=[secret.id])

    mem.erase(secret.id)
    withheld = ("[withheld]", None)
    assert wording(mem) == [withheld, ("vault code", None), withheld, ("Where is lunch?", None)]
    rows = mem.storage.ledger(mem.tenant, None).rows("SELECT * FROM queries")
    assert not any(trace in str(rows) for trace in ("zanzibar", secret.id))
    assert [edge.memory_id for edge in mem.queries.edges(asked.query_id)] == [kept.id]


@pytest.mark.parametrize(
    ("erased", "remaining", "quoting", "harmless"),
    [
        ("Ben will not sign the lease.", "Ben will sign? Not the lease.", "so Ben will not sign", "lease Ben"),
        ("金庫の合言葉はしりとりです。", "金庫は五月に点検します。", "しりとりは何？", "金庫はどこですか"),
    ],
)
def test_a_quotation_is_found_in_common_words_and_in_japanese(open_at, erased, remaining, quoting, harmless):
    mem = open_at(":memory:")
    note = mem.add(erased)
    mem.add(remaining)
    mem.search(quoting)
    mem.search(harmless)
    mem.erase(note.id)
    assert [text for text, _ in wording(mem)] == ["[withheld]", harmless]


def test_erasure_reaches_encrypted_archived_and_other_agents_records(open_at):
    mem = open_at(":memory:", key=KEY, agent="a")
    other = open_at(
        mem.storage, key=KEY, agent="b", query_storage={"namespace": "b", "encryption": True, "archive": True}
    )
    note = mem.add("The vault code is zanzibar.")
    other.queries.save("long ago", response="zanzibar " * 200, timestamp=datetime.now(UTC) - timedelta(days=100))
    other.queries.prune()
    other.search("zanzibar")
    mem.erase(note.id)
    assert wording(other) == [("[withheld]", None)]
    assert wording(other, archive=True) == [("long ago", None)]


def test_without_the_key_the_receipt_says_what_was_not_checked(open_at):
    mem = open_at(":memory:", key=KEY, query_storage={"encryption": True})
    note = mem.add("The vault code is zanzibar.")
    mem.search("zanzibar")
    mem.search("lunch")
    assert "encrypted" in open_at(mem.storage).erase(note.id).unreached[0]
    assert [text for text, _ in wording(mem)] == ["[withheld]", "lunch"]


def test_an_erased_question_is_no_longer_learned_from(open_at):
    mem = open_at(":memory:")
    note, taught = mem.add("The vault code is zanzibar."), mem.add("Ask the treasurer.")
    mem.feedback(mem.search("zanzibar").query_id, useful=[taught.id])
    assert len(mem.search("zanzibar")) == 2
    mem.erase(note.id)
    assert len(mem.search("zanzibar")) == 0


def test_a_response_goes_when_its_source_expires(open_at, monkeypatch):
    mem = open_at(":memory:")
    mem.add("The door code is 4821.", id="door", ttl="1h")
    query_id = mem.ask("door code").query_id
    assert "4821" in mem.queries.get(query_id).response
    later = yoriai.model.clock.now() + 7_200_000_000
    monkeypatch.setattr("yoriai.model.clock.now", lambda: later)
    assert (mem.queries.get(query_id).response, mem.queries.edges(query_id)) == (None, [])
    mem.add("The door is blue.", id="door")
    assert mem.queries.get(query_id).response is None


def test_records_queued_in_another_process_are_screened(shared_where, open_at, queued_elsewhere):
    mem = open_at(shared_where)
    secret = mem.add("The vault code is zanzibar.")
    mem.add("The vault code changes in May.")
    close = queued_elsewhere(shared_where, "zanzibar", "vault code")
    mem.erase(secret.id)
    close()
    assert wording(mem) == [("[withheld]", None), ("vault code", None)]
    assert secret.id not in str(mem.storage.ledger(mem.tenant, None).rows("SELECT * FROM queries"))


def test_a_question_asked_during_an_erasure_is_screened(open_at):
    mem = open_at(":memory:", llm=lambda prompt: mem.erase("secret") and "It is zanzibar [1].")
    mem.add("The vault code is zanzibar.", id="secret")
    assert mem.ask("vault code").response == "It is zanzibar [1]."
    assert wording(mem) == [("[withheld]", None)]


def test_erasing_an_entity_withholds_the_questions_that_name_it(tmp_path, open_at, queued_elsewhere):
    mem = open_at(where := str(tmp_path / "team.db"))
    mem.entities.remember("crm:17", name="John Doe", aliases=["Johnny"])
    for question in ("Who is JOHN DOE?", "Johnny's role", "Is a doe a deer?"):
        mem.search(question)
    mem.queries.flush()
    close = queued_elsewhere(where, "Call John Doe")
    mem.erase_entity("crm:17")
    close()
    assert [text for text, _ in wording(mem)] == ["[withheld]", "[withheld]", "Is a doe a deer?", "[withheld]"]


def test_a_queue_does_not_bring_an_erased_tenant_back(tmp_path, open_at, queued_elsewhere):
    mem = open_at(where := str(tmp_path / "team.db"))
    mem.add("We ship on Friday.")
    close = queued_elsewhere(where, "when do we ship?")
    mem.erase_tenant("default")
    close()
    assert (mem.queries.history(), mem.storage.tenants()) == ([], [])


@pytest.mark.parametrize(
    ("erased", "asked"),
    [
        ("Zorbing", "who zorbed?"),
        ("happy", "HAPPINESS"),
        ("ORD-7781", "ＯＲＤ－７７８１"),
        ("été", "ÉTÉ"),
        ("went", "Went"),
    ],
)
def test_a_question_is_withheld_however_it_spells_the_word(open_at, erased, asked):
    mem = open_at(":memory:")
    for question in (f"first\n{asked}", f"{asked} " + "and so on " * 100, "lunch"):
        mem.search(question)
    mem.erase(mem.add(erased).id)
    assert [text for text, _ in wording(mem)] == ["[withheld]", "[withheld]", "lunch"]
