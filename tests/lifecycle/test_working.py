import pytest
from hypothesis import given
from hypothesis import strategies as st

import yoriai
from yoriai import InvalidInput, NotFound


def test_the_scratchpad_leads_the_context_of_its_own_agent_only(open_store):
    mem, same, other = open_store(agent="a"), open_store(agent="a"), open_store(agent="b")
    rule = other.add("Never deploy on Friday.")
    mem.working.add("Shall we release?", speaker="Aiko")
    mem.working.set("goal", "ship 2.0")
    mem.working.pin(id=rule.id)
    other.revise(rule.id, "Never deploy on Monday.")
    lines = [line for line in same.context("anything").text.splitlines() if line.startswith("[working]")]
    assert [line.removeprefix("[working] ") for line in lines] == [
        "Never deploy on Monday.",
        "goal: ship 2.0",
        "Aiko: Shall we release?",
    ]
    assert "[working]" not in other.context("anything").text + open_store().context("anything").text


def test_evicted_turns_are_summarised_and_pins_stay(open_at):
    pad = open_at(":memory:", working_tokens=120).working
    pad.pin("Answer in French.")
    pad.add("Hello there. The refund goes to order ORD-7781.", speaker="Aiko")
    for _ in range(30):
        shown = pad.add("Okay, thanks.", speaker="Ben")
    assert list(shown.pins.values()) == ["Answer in French."]
    assert "Aiko: The refund goes to order ORD-7781." in shown.earlier.splitlines()
    assert 0 < len(shown.turns) < 30 and shown.tokens <= 120


@given(st.lists(st.tuples(st.sampled_from(["add", "pin", "set"]), st.text("ab 1.猫。\n", min_size=1, max_size=150))))
def test_it_never_exceeds_its_budget(steps):
    with yoriai.open(":memory:", embedder=None, working_tokens=60) as mem:
        for action, text in steps:
            before = mem.working.get()
            try:
                getattr(mem.working, action)(*(["key"] if action == "set" else []), text)
            except InvalidInput:
                assert mem.working.get() == before
            assert mem.working.get().tokens <= 60


def test_an_erasure_reaches_every_agents_scratchpad(open_store):
    mem, other = open_store(agent="a"), open_store(agent="b")
    secret = mem.add("Aiko speaks French, and her passphrase is zebraquartz.")
    other.working.pin(id=secret.id)
    other.working.pin("Always answer in French.")
    other.working.add("She told me: zebraquartz.")
    other.working.add("Lunch is at noon.")
    mem.erase(secret.id)
    pad = other.working.get()
    assert (list(pad.pins.values()), pad.turns) == (
        ["Always answer in French."],
        ["She told me: [erased]", "Lunch is at noon."],
    )


def test_unpinning_and_clearing(local):
    local.working.pin("one")
    [first, second] = local.working.pin("two").pins
    assert len(local.working.pin("two").pins) == 2
    local.working.add("a turn")
    local.working.set("step", "1")
    assert local.working.set("step").state == {}
    assert list(local.working.unpin(first).pins) == [second]
    with pytest.raises(NotFound):
        local.working.unpin(first)
    assert local.working.clear(keep_pins=True).turns == [] and local.working.get().pins
    assert local.working.clear().tokens == 0
