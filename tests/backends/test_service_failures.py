"""Vector services that are down, slow, throttled, behind, or shared between processes."""

import multiprocessing
import threading

import numpy as np
import pytest
from support.embedders import hashing
from support.probes import VECTORS, adapter_of, held, ledger_of, nearest, notes, partition_of, seqs
from support.programs import output_of, run_python, start_python
from support.waiting import eventually

from yoriai import InvalidInput
from yoriai.storage import ChromaVectorStorage, PineconeVectorStorage, SQLStorage, WeaviateVectorStorage

REMOTE = ["chroma-server", "weaviate", "pinecone"]
STAND_INS = ["weaviate", "pinecone"]


@pytest.mark.parametrize("kind", REMOTE)
def test_writes_land_and_searches_work_while_the_service_is_down(kind, indexed_store, open_at):
    store = indexed_store(kind)
    mem = open_at(store.open_locally())
    mem.add_many(notes(range(5)))
    partition = partition_of(mem)

    store.service.set_down(True)
    mem.add_many(notes([5]))
    found = mem.search("zzz", vector=VECTORS[5])
    assert found[0].id == "n5"
    assert "ledger's own vectors" in found.notices[0]
    assert f"{partition.service} is unavailable" in found.notices[0]
    assert any(partition.service in line for line in mem.erase("n0").unreached)
    assert "n0" not in [hit.id for hit in mem.search("zzz", vector=VECTORS[0])]

    store.service.set_down(False)
    eventually(lambda: held(mem, partition) == sorted(seqs(mem).values()))
    eventually(lambda: mem.search("zzz", vector=VECTORS[5]).notices == [])


@pytest.mark.parametrize("kind", STAND_INS)
def test_a_write_that_the_service_has_not_indexed_yet_is_found(kind, indexed_store, open_at):
    store = indexed_store(kind)
    mem = open_at(store.open_locally())
    mem.add_many(notes(range(200)))
    partition, auditor = partition_of(mem), mem.storage.vector_service._auditor
    auditor.audit(mem.tenant)

    store.service.hold()
    mem.add_many(notes([200]))
    mem.erase("n0")
    auditor.audit(mem.tenant)
    assert seqs(mem)["n200"] not in held(mem, partition)
    for reader in (mem, open_at(store.open_locally())):
        assert nearest(reader, 200)[0] == "n200"
        assert "n0" not in nearest(reader, 0)
    store.service.release()
    assert held(mem, partition) == sorted(seqs(mem).values())


@pytest.mark.parametrize("kind", STAND_INS)
def test_throttled_requests_are_tried_again(kind, indexed_store, open_at):
    store = indexed_store(kind)
    mem = open_at(store.open_locally())
    mem.add_many(notes(range(3)))
    partition = partition_of(mem)
    store.service.failures = 2
    assert ["until it compacts" in place for place in mem.erase("n0").unreached] == [True]
    assert (store.service.failures, len(held(mem, partition))) == (0, 2)


@pytest.mark.parametrize("kind", STAND_INS)
def test_a_wrong_key_is_reported_but_never_shown(kind, indexed_store, open_at):
    mem = open_at(indexed_store(kind).open_locally(api_key="hunter2\n"))
    mem.add_many(notes([0]))
    (notice,) = mem.search("zzz", vector=VECTORS[0]).notices
    assert "invalid API key" in notice
    assert "hunter2" not in notice


@pytest.mark.parametrize("kind", STAND_INS)
@pytest.mark.parametrize(("rows", "dimensions"), [(1_300, 4), (180, 3_072)])
def test_large_loads_stay_inside_the_services_limits(kind, rows, dimensions, indexed_store, open_at):
    store = indexed_store(kind)
    mem = open_at(store.open_locally())
    vectors = np.random.default_rng(0).standard_normal((rows, dimensions))
    mem.add_many({"content": f"note {n}", "embedding": vector} for n, vector in enumerate(vectors))
    partition_of(mem)
    assert [len(records) for records in store.service.parts.values()] == [rows]
    assert len(mem.search("zzz", vector=vectors[0], limit=1_000)) == min(rows, 1_000)


def test_weaviate_deletes_are_repeated_until_nothing_matches(indexed_store, open_at):
    store = indexed_store("weaviate")
    mem = open_at(store.open_locally())
    mem.add_many(notes(range(30)))
    partition_of(mem)
    store.service.most_results = 4
    mem.erase(filters={"odd": 1})
    assert [len(records) for records in store.service.parts.values()] == [15]


@pytest.mark.parametrize("kind", REMOTE)
def test_no_text_or_name_is_sent(kind, indexed_store, open_at):
    store = indexed_store(kind)
    mem = open_at(store.open_locally(), tenant="kingfisher", agent="kingfisher", embedder=hashing())
    mem.add("kingfisher", id="kingfisher", metadata={"kingfisher": "kingfisher"})
    partition_of(mem)
    assert mem.search("kingfisher", filters={"kingfisher": "kingfisher"})
    mem.erase("kingfisher")
    sent = b"".join(store.service.sent if kind == "chroma-server" else store.service.received)
    assert b"seq" in sent
    assert b"kingfisher" not in sent


def test_a_service_that_never_answers_holds_up_no_write_and_only_one_search(indexed_store, open_at, monkeypatch):
    monkeypatch.setattr("yoriai.backends.services.gateway._SEARCH_SECONDS", 0.05)
    store = indexed_store("pinecone")
    mem = open_at(store.open_locally())
    with store.service.lock:
        mem.add_many(notes(range(3)))
        found = mem.search("zzz", vector=VECTORS[1])
    assert found[0].id == "n1"
    assert "no answer" in found.notices[0]


