"""Tenants spread over stores, and moved between them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from support.embedders import hashing
from support.probes import held, nearest, notes, partition_of
from support.programs import cli, cli_json
from support.waiting import eventually

import yoriai
from yoriai import Conflict, InvalidInput, NotFound, StorageError
from yoriai.backends.sharding import moving
from yoriai.storage import ShardedStorage, move_tenant


@pytest.fixture(autouse=True)
def quick_routes(monkeypatch):
    monkeypatch.setattr("yoriai.ledger.departures.ROUTE_SECONDS", 0.05)


@pytest.fixture
def settings(tmp_path):
    path = tmp_path / "stores.toml"
    path.write_text('new_tenants = ["a"]\n[stores]\na = "a.db"\nb = "b.jsonl"\nown = "own/{tenant}.db"\n')
    return path


def test_tenants_are_placed_by_the_settings_and_found_after_they_change(tmp_path, open_at):
    stores = {name: tmp_path / f"{name}.db" for name in "abc"}
    names = [f"team {number}" for number in range(12)]
    with ShardedStorage(stores, tenants={"vip": "c"}, new_tenants=["a", "b"]) as storage:
        for name in [*names, "vip"]:
            open_at(storage, tenant=name).add(f"about {name}")
        assert {storage.store_of(name) for name in names} == {"a", "b"}
    assert open_at(stores["c"]).storage.tenants() == ["vip"]

    with ShardedStorage({"d": tmp_path / "d.db", **stores}, tenants={"vip": "a"}, new_tenants=["d"]) as storage:
        assert storage.tenants() == sorted([*names, "vip"])
        assert [open_at(storage, tenant=name).count() for name in [*names, "vip"]] == [1] * 13


def test_each_tenant_can_have_a_file_and_asking_about_one_makes_none(tmp_path, open_at, monkeypatch):
    monkeypatch.setattr("yoriai.backends.sharding.shards._FILES_KEPT_OPEN", 2)
    names = ["John", "john", "../x", "*", "会議"]
    storage = open_at(tmp_path / "[own]" / "{tenant}.db", tenant="John").storage
    handles = [open_at(storage, tenant=name) for name in names]
    for mem in handles:
        mem.add(f"secret of {mem.tenant}")
    assert [[entry.content for entry in mem.entries()] for mem in handles] == [[f"secret of {name}"] for name in names]
    assert not storage.has_tenant("stranger")
    assert storage.tenants() == sorted(names)
    assert len(list(tmp_path.rglob("*.db"))) == 5


def test_a_store_that_is_down_affects_only_its_own_tenants_and_new_ones(tmp_path, open_at):
    open_at(tmp_path / "up.db", tenant="acme").add("still here")
    with ShardedStorage({"down": tmp_path, "up": tmp_path / "up.db"}, new_tenants=["down"]) as storage:
        assert open_at(storage, tenant="acme").count() == 1
        with pytest.raises(StorageError, match="is a folder"):
            yoriai.open(storage, tenant="may be there")


def test_a_move_keeps_everything_through_every_kind_of_store(tmp_path, postgres_store_url, open_at):
    stores = {"a": tmp_path / "a.db", "pg": postgres_store_url, "own": str(tmp_path / "{tenant}.jsonl")}
    with ShardedStorage(stores, new_tenants=["a"]) as storage:
        mem = open_at(storage, tenant="acme", agent="planner", embedder=hashing())
        mem.revise(mem.add("a kingfisher", private=True, metadata={"n": 1.5}).id, "two kingfishers")
        mem.facts.set("Aiko", "lives_in", "Osaka")
        open_at(storage, tenant="other").add("stays behind")

        def everything():
            hits = [(hit.id, hit.score) for hit in mem.search("kingfisher")]
            return hits, mem.history(hits[0][0]), mem.changes(), mem.facts.get("Aiko"), mem.settings()

        before = everything()
        for name in ("pg", "own", "a", "own"):
            moved = storage.move("acme", name)
            assert (moved.outcome, moved.rows["memories"], storage.store_of("acme")) == ("moved", 2, name)
            assert everything() == before
        assert storage.move("acme", "own").outcome == "unchanged"
        assert (storage.tenants(), storage.store_of("other")) == (["acme", "other"], "a")
        mem.close()
    assert not [file for file in tmp_path.glob("a.db*") if b"kingfisher" in file.read_bytes()]


def test_other_processes_keep_reading_and_writing_through_a_move(settings, open_at):
    stop, written = threading.Event(), [[], [], []]

    def work(number):
        with yoriai.open(settings, embedder=None) as mem:
            while not stop.wait(0.005):
                written[number].append(mem.add("hello", speaker=f"writer {number}").id)
                for ids in written:
                    for id in ids[-1:]:
                        assert mem.get(id).content == "hello"

    def let_everyone_write():
        before = list(map(len, written))
        eventually(lambda: all(len(ids) > count + 2 for ids, count in zip(written, before, strict=True)))

    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(work, number) for number in range(3)]
        try:
            for name in ("b", "own", "a"):
                let_everyone_write()
                move_tenant(settings, "default", name)
            let_everyone_write()
        finally:
            stop.set()
            for worker in workers:
                worker.result()
    assert sorted(entry.id for entry in open_at(settings).entries()) == sorted(id for ids in written for id in ids)


class Crash(BaseException):
    pass


def crash_at(monkeypatch, step):
    """Stop as a killed process would, before the move's nth transaction and with no cleaning up."""
    steps = iter(range(step, -1, -1))

    def counted(real, *arguments):
        if next(steps, 0) == 0:
            raise Crash
        return real(*arguments)

    for name in ("_arrive", "_restage", "_vacate"):
        monkeypatch.setattr(moving, name, partial(counted, getattr(moving, name)))


