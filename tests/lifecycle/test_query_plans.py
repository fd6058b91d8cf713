"""A change to a few memories must cost the same in a store of any size."""

import re

import apsw
import pytest
from support.embedders import hashing

from yoriai.ledger.sqlite import SQLiteConnection

# A walk of the whole tenant uses no column of an index but the first.
UNBOUNDED = re.compile(
    r"SCAN (?!CONSTANT)|SEARCH (?!tenants|working|chores|replies|backups).*\(tenant=\?( AND space=\?)?\)|latest.*expiry"
)


@pytest.fixture
def statements(monkeypatch):
    seen = {}
    for method, first in (("rows", lambda row: row), ("many", lambda rows: rows[0] if rows else None)):

        def traced(self, sql, parameters=(), real=getattr(SQLiteConnection, method), first=first):  # noqa: B008
            if first(parameters):
                seen[sql] = first(parameters)
            return real(self, sql, parameters)

        monkeypatch.setattr(SQLiteConnection, method, traced)
    return seen


def test_every_change_of_state_is_served_by_an_index(open_at, tmp_path, statements, travel):
    author, reviewer = (open_at(tmp_path / "team.db", agent=name, embedder=hashing()) for name in "ab")
    twins = [author.add(f"{opening} ladder is kept in the basement.").id for opening in ("The", "Our")]
    author.add("Lunch is at noon.", id="brief", ttl="1m")
    author.consolidate()
    author.retention.set("1y")
    statements.clear()

    author.count({"agent": "a"})
    author.consolidations.undo()
    author.add("The ladder is kept in the basement.")
    derived = author.add("Fetch the key.", sources=twins)
    author.revise(twins[0], ttl="1d")
    author.archive(twins)
    author.unarchive(twins)
    with author.session("chat", idle="1h") as chat:
        chat.set("step", 1)
        travel("30m")
        chat.promote(chat.add("Keep this.").id)
    author.add("Reuses an expired id.", id="brief")
    author.admission.set(verify=True)
    reviewer.verify(author.add("A claim.").id)
    reviewer.reject(author.revise(derived.id, "Fetch the code.").id)
    reviewer.pending()
    reviewer.changes(since=3)
    author.erase(twins[0])

    explainer = apsw.Connection(str(tmp_path / "team.db"))
    plans = {
        sql: [step[-1] for step in explainer.execute(f"EXPLAIN QUERY PLAN {sql}", parameters)]
        for sql, parameters in statements.items()
    }
    assert len(plans) > 40
    walks = {sql: steps for sql, steps in plans.items() if any(map(UNBOUNDED.search, steps)) and "LIMIT" not in sql}
    assert not walks, "\n".join(f"{sql}: {steps}" for sql, steps in walks.items())