def test_a_slow_upsert_does_not_bring_back_what_another_process_erased(indexed_store, open_at):
    store = indexed_store("pinecone")
    slow, other = open_at(store.open_locally()), open_at(store.open_locally())
    started, erased, upsert = threading.Event(), threading.Event(), adapter_of(slow).upsert

    def upsert_after_the_erasure(*arguments):
        started.set()
        erased.wait()
        upsert(*arguments)

    adapter_of(slow).upsert = upsert_after_the_erasure
    slow.add_many(notes(range(2)))
    assert started.wait(60)
    assert ["until it compacts" in place for place in other.erase("n0").unreached] == [True]
    erased.set()
    assert held(slow, partition_of(slow)) == [seqs(slow)["n1"]]


def test_processes_share_an_embedded_chroma_without_losing_vectors(indexed_store, open_at):
    store = indexed_store("chroma-embedded")
    owner = open_at(store.open_locally())
    owner.add_many(notes([0]))
    partition = partition_of(owner)
    writer = """
        import sys, numpy, yoriai
        from yoriai.storage import ChromaVectorStorage
        with ChromaVectorStorage("team", None, sys.argv[1]) as storage, yoriai.open(storage) as mem:
            for number, vector in enumerate(numpy.random.default_rng(int(sys.argv[2])).standard_normal((30, 16))):
                note = mem.add(f"note {sys.argv[2]} {number}", embedding=vector)
                found = mem.search("zzz", vector=vector)
                assert found[0].id == note.id
            print(found.notices)
    """
    for process in [start_python(writer, store.ledger.parent, seed) for seed in (1, 2)]:
        assert "another process has it open" in output_of(process)
    eventually(lambda: len(held(owner, partition)) == 61)

    owner.storage.close()
    assert run_python(writer, store.ledger.parent, 3) == "[]\n"


@pytest.mark.parametrize("kind", ["pgvector", "pinecone"])
def test_a_forked_child_feeds_the_service_itself(kind, indexed_store, open_at):
    mem = open_at(indexed_store(kind).open_locally())
    mem.add_many(notes([0]))
    partition = partition_of(mem)

    def child():
        mem.add_many(notes([1]))
        assert nearest(mem, 1)[0] == "n1"
        assert mem.storage.vector_service.catch_up(ledger_of(mem))

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert (process.exitcode, len(held(mem, partition))) == (0, 2)


def test_pgvector_is_used_by_everyone_once_it_is_turned_on(postgres_url, open_at):
    early = open_at(postgres_url)
    early.add_many(notes(range(3)))
    assert early.storage.vector_service is None
    SQLStorage(postgres_url, pgvector=True).close()
    mem = open_at(postgres_url)
    assert len(held(mem, partition_of(mem))) == 3


def test_pgvectors_graph_finds_a_tenant_among_a_larger_one(indexed_store, open_at, monkeypatch):
    monkeypatch.setattr("yoriai.backends.services.pgvector._EXACT_UP_TO", 0)
    storage = indexed_store("pgvector").open()
    crowd, mem = open_at(storage, tenant="crowd"), open_at(storage)
    crowd.add_many(notes(range(560)))
    mem.add_many(notes(range(560, 600)))
    partition_of(crowd)
    own, asked, rows = partition_of(mem), [], storage.database.rows
    monkeypatch.setattr(storage.database, "rows", lambda *query: asked.append(query) or rows(*query))
    unit = VECTORS[560:] / np.linalg.norm(VECTORS[560:], axis=1, keepdims=True)
    assert adapter_of(mem).search(own, VECTORS[0], 30, None) == (np.argsort(-unit @ VECTORS[0])[:30] + 1).tolist()
    sql, values = next(query for query in asked if "<#>" in query[0])
    assert "pgvector_16" in str(rows(f"EXPLAIN {sql}", values))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda _: WeaviateVectorStorage(), "needs ledger="),
        (lambda _: PineconeVectorStorage(api_key="key"), "needs ledger="),
        (lambda _: ChromaVectorStorage(url="http://127.0.0.1:1"), "needs ledger="),
        (lambda _: ChromaVectorStorage(), "either persist_directory"),
        (lambda path: ChromaVectorStorage("../x", persist_directory=path), "collection_name"),
        (lambda path: WeaviateVectorStorage(url="http://me:secret@127.0.0.1:1", ledger=path), "no user name"),
        (lambda path: PineconeVectorStorage(ledger=path), "PINECONE_API_KEY"),
        (lambda _: SQLStorage(":memory:", pgvector=True), "postgresql://"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_made(make, message, tmp_path, monkeypatch):
    monkeypatch.delenv("PINECONE_API_KEY", raising=False)
    with pytest.raises(InvalidInput, match=message):
        make(tmp_path / "new")
    assert list(tmp_path.iterdir()) == []


def test_a_missing_sdk_names_its_extra():
    program = """
        import sys, yoriai
        from yoriai.storage import WeaviateVectorStorage
        assert not {"chromadb", "weaviate", "pinecone", "psycopg"} & set(sys.modules)
        sys.modules["weaviate"] = None
        try:
            WeaviateVectorStorage(ledger=":memory:")
        except yoriai.YoriaiError as error:
            print(error)
    """
    assert '".[weaviate]"' in run_python(program)
