"""Processes, threads, agents and tenants on one store."""

import asyncio
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.programs import output_of, run_python, start_python

import yoriai
from yoriai import BatchError, Conflict, MemoryEntry, MemoryManager, NotFound

TENANTS = ["john_doe", "john-doe", "John_Doe", "john", "a.b@example.com", "%", "*", "../x"]


def test_four_processes_create_one_store_at_once(shared_where, open_at):
    writer = """
        import sys, yoriai
        with yoriai.open(sys.argv[1], agent=sys.argv[2], embedder=None) as mem:
            for number in range(200):
                mem.add(f"note {sys.argv[2]}x{number}")
    """
    for process in [start_python(writer, shared_where, f"w{number}") for number in range(4)]:
        output_of(process)
    mem = open_at(shared_where)
    assert mem.count() == 800
    for word in (f"w{agent}x{number}" for agent in range(4) for number in range(200)):
        assert mem.search(word, limit=1)[0].content == f"note {word}"


def test_an_open_handle_follows_another_process(shared_where, open_at):
    mem = open_at(shared_where)
    mem.add("the heron is grey", id="heron")
    assert [hit.id for hit in mem.search("heron otter")] == ["heron"]
    run_python(
        """
        import sys, yoriai
        with yoriai.open(sys.argv[1], embedder=None) as mem:
            mem.add("the otter is brown", id="otter")
            mem.erase("heron")
        """,
        shared_where,
    )
    assert [hit.id for hit in mem.search("heron otter")] == ["otter"]


def test_one_of_many_racing_revisions_wins(open_store):
    handles = [open_store(agent=f"a{number}") for number in range(6)]
    note = handles[0].add("first")

    def revise(mem):
        try:
            return mem.revise(note.id, f"by {mem.agent}", expected_version=1).content
        except Conflict:
            return None

    with ThreadPoolExecutor(6) as pool:
        winners = list(filter(None, pool.map(revise, handles)))
    assert [entry.content for entry in handles[0].history(note.id)] == ["first", *winners]
    assert len(winners) == 1


def test_threads_share_a_handle(mem):
    def write_then_find(number):
        note = mem.add(f"marker m{number}")
        return mem.search(f"m{number}")[0].id == note.id

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(write_then_find, range(200)))


def test_a_forked_child_can_use_the_handle(tmp_path, open_at):
    mem = open_at(tmp_path / "team.db")
    mem.add("before the fork")
    child = multiprocessing.get_context("fork").Process(target=mem.add, args=("from the child",))
    child.start()
    child.join()
    assert [entry.content for entry in mem.entries()] == ["before the fork", "from the child"]


def test_paging_while_others_write_gives_each_memory_once(open_store):
    reader, writer = open_store(), open_store()
    writer.add_many({"content": f"note {number}", "id": str(number)} for number in range(2_500))
    seen = []
    for position, entry in enumerate(reader.entries()):
        seen.append(entry.id)
        if position % 100 == 0 and position < 2_500:
            writer.revise(entry.id, "revised after it was read")
            writer.revise(str(2_499 - position), f"revised at {position}")
            writer.add(f"new {position}")
    assert seen[:2_500] == [str(number) for number in range(2_500)]
    assert len(seen) == len(set(seen))


def test_similar_tenant_names_stay_apart(open_store):
    handles = [open_store(tenant=tenant) for tenant in TENANTS]
    for number, mem in enumerate(handles):
        mem.add(f"secret of {number}", id="same")
        mem.add("identical words")
        mem.add(f"only {number}", id=f"own-{number}")
    for number, mem in enumerate(handles):
        assert (mem.count(), len(list(mem.entries())), len(mem.changes())) == (3, 3, 3)
        assert [hit.content for hit in mem.search("secret")] == [f"secret of {number}"]
        for call in (mem.get, mem.history, mem.erase, lambda id, mem=mem: mem.revise(id, "stolen")):
            with pytest.raises(NotFound):
                call(f"own-{(number + 1) % len(handles)}")
        mem.erase("same")


def test_a_private_memory_is_its_owners_alone(open_store):
    owner = open_store(agent="owner")
    secret = owner.add("the vault code is kingfisher", private=True)
    derived = owner.add("a note about the kingfisher", sources=[secret.id])
    assert derived.private
    assert len(owner.search("kingfisher")) == 2
    for other in (open_store(agent="other"), open_store()):
        found = other.search("kingfisher")
        assert (list(found), found.unmatched) == ([], ["kingfisher"])
        assert (other.count(), list(other.entries()), other.changes()) == (0, [], [])
        for call in (other.get, other.history, other.erase, lambda id, other=other: other.add("x", sources=[id])):
            with pytest.raises(NotFound):
                call(secret.id)
    assert open_store(agent="other").add(secret.content, private=True).id != secret.id


def test_an_agent_cannot_write_as_another(open_store):
    with pytest.raises(BatchError, match="writes as 'a'"):
        open_store(agent="a").add_many([{"content": "forged", "agent": "b"}])


def test_answers_do_not_depend_on_the_readers_time_zone(shared_where, open_at):
    mem = open_at(shared_where)
    mem.add("We chose blue.", time="2024-03-01T00:30+09:00")
    mem.add("We chose red.", time="2024-03-01T12:00")
    reader = """
        import sys, yoriai
        with yoriai.open(sys.argv[1], embedder=None) as mem:
            print([entry.time.isoformat() for entry in mem.entries({"time": {"$lt": "2024-03-01"}})])
            print([(hit.content, hit.score) for hit in mem.search("What was chosen yesterday?", now="2024-03-01")])
    """
    answers = {run_python(reader, shared_where, TZ=zone) for zone in ("UTC", "Asia/Tokyo", "America/Los_Angeles")}
    assert len(answers) == 1
    assert answers.pop().startswith("['2024-03-01T00:30:00+09:00']")


def test_the_async_manager_is_the_same_memory(where):
    async def team():
        async with MemoryManager(where, embedder=None) as manager:
            await asyncio.gather(*(manager.add_memory(MemoryEntry(f"note {n}", {"n": n})) for n in range(20)))
            hits = await manager.search_memory(query="note", filters={"n": 7}, limit=2)
            await manager.revise(hits[0].id, "seven")
            with pytest.raises(yoriai.NotFound):
                await manager.get("nope")
            return await manager.count(), [entry.content async for entry in manager.entries({"n": 7})]

    assert asyncio.run(team()) == (20, ["seven"])