@pytest.mark.parametrize("step", range(4))
@pytest.mark.parametrize("then", ["b", "a"], ids=["finish", "call off"])
def test_a_move_that_was_killed_is_finished_or_called_off(settings, step, then, open_at, monkeypatch):
    with yoriai.open(settings, embedder=None) as mem:
        mem.add("kept", id="x")
    with monkeypatch.context() as patch:
        crash_at(patch, step)
        with pytest.raises(Crash):
            move_tenant(settings, "default", "b")
    mem = open_at(settings)
    assert mem.get("x").content == "kept"
    if then == "a" and step >= 2:
        with pytest.raises(Conflict, match="half-way to 'b'"):
            move_tenant(settings, "default", "a")
        then = "b"
    assert move_tenant(settings, "default", then).outcome == {"a": "cancelled", "b": "moved"}[then]
    mem.add("written afterwards")
    assert (mem.count(), mem.storage.store_of("default")) == (2, then)
    left = settings.with_name({"a": "b.jsonl", "b": "a.db"}[then])
    assert open_at(left, tenant="onlooker").storage.tenants() == []


def test_a_copy_that_differs_is_undone(tmp_path, open_at):
    mem = open_at(tmp_path / "a.db")
    mem.add("kept")
    target = open_at(tmp_path / "b.db")
    target.storage.database.rows(
        "CREATE TRIGGER rot AFTER INSERT ON memories BEGIN UPDATE memories SET content = 'rot'; END"
    )
    with pytest.raises(StorageError, match="differs from its source"):
        move_tenant(tmp_path / "a.db", "default", tmp_path / "b.db")
    mem.add("writes go on")
    assert (mem.count(), target.storage.tenants()) == (2, [])


def test_a_move_never_overwrites_a_tenant(tmp_path, open_at):
    handles = [open_at(tmp_path / name) for name in ("a.db", "b.db")]
    for mem in handles:
        mem.add("mine")
    with pytest.raises(Conflict, match="already has a tenant"):
        move_tenant(tmp_path / "a.db", "default", tmp_path / "b.db")
    with pytest.raises(NotFound, match="no tenant 'nobody'"):
        move_tenant(tmp_path / "a.db", "nobody", tmp_path / "b.db")
    assert [(mem.add("more").outcome, mem.count()) for mem in handles] == [("added", 2)] * 2


def test_the_command_moves_a_tenant_and_its_old_store_says_where(tmp_path, open_at):
    old, new = tmp_path / "a.db", tmp_path / "b.jsonl"
    stale = open_at(old, tenant="acme")
    stale.add("the heron")
    assert cli_json("--db", old, "--tenant", "acme", "move-tenant", new)["rows"]["memories"] == 1
    assert open_at(new, tenant="acme").count() == 1
    for call in (lambda: stale.add("lost?"), lambda: stale.search("heron"), stale.count, lambda: stale.get("x")):
        with pytest.raises(StorageError, match=r"has moved to .*b\.jsonl"):
            call()
    assert "has moved to" in cli("--db", old, "--tenant", "acme", "count").stderr


def test_vectors_follow_a_tenant_between_services(tmp_path, indexed_store, open_at):
    first, second = indexed_store("pinecone").open_locally(), indexed_store("pgvector").open()
    with ShardedStorage(
        {"first": first, "second": second, "plain": tmp_path / "c.db"}, new_tenants=["first"]
    ) as storage:
        mem, direct = open_at(storage), open_at(first)
        mem.add_many(notes(range(5)))
        partition = partition_of(direct)
        storage.move("default", "second")
        assert (held(direct, partition), nearest(mem, 3)[0]) == ([], "n3")
        direct = open_at(second)
        assert len(held(direct, partition_of(direct))) == 5
        storage.move("default", "plain")
        assert nearest(mem, 3)[0] == "n3"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[stores\n", "not valid TOML"),
        ("", r"needs a \[stores\] table"),
        ('[store]\na = "a.db"', "Did you mean 'stores'"),
        ('[stores]\na = "a.db"\n[tenants]\nacme = "b"', "The store of 'acme' must be one of a"),
        ('new_tenants = ["b"]\n[stores]\na = "a.db"', "Unknown store in new_tenants 'b'"),
        ('[stores]\na = "{tenant}/a.db"', "in a file's name"),
        ('[stores]\na = {kind = "weaviate", leger = "a.db"}', "Did you mean 'ledger'"),
        ("[stores]\na = 3", "not int"),
    ],
)
def test_bad_settings_name_their_fault(tmp_path, text, message):
    (path := tmp_path / "stores.toml").write_text(text)
    with pytest.raises(InvalidInput, match=message):
        yoriai.open(path)
