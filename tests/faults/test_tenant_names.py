"""Names that a path, a pattern or a case-blind comparison would confuse are separate tenants in every feature."""

import pytest

from yoriai import NotFound

TENANTS = ["john_doe", "john-doe", "John_Doe", "john", "a.b@example.com", "%", "*", "../x"]


@pytest.fixture(params=["team.db", "team.jsonl", "{tenant}.db", "postgres"])
def handles(request, tmp_path, open_at):
    is_file = request.param != "postgres"
    where = str(tmp_path / "store" / request.param) if is_file else request.getfixturevalue("postgres_store_url")
    storage = open_at(where, tenant=TENANTS[0]).storage
    return [open_at(storage, tenant=tenant) for tenant in TENANTS]


def test_each_tenant_reads_and_erases_only_its_own(handles, tmp_path):
    kept = []
    for number, mem in enumerate(handles):
        mem.add(f"secret {number}", {"shared": True}, id="note")
        fact = mem.facts.set("Aiko", "desk", number)
        mem.sessions.set("chat", "step", number)
        mem.working.set("step", str(number))
        kept.append((fact.id, mem.search("secret").query_id))
    exports = [list(mem.export_rows()) for mem in handles]
    for number, mem in enumerate(handles):
        assert list(mem.export_rows()) == exports[number]  # whatever the tenants before it have erased
        assert [fact.object for fact in mem.facts.get("Aiko")] == [number]
        assert (mem.sessions.state("chat"), mem.working.get().state) == ({"step": number}, {"step": str(number)})
        assert [query.id for query in mem.queries.history()] == [kept[number][1]]
        fact_id, query_id = kept[(number + 1) % len(kept)]
        for call, id in ((mem.facts.history, fact_id), (mem.facts.retract, fact_id), (mem.queries.get, query_id)):
            with pytest.raises(NotFound):
                call(id)
        assert mem.purge(filters={"shared": True}).ids == ["note"]
        mem.erase_entity("Aiko")
        mem.erase_queries(all=True)
        mem.sessions.end("chat")
        mem.erase_tenant(mem.tenant)
    assert {path.name for path in tmp_path.iterdir()} <= {"store"}
