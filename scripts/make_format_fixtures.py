"""Make a small store with every kind of row, in each form, with the answers that it must give in every later release.

    python scripts/make_format_fixtures.py EMPTY_POSTGRES_URL

Run it once for each new format, with pg_dump on PATH. It writes tests/formats/N/, which then never changes.
"""

import gzip
import json
import re
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from operator import attrgetter
from pathlib import Path

import yoriai
from yoriai.ledger import departures, partitions, replies, schema
from yoriai.ledger.snapshots import BLOCK
from yoriai.ledger.tables import all_tables
from yoriai.ledger.tables.lifecycle import LAST_USES
from yoriai.ledger.tables.queries import LOSSES
from yoriai.model import clock
from yoriai.model.plain import to_plain
from yoriai.store.storage import connect

TENANT, KEY = "acme", "the key of the format fixtures"
CITIES = {"Ada": "Lyon", "Bo": "Graz", "Cy": "Cork", "Di": "Bern", "Ed": "Oslo", "Flo": "Riga", "Gus": "Gent"}


def write_memories(admin, planner, writer):
    admin.configure(timezone="Asia/Tokyo", synonyms=[["ship", "release"]])
    admin.retention.set([{"filters": {"kind_of_note": "passing"}, "ttl": "1y"}])
    planner.add("We ship on Friday.", {"prio": 2, "tags": ["a", 1.5, None]}, id="plan", title="Plan", source="memo")
    writer.revise("plan", "We ship on Monday.", confidence=0.9, importance_score=0.8)
    planner.add("大阪に引っ越した 🎉", id="会議#1", speaker="Aiko", session="chat/7", time="2024-03-01T09:00+09:00")
    planner.add("The date moved.", id="derived", sources=["plan"], ttl="30d")
    planner.add("The vault code is kept by the planner.", id="private", private=True)
    planner.add("An old idea.", id="archived", tier="archive")
    planner.add("The guards walk their rounds. " * 25 + "The gate closes at dusk.", id="long")
    planner.add("A passing remark.", {"kind_of_note": "passing"}, id="remark")
    planner.erase(planner.add("To be erased.", id="erased").id)
    planner.import_rows([{"content": "ok", "speaker": "Ben"}])
    planner.add("Paper Lanterns is a 1998 film directed by Mirela Voss.", id="film", title="Paper Lanterns")
    planner.add("Mirela Voss grew up in Tartu, and studied painting.", id="director", title="Mirela Voss")
    for name, city in CITIES.items():
        planner.add(f"{name} Brandt is a film director who was born in the city of {city}.", title=f"{name} Brandt")
    planner.sessions.add_task("chat-8", "Book the room")
    planner.sessions.set("chat-8", "step", {"number": 2})
    planner.working.pin(id="plan")
    planner.working.set("goal", "ship")
    planner.working.add("Thinking aloud.", speaker="planner")


def write_graph(planner):
    planner.entities.remember("crm:17", {"role": "CFO", "pay": 9}, name="John Doe", aliases=["JD"], sensitive=["pay"])
    planner.entities.remember("crm:18", name="John Doe", type="person")
    planner.entities.keep_apart("crm:17", "crm:18")
    planner.facts.set("Aiko", "lives_in", "Tokyo", valid_from=2020)
    move = planner.facts.set("Aiko", "lives_in", "Osaka", valid_from="2024-03", sources=["会議#1"])
    planner.facts.correct(move.id, valid_from="2024-01-10")
    planner.facts.retract(planner.facts.add("Aiko", "speaks", "Welsh").id)
    planner.facts.add("Aiko Mori", "speaks", "French", context="at work")
    planner.facts.add("Aiko", "trusts", "JD", private=True)
    planner.entities.merge("Aiko Mori", "Aiko")
    for id, port, year in (("old", 8080, 2020), ("new", 8081, 2021), ("staging", 9090, 2022)):
        planner.add(f"The API listens on port {port}.", id=id, time=f"{year}-01-01")
    planner.facts.add("API", "port", 8080, sources=["old"])
    planner.supersede("old", "new")
    planner.branch("new", "staging", contexts=["production", "staging"])


def write_upkeep(admin, planner, writer):
    planner.add("Ben speaks Thai.", id="thai", time="2020-01-01")
    planner.facts.add("Ben", "speaks", "Thai", sources=["thai"])
    planner.revise("thai", "Ben speaks German.")
    for opening in ("The", "Note that the", "Our"):
        planner.add(f"{opening} ladder is kept in the basement.")
    planner.consolidate()
    admin.consolidations.automate(after_writes=10_000)
    admin.admission.set(verify=True)
    for id in ("verified", "rejected", "pending"):
        writer.add(f"A claim that is {id}.", id=id)
    planner.verify(["verified"])
    planner.reject("rejected", "It is not so.")


def write_queries(open_as, planner):
    planner.feedback(planner.search("when do we ship?").query_id, useful=["plan"], not_useful=["remark"], success=True)
    planner.search("INV-2025-9999")
    assert planner.ask("In which city was the director of Paper Lanterns born?").has_spike
    planner.queries.save("A long one", response="It is stored compressed. " * 100)
    planner.experiments.assign("prompt", "task-1")
    planner.experiments.record("prompt", "task-1", success=True)
    with open_as(agent="planner", query_storage={"encryption": True, "archive": True}) as careful:
        careful.ask("Where is the ladder?")
        careful.queries.save("Long ago", timestamp=datetime.now(UTC) - timedelta(days=400))
        careful.queries.prune()


