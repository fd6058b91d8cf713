import re
import threading
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.embedders import hashing
from support.programs import cli, cli_json, run_python

import yoriai
from yoriai.model.queries import QueryEdge
from yoriai.storage import InMemoryStorage

METADATA = {
    *("cycle_number", "reasoning_quality", "graph_metrics", "retrieved_docs_count"),
    *("processing_time", "llm_provider", "error_state", "adaptive_loop"),
}


def texts(records):
    return [record.text for record in records]


def change_rows(mem, sql, *parameters):
    mem.storage.ledger(mem.tenant, None).write(lambda transaction: transaction.rows(sql, parameters))


def test_a_search_is_logged_with_its_vector_and_edges(open_store):
    mem = open_store(embedder=hashing(dimensions=512), agent="planner")
    note = mem.add("We ship on Friday.")
    mem.add("Lunch: noodles")
    found = mem.search("when do we ship?")

    (record,) = mem.queries.history()
    assert re.fullmatch(r"query_\d+_[0-9a-f]{32}", record.id)
    assert (record.id, record.text, record.kind, record.agent) == (
        found.query_id,
        "when do we ship?",
        "search",
        "planner",
    )
    assert abs(datetime.now(UTC) - record.timestamp) < timedelta(minutes=5)
    assert np.allclose(record.vec, hashing(dimensions=512)(["when do we ship?"])[0], atol=0.02)
    assert set(record.metadata) == METADATA
    assert record.metadata["retrieved_docs_count"] == len(found)
    # The other hit has nothing to do with the question, so its edge is dropped.
    (edge,) = mem.queries.edges(found.query_id)
    assert (edge.memory_id, edge.relation, edge.rank, edge.led_to_spike) == (note.id, "query_retrieval", 1, False)
    assert edge.weight == pytest.approx(0.7 * found[0].why.similarity, abs=0.001)


def test_edges_go_only_to_what_was_used(open_at):
    mem = open_at(":memory:")
    mem.add_many({"content": f"Harvest report number {number}, with a few more words."} for number in range(30))
    assert len(mem.queries.edges(mem.search("harvest report", limit=25).query_id)) == 10
    block = mem.context("harvest report", max_tokens=120)
    edges = mem.queries.edges(block.query_id)
    assert 0 < len(edges) < 5
    assert all(edge.memory_id in block.text for edge in edges)


@pytest.mark.parametrize("query", ["fine", "", None, "lone \ud800", "nul \0", "x" * 30_000], ids=range(6))
def test_a_failed_search_is_logged_too(mem, query):
    with pytest.raises(yoriai.InvalidInput):
        mem.search(query, limit=0)
    (record,) = mem.queries.history(outcome="error")
    assert record.metadata["error_state"].startswith("InvalidInput: ")
    assert mem.queries.stats().errors == 1


def test_history_pages_newest_first(mem):
    note = mem.add("A note.")
    for number in range(25):
        mem.queries.save(
            f"q{number}", has_spike=number % 5 == 0, edges=[QueryEdge(note.id)] if number in (3, 9) else []
        )
    seen, before = [], None
    while page := mem.queries.history(limit=10, before=before):
        seen += texts(page)
        before = page[-1].id
    assert seen == [f"q{number}" for number in reversed(range(25))]
    assert texts(mem.queries.history(has_spike=True)) == ["q20", "q15", "q10", "q5", "q0"]
    assert len(mem.queries.history(has_spike=False)) == 20
    assert texts(mem.queries.history(memory_id=note.id)) == ["q9", "q3"]


def test_callers_save_records_and_edges(mem):
    first, second = mem.add("First."), mem.add("Second.", id='odd "id" 100%\\')
    id = mem.queries.save("bare")
    record = mem.queries.get(id)
    assert (record.vec, record.metadata, record.response) == (None, {}, None)

    mem.queries.link(id, [{"memory_id": first.id, "weight": 0.5, "rank": 1}])
    edges = mem.queries.link(id, [QueryEdge(second.id, "query_bypass", 0.9, 2, bypass_confidence=0.8)])
    assert [(edge.memory_id, edge.weight, edge.bypass_confidence) for edge in edges] == [
        (first.id, 0.5, None),
        (second.id, 0.9, 0.8),
    ]
    assert texts(mem.queries.history(memory_id=second.id)) == ["bare"]
    with pytest.raises(yoriai.InvalidInput, match="can have 1 query_spike"):
        mem.queries.link(id, [QueryEdge(first.id, "query_spike"), QueryEdge(second.id, "query_spike")])
    with pytest.raises(yoriai.NotFound):
        mem.queries.save("dangling", edges=[QueryEdge("absent")])
    with pytest.raises(yoriai.InvalidInput, match="relation"):
        mem.queries.link(id, [{"memory_id": first.id, "relation": "likes"}])


words = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1).filter(str.strip)


