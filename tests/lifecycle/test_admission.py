import pytest

from yoriai import BatchError, Conflict, InvalidInput, NotFound


@pytest.fixture
def team(open_store):
    open_store().admission.set(verify=True)
    return [open_store(agent=name) for name in ("author", "reviewer", "reader")]


def test_metadata_must_follow_the_tenants_schema(open_store):
    mem = open_store()
    mem.admission.set(required=["project"], allowed={"memory_type": ["fact", "plan"]})
    note = mem.add("fine", {"project": "qc", "memory_type": ["fact", "plan"]})
    with pytest.raises(InvalidInput, match="requires the metadata key 'project'"):
        mem.add("no project", {"project": None})
    with pytest.raises(InvalidInput, match="one of 'fact', 'plan'; not 'rumour'"):
        mem.revise(note.id, metadata={"project": "qc", "memory_type": "rumour"})
    with pytest.raises(BatchError, match="Row 1"):
        mem.add_many([{"content": "good", "metadata": {"project": "qc"}}, {"content": "bad"}])
    scratch = mem.session("chat").add("short-term needs none")
    with pytest.raises(InvalidInput, match="project"):
        mem.session("chat").promote(scratch.id)
    assert mem.session("chat").promote(scratch.id, metadata={"project": "qc"}).ids
    assert open_store(tenant="other").add("no rules here").outcome == "added"
    mem.admission.set()
    assert mem.add("no rules now").outcome == "added"


def test_only_its_author_finds_a_memory_until_another_agent_verifies_it(team):
    author, reviewer, reader = team
    note = author.add("The vault is in Basel.")
    author.facts.set("vault", "city", "Basel", sources=[note.id])
    assert note.status == "pending" and author.search("vault")[0].id == note.id
    assert (list(reader.search("vault")), reader.count(), reader.changes(), reader.entities.list()) == ([], 0, [], [])
    with pytest.raises(InvalidInput, match="another agent"):
        author.verify(note.id)

    assert [entry.id for entry in reviewer.pending()] == [note.id]
    assert reviewer.verify([note.id]).outcome == "verified"
    assert reviewer.verify([note.id]).outcome == "unchanged"
    assert reader.search("vault")[0].id == note.id and reader.facts.get("vault", "city")
    assert [change.kind for change in reader.changes()] == ["verified"]
    assert [(verdict.verdict, verdict.reviewer) for verdict in reader.verdicts(note.id)] == [("verified", "reviewer")]


def test_a_rejected_memory_goes_back_to_its_author_who_can_try_again(team):
    author, reviewer, reader = team
    note = author.add("The vault is in Bern.")
    assert reviewer.reject(note.id, "wrong city").outcome == "rejected"
    assert reviewer.reject(note.id).outcome == "unchanged"
    assert not author.search("vault") and not reader.search("vault", archive=True) and not reviewer.pending()
    assert (author.get(note.id).status, author.verdicts(note.id)[0].reason) == ("rejected", "wrong city")
    assert reviewer.verify(note.id).outcome == "unchanged"

    author.revise(note.id, "The vault is in Basel.")
    reviewer.verify(note.id)
    assert [entry.content for entry in reader.history(note.id)] == [reader.search("vault")[0].content]


def test_a_revision_is_reviewed_too_and_rejecting_it_brings_back_the_verified_text(team):
    author, reviewer, reader = team
    note = author.add("Pay account 111.")
    reviewer.verify(note.id)
    author.revise(note.id, "Pay account 999.")
    assert not reader.search("account 999")
    reviewer.reject(note.id)
    assert [hit.content for hit in reader.search("account")] == ["Pay account 111."]
    assert {entry.content for entry in reader.history(note.id)} == {"Pay account 111."}


def test_a_reviewer_vouches_only_for_the_version_that_was_read(team):
    author, reviewer, _ = team
    note = author.add("Pay account 111.")
    [read] = reviewer.pending()
    author.revise(note.id, "Pay account 999.")
    with pytest.raises(Conflict, match="version 2"):
        reviewer.verify(note.id, expected_version=read.version)


def test_a_conclusion_cannot_be_verified_before_its_source(team):
    author, reviewer, reader = team
    source = author.add("Sales fell.")
    conclusion = author.add("Cut the budget.", sources=[source.id])
    with pytest.raises(Conflict, match=source.id):
        reviewer.verify(conclusion.id)
    reviewer.verify([conclusion.id, source.id])
    assert reader.count() == 2


def test_private_memories_are_never_up_for_review(team):
    author, reviewer, _ = team
    secret = author.add("my own", private=True)
    assert (secret.status, reviewer.pending()) == ("active", [])
    for review in (reviewer.verify, reviewer.reject):
        with pytest.raises(NotFound):
            review(secret.id)