def write_what_takes_a_server_or_months(storage):
    ledger = storage.ledger(TENANT, None)

    def write(transaction):
        replies.claim(transaction, "key", "attempt")
        departures.record(transaction, "departed", "another.db")
        transaction.rows(LOSSES.insert, (TENANT, "default", transaction.now, 3))
        transaction.rows(f"{LAST_USES.insert} ON CONFLICT DO NOTHING", (TENANT, "plan", transaction.now))
        transaction.rows("INSERT INTO consolidated_up_to VALUES (?, '', 1) ON CONFLICT DO NOTHING", (TENANT,))
        transaction.take_seqs(BLOCK - transaction.state().seq)  # so that there is a full block to save

    ledger.write(write)
    storage.cache(TENANT).hot.save_snapshots(ledger)
    partitions.advance(ledger.database, partitions.Partition("other", "Chroma", 1, 1, 384), 0, 1)


def questions(planner):
    """Each is an operation with its arguments, and whether an export holds its answer."""
    plain = ["entries", "pending", "settings", "insights.list", "entities.list", "sessions.list", "working.get"]
    plain += ["queries.history", "experiments.list", "consolidations.history", "retention.get", "admission.get"]
    yield from ((name, {}, True) for name in plain)
    yield from ((name, {"archive": True}, True) for name in ("entries", "queries.history"))
    yield from (("history", {"id": id}, True) for id in ("plan", "thai"))
    yield "verdicts", {"id": "verified"}, True
    yield from (("facts.timeline", {"entity": name}, True) for name in ("Aiko", "Ben", "API"))
    yield from (("facts.history", {"id": fact.id}, True) for fact in planner.facts.get("Aiko"))
    yield from (("queries.edges", {"query_id": query.id}, True) for query in planner.queries.history())
    yield from ((name, {"session": "chat-8"}, True) for name in ("sessions.state", "sessions.checklist"))
    yield "get", {"id": "long"}, True
    yield "entities.get", {"entity": "JD"}, True
    yield "changes", {}, False
    yield "tokens.list", {}, False


def copy_rows(source, target):
    def copy(connection):
        for table in all_tables():
            if rows := source.rows(f"SELECT tenant, {', '.join(table.columns)} FROM {table.name}"):
                connection.many(table.insert, rows)

    with closing(connect(target)) as database:
        database.write(copy)


def make(folder, postgres_url):
    store = folder / "store.db"
    with yoriai.open(store, tenant=TENANT, key=KEY) as admin:
        open_as = partial(yoriai.open, admin.storage, tenant=TENANT, key=KEY)
        with open_as(agent="planner") as planner, open_as(agent="writer") as writer:
            write_memories(admin, planner, writer)
            write_graph(planner)
            write_queries(open_as, planner)
            write_upkeep(admin, planner, writer)
            token = admin.tokens.create("read", agent="planner", label="fixture")
        with yoriai.open(admin.storage, tenant="other", embedder=None) as other:
            other.add("Another tenant's note.", id="plan")
        write_what_takes_a_server_or_months(admin.storage)
        admin.backup(folder / "backup.db")
        admin.export(folder / "export.jsonl")
        database = admin.storage.database
        database.rows("UPDATE backups SET path = '/backups/backup.db'")
        empty = [table.name for table in all_tables() if not database.rows(f"SELECT 1 FROM {table.name}")]
        assert empty == ["manifests"], f"Add a row to each of {empty}, but for manifests, which the backup has."
        copy_rows(database, folder / "store.jsonl")
        copy_rows(database, postgres_url)
        with open_as(agent="planner") as planner:
            answers = [
                {
                    "ask": name,
                    "with": given,
                    "exported": exported,
                    "answer": to_plain(attrgetter(name)(planner)(**given)),
                }
                for name, given, exported in questions(planner)
            ]
    dump = subprocess.check_output(["pg_dump", "--no-owner", "--no-privileges", postgres_url], encoding="utf-8")
    # These lines would tie the dump to one version of the server and of psql.
    (folder / "postgres.sql").write_text(
        re.sub(r"(?m)^(\\(un)?restrict|SET transaction_timeout).*\n", "", dump), "utf-8"
    )
    known = {"made_at": clock.now(), "tenant": TENANT, "key": KEY, "token": token.secret, "answers": answers}
    (folder / "answers.json").write_text(json.dumps(known, ensure_ascii=False, indent=1), "utf-8")


def main():
    target = Path(__file__).parents[1] / "tests" / "formats" / str(schema.current_format())
    if len(sys.argv) != 2 or target.exists():
        sys.exit(f"{target} exists, and must not change." if len(sys.argv) == 2 else __doc__)
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder), sys.argv[1])
        target.mkdir(parents=True)
        for name in ("store.db", "store.jsonl", "postgres.sql", "backup.db", "export.jsonl", "answers.json"):
            (target / f"{name}.gz").write_bytes(gzip.compress(Path(folder, name).read_bytes(), mtime=0))


if __name__ == "__main__":
    main()