@pytest.fixture(scope="module")
def every_packing():
    with InMemoryStorage(embedder=None) as storage:
        yield [
            yoriai.open(
                storage,
                key="k" * 32,
                query_storage={"namespace": f"{compress}{encrypt}", "compression": compress, "encryption": encrypt},
            )
            for compress in (False, True)
            for encrypt in (False, True)
        ]


@given(words, st.integers(1, 60), st.lists(st.floats(0.01, 1e6) | st.floats(-1e6, -0.01), min_size=1, max_size=40))
def test_a_record_comes_back_as_it_was_saved(every_packing, text, repeats, vec):
    for mem in every_packing:
        given = {"response": text * repeats, "metadata": {"note": [text]}}
        record = mem.queries.get(mem.queries.save(text, vec=vec, **given))
        assert (record.text, record.response, record.metadata) == (text, *given.values())
        assert np.allclose(record.vec, vec, atol=np.abs(vec).max() / 250)


def test_a_query_that_met_a_private_memory_is_private(open_store):
    aiko, ben = open_store(agent="aiko"), open_store(agent="ben")
    aiko.add("My salary is 90.", private=True)
    aiko.add("The office opens at nine.")
    hidden, shared = aiko.search("my salary"), aiko.search("office opens")
    aiko.feedback(shared.query_id, useful=[hidden[0].id])

    assert texts(aiko.queries.history()) == ["office opens", "my salary"]
    assert texts(ben.queries.history()) == ["office opens"]
    assert ben.queries.search("salary") == []
    assert ben.queries.stats().total == 1
    assert [value.id for value in ben.queries.values()] == [shared[0].id]
    assert hidden[0].id not in [hit.id for hit in ben.search("office opens")]
    for call in (ben.queries.get, ben.queries.edges, lambda id: ben.feedback(id, success=True)):
        with pytest.raises(yoriai.NotFound):
            call(hidden.query_id)


def test_tenants_and_namespaces_keep_their_own_logs(open_store):
    handles = [open_store(), open_store(tenant="other"), open_store(query_storage={"namespace": "tests"})]
    for number, mem in enumerate(handles):
        mem.search(f"question {number}")
    assert [texts(mem.queries.history()) for mem in handles] == [["question 0"], ["question 1"], ["question 2"]]


