"""Looking for text that should be gone, and a tenant with every kind of row to lose it from."""

import base64
import subprocess
import zlib
from contextlib import suppress
from pathlib import Path

from yoriai.ledger.tables import all_tables


def bytes_in(folder):
    """Read by another process: closing a store's file in this one would drop its locks."""
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {path.name: subprocess.run(["cat", path], capture_output=True).stdout.lower() for path in files}


def traces(mem, word):
    """The files beside the store, and the tables, that hold the word in any letter case, compressed or not."""
    database, word = mem.storage.database, word.lower()
    found = set()
    if Path(database.location).is_absolute():
        found |= {name for name, data in bytes_in(Path(database.location).parent).items() if word.encode() in data}
    for table in all_tables():
        for row in database.rows(f"SELECT * FROM {table.name}"):
            if any(word.encode() in form.lower() for value in row for form in _forms(value)):
                found.add(table.name)
    return found


def _forms(value):
    data = value if isinstance(value, bytes) else str(value).encode()
    yield data
    with suppress(ValueError, zlib.error):
        yield zlib.decompress(base64.b64decode(data[1:]))


def furnish(mem):
    mem.configure(timezone="Asia/Tokyo")
    plan = mem.add("We ship on Friday.", {"prio": 2, "tags": ["release"]}, id="plan", title="Plan")
    mem.revise("plan", "We ship on Monday.")
    moved = mem.add("大阪に引っ越した 🎉", speaker="Aiko", session="chat/7", time="2024-03-01T09:00+09:00")
    mem.add("The date moved.", sources=[plan.id], ttl="30d")
    mem.add("An old idea.", tier="archive")
    mem.import_rows([{"content": "ok", "speaker": "Ben"}])
    mem.entities.remember("crm:17", {"role": "CFO"}, name="John Doe", aliases=["JD"])
    fact = mem.facts.set("Aiko", "lives_in", "Osaka", valid_from="2024-03", sources=[moved.id])
    mem.facts.correct(fact.id, valid_from="2024-01-10")
    mem.facts.add("Aiko Mori", "speaks", "French")
    mem.entities.merge("Aiko Mori", "Aiko")
    mem.feedback(mem.search("when do we ship?").query_id, useful=["plan"])


def furnish_with_upkeep(mem):
    """Adds what sessions, scratchpads and consolidation leave behind."""
    mem.session("chat-8").add_task("Book the room")
    mem.working.pin(id="plan")
    mem.working.add("Thinking aloud.")
    for opening in ("The", "Note that the", "Our"):
        mem.add(f"{opening} ladder is kept in the basement.")
    assert mem.consolidate().summaries
    mem.ask("Where is the ladder?")
