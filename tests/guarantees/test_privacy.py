"""No operation shows an agent what another keeps private, whatever feature has handled it since."""

from contextlib import suppress
from itertools import product

import pytest
from support.embedders import hashing

from yoriai import InvalidInput, MemoryEntry, NotFound, YoriaiError
from yoriai.api.memory import operations
from yoriai.model import clock
from yoriai.model.plain import to_json

MARKER = "zanzibar"
COPIES = ("backup", "export", "export_rows")
QUESTION = "Where is Aiko's vault, and which port does it use?"


def keep_secrets(keeper, shared):
    """Puts private text through every feature that derives something. Returns the ids that others must not learn."""
    private = {"private": True, "session": "chat", "speaker": "Aiko"}
    secret = keeper.add(f"Aiko's vault is in {MARKER}, on port 8081.", {"place": MARKER}, **private)
    keeper.revise(secret.id, f"Aiko's vault is now in {MARKER}, on port 8081.")
    derived = keeper.add(f"So the vault is far: {MARKER}.", sources=[secret.id, shared.id])
    for opening in ("The", "Note that the", "Our"):
        keeper.add(f"{opening} {MARKER} ladder is kept in the vault.", private=True)
    (summary,) = keeper.consolidate().summaries
    fact = keeper.facts.set("Aiko", "vault", MARKER.title(), sources=[secret.id])
    keeper.facts.add(MARKER.title(), "near", "Osaka", private=True)
    keeper.facts.set("Aiko", "port", f"{MARKER} 1", literal=True, private=True, valid_from="2024")
    keeper.supersede(shared.id, secret.id)
    keeper.sessions.add("chat", f"The vault word is {MARKER}.", private=True)
    keeper.working.add(f"Mind the {MARKER} vault.")
    keeper.context(f"{MARKER} vault")
    answer = keeper.ask(f"{QUESTION} {MARKER}?")
    assert MARKER in answer.response
    keeper.feedback(answer.query_id, useful=[secret.id], success=True)
    return [secret.id, derived.id, summary.id, fact.id, answer.query_id]


def calls(operation, ids, folder):
    """Each way to fill in the arguments from what an outsider might try."""
    choices = {
        **dict.fromkeys(("id", "memory", "query_id", "memory_id"), ids),
        **dict.fromkeys(("query", "question", "text"), (QUESTION,)),
        **dict.fromkeys(("entity", "subject", "source"), ("Aiko", "Osaka")),
        **dict.fromkeys(("archive", "sensitive", "queries"), (False, True)),
        "dry_run": [True],
        "target": ["Osaka"],
        "session": ["chat"],
        "experiment": ["trial"],
        "pattern": [[["?who", "?how", "?what"]]],
        "path": [str(folder / operation.name)],
    }
    names = [name for name in operation.parameters if name in choices]
    assert {name for name, given in operation.parameters.items() if given.required} <= set(names), operation.name
    yield from (dict(zip(names, values, strict=True)) for values in product(*map(choices.get, names)))
    if not any(given.required for given in operation.parameters.values()):
        yield {"dry_run": True} if "dry_run" in names else {}


def leaks(reader, known, hidden, folder, exempt):
    """The operations that show the marker or a hidden id, and the files that they wrote the marker to."""
    found = set()
    for name, operation in operations().items():
        if name not in exempt and (
            operation.access == "read" or name in (*COPIES, "consolidate", "doctor", "maintain")
        ):
            for arguments in calls(operation, [*known, *hidden], folder):
                with suppress(YoriaiError):
                    shown = to_json(operation.call(reader, arguments)).decode().lower()
                    found.update((name, one) for one in (MARKER, *hidden) if one in shown)
    return found | {file.name for file in folder.iterdir() if MARKER.encode() in file.read_bytes().lower()}


@pytest.mark.parametrize("outsider", ["writer", None])
def test_no_read_shows_what_another_agent_keeps_private(open_at, tmp_path, outsider):
    keeper = open_at(":memory:", agent="keeper", embedder=hashing())
    other = open_at(keeper.storage, agent=outsider, embedder=hashing())
    shared = other.add("Aiko's vault is in Osaka, on port 8080.", session="chat", speaker="Aiko")
    other.facts.set("Aiko", "port", 8080, valid_from="2024", sources=[shared.id])
    asked = other.search(QUESTION).query_id
    keeper.feedback(asked, useful=(hidden := keep_secrets(keeper, shared))[:1])

    # With no agent, a copy is the administrator's, and whole.
    assert leaks(other, [shared.id, asked], hidden, tmp_path, () if outsider else COPIES) == set()
    assert not other.search(QUESTION)[0].past


@pytest.mark.parametrize("restriction", ["pending", "expired"])
def test_no_read_shows_what_is_unverified_or_has_expired(open_at, tmp_path, monkeypatch, restriction):
    author = open_at(":memory:", agent="author", embedder=hashing())
    other = open_at(author.storage, agent="writer", embedder=hashing())
    shared = other.add("Aiko's vault is in Osaka, on port 8080.", session="chat")
    author.admission.set(verify=restriction == "pending")
    note = author.add(f"Aiko's vault is in {MARKER}, on port 8081.", session="chat", ttl="1h")
    derived = author.add(f"So the vault is far: {MARKER}.", sources=[note.id, shared.id])
    fact = author.facts.set("Aiko", "vault", MARKER.title(), sources=[note.id])
    author.supersede(shared.id, note.id)
    answer = author.ask(QUESTION)
    assert MARKER in answer.response
    author.feedback(answer.query_id, useful=[note.id])
    if restriction == "expired":
        other.working.pin(id=note.id)
        later = clock.now() + 7_200 * clock.SECOND
        monkeypatch.setattr(clock, "now", lambda: later)
    reviewing = ["pending"] if restriction == "pending" else []
    assert leaks(other, [shared.id, answer.query_id], [note.id, derived.id, fact.id], tmp_path, reviewing) == set()


def test_a_receipt_cannot_probe_what_others_keep_private(open_at):
    keeper = open_at(":memory:", agent="keeper")
    prober = open_at(keeper.storage, agent="prober")
    keeper.add(f"The word is {MARKER}.", private=True)
    keeper.working.add(f"Mind {MARKER}")
    keeper.search(MARKER)
    receipts = []
    for word in (MARKER, "quinsy"):
        guess = prober.add(word)
        prober.search(word)
        receipts.append(prober.erase(guess.id, dry_run=True).erased)
    assert receipts[0] == receipts[1] == {"memories": 1, "questions": 1, "query_edges": 1}


def test_erasing_a_private_memory_spares_the_scratchpads_of_others(open_at):
    mem = open_at(":memory:", agent="a")
    other = open_at(mem.storage, agent="b")
    other.working.add("Dentist on Friday")
    mem.working.add("Dentist on Friday")
    mem.erase(mem.add("Dentist on Friday", private=True).id)
    assert (mem.working.get().turns, other.working.get().turns) == ([], ["Dentist on Friday"])


def test_privacy_asked_for_beside_an_entry_is_never_dropped(open_at):
    mem = open_at(":memory:", agent="a")
    with pytest.raises(InvalidInput, match="its own fields"):
        mem.add(MemoryEntry("A secret."), private=True)
    assert mem.count() == 0
    with pytest.raises(NotFound):
        open_at(mem.storage, agent="b").get(mem.add(MemoryEntry("A secret.", private=True)).id)