def test_no_query_is_lost_among_threads(mem):
    def ask(thread):
        for number in range(60):
            mem.search(f"{thread} {number}")

    threads = [threading.Thread(target=ask, args=(thread,)) for thread in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(set(texts(mem.queries.history(limit=1_000)))) == mem.queries.stats().total == 240


def test_the_queue_is_written_at_exit_and_once_across_a_fork(tmp_path, open_at):
    program = """
        import multiprocessing, sys, yoriai
        mem = yoriai.open(sys.argv[1], embedder=None)
        mem.search("parent")
        child = multiprocessing.get_context("fork").Process(target=lambda: mem.search("child"))
        child.start()
        child.join()
        mem.search("last")
    """
    run_python(program, tmp_path / "team.db")
    assert texts(open_at(tmp_path / "team.db").queries.history()) == ["last", "child", "parent"]


def test_closing_the_storage_writes_the_queue(tmp_path, open_at):
    with yoriai.open(tmp_path / "team.db", embedder=None) as owner:
        yoriai.open(owner.storage, agent="guest").search("never closed")
    assert texts(open_at(tmp_path / "team.db").queries.history()) == ["never closed"]


def test_records_wait_while_the_store_fails_and_drops_are_counted(tmp_path, open_at, monkeypatch):
    monkeypatch.setattr("yoriai.inquiry.writer.BUFFER", 5)
    mem = open_at(tmp_path / "team.db", query_storage={"async_save": False})
    note = mem.add("We ship on Friday.")
    change_rows(mem, "CREATE TRIGGER failing BEFORE INSERT ON queries BEGIN SELECT RAISE(ABORT, 'no room'); END")

    assert [mem.search(f"ship {number}")[0].id for number in range(8)] == [note.id] * 8
    stats = mem.queries.stats()
    assert (stats.queued, stats.dropped) == (5, 3)
    assert "no room" in stats.failure
    assert texts(mem.queries.history(limit=2)) == ["ship 4", "ship 3"]

    change_rows(mem, "DROP TRIGGER failing")
    assert mem.queries.flush() == 0
    stats = open_at(tmp_path / "team.db").queries.stats()
    assert (stats.total, stats.dropped, stats.failure) == (5, 3, None)


@pytest.mark.parametrize("damage", ["question = '{'", "question = 'zAAAA'", "edges = '7'", "vec = x'00'"])
def test_a_corrupt_record_is_skipped_and_counted(open_at, damage):
    mem = open_at(":memory:")
    ids = [mem.queries.save(text) for text in ("one", "two", "three")]
    mem.queries.flush()
    change_rows(mem, f"UPDATE queries SET {damage} WHERE id = ?", ids[1])
    assert texts(mem.queries.history(limit=2)) == ["three", "one"]
    assert mem.queries.stats().corrupt == 1
    with pytest.raises(yoriai.StorageError, match="damaged"):
        mem.queries.get(ids[1])


def test_encryption_covers_text_response_and_vector(tmp_path, open_at):
    path, key, vec = tmp_path / "team.db", "correct horse battery", np.arange(1, 9, dtype="<f4")
    with yoriai.open(path, embedder=None, key=key, query_storage={"encryption": True, "compression": False}) as mem:
        ids = [mem.queries.save("MARKER-asked", response="MARKER-said", vec=vec), mem.queries.save("other")]
    with yoriai.open(path, embedder=None) as keyless:
        keyless.search("MARKER-keyless")
        assert texts(keyless.queries.history()) == ["[withheld]", "[encrypted]", "[encrypted]"]
    stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert not any(secret in stored for secret in (b"MARKER", vec.tobytes(), key.encode()))
    assert open_at(path, key="another key entirely").queries.get(ids[0]).text == "[encrypted]"

    mem = open_at(path, key=key)
    assert mem.queries.get(ids[0]).response == "MARKER-said"
    change_rows(mem, "UPDATE queries SET question = (SELECT question FROM queries WHERE id = ?) WHERE id = ?", *ids)
    assert texts(mem.queries.history()) == ["[withheld]", "MARKER-asked"]
    assert mem.queries.stats().corrupt == 1


@pytest.mark.parametrize("archive", [False, True])
def test_old_records_are_deleted_or_archived(open_store, archive):
    mem = open_store(query_storage={"retention_days": 200, "archive": archive})
    for days in (1, 150, 250):
        mem.queries.save(f"{days} days", timestamp=datetime.now(UTC) - timedelta(days=days))
    # A handle on default settings follows the tenant's 200 days, not its own 90.
    pruned = open_store().queries.prune()
    assert (pruned.deleted, pruned.archived) == (int(not archive), int(archive))
    assert texts(mem.queries.history()) == ["1 days", "150 days"]
    assert texts(mem.queries.history(archive=True)) == ["250 days"] * archive


def test_writing_the_log_prunes_it(open_store):
    first = open_store()
    first.queries.save("old", timestamp=datetime.now(UTC) - timedelta(days=91))
    first.queries.flush()
    open_store().search("new")
    assert texts(first.queries.history()) == ["new"]


def test_a_disabled_log_keeps_nothing(open_at):
    mem = open_at(":memory:", query_storage={"enabled": False})
    assert mem.search("anything").query_id is None
    assert mem.queries.history() == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.yaml", "\ufeffQuery_Storage:\r\n  Namespace: mine\r\n  enabled: no\r\n"),
        ("c.toml", '\ufeff[query_storage]\r\nnamespace = "mine"\r\nenabled = false\r\n'),
        ("c.JSON", '{\n\t"query_storage": {"namespace": "mine", "enabled": false}}'),
    ],
)
def test_settings_come_from_a_file_and_arguments_outrank_it(tmp_path, open_at, name, content):
    (tmp_path / name).write_bytes(content.encode())
    mem = open_at(":memory:", config=tmp_path / name, query_storage={"enabled": True})
    mem.search("kept")
    assert texts(open_at(mem.storage, query_storage={"namespace": "mine"}).queries.history()) == ["kept"]
    assert open_at(mem.storage, config=tmp_path / name).search("not kept").query_id is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"query_storage": {"retention": 3}}, "Did you mean 'retention_days'"),
        ({"query_storage": {"batch_size": 0}}, "batch_size must be"),
        ({"query_storage": {"encryption": True}}, "needs a key"),
        ({"query_storage": "on"}, "must be a dict"),
        ({"key": "short"}, "at least 16"),
        ({"config": "absent.yaml"}, "Cannot read the config file"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(yoriai.InvalidInput, match=message):
        yoriai.open(":memory:", embedder=None, **options)


def test_the_command_line_logs_once_and_shows_the_log(tmp_path):
    store = {"YORIAI_DB": str(tmp_path / "team.db"), "YORIAI_EMBEDDER": "none"}
    note = cli_json("add", "We ship on Friday.", **store)
    query_id = cli_json("search", "ship", **store)["query_id"]
    assert cli("feedback", query_id, "--useful", note["id"], "--success", **store).returncode == 0
    assert [(record["id"], record["success"]) for record in cli_json("queries", "history", **store)] == [
        (query_id, True)
    ]
    assert query_id in cli("queries", "history", **store).stdout


def test_the_thread_writes_a_waiting_record_without_being_asked(tmp_path, open_at):
    open_at(tmp_path / "team.db").search("left alone")
    watcher = """
        import sys, time, yoriai
        mem = yoriai.open(sys.argv[1], embedder=None)
        while not mem.queries.history():
            time.sleep(0.05)
        print(mem.queries.history()[0].text)
    """
    assert run_python(watcher, tmp_path / "team.db") == "left alone\n"
