import asyncio
import random

from agents import Agent, RunConfig, Runner, SessionSettings, SQLiteSession, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

from yoriai.integrations.openai_agents import YoriaiSession

PHOTO = {"type": "input_image", "image_url": "data:image/png;base64," + 'QUJD"\\' * 100_000}
ITEMS = [
    {"role": "user", "content": "ok"},
    {"role": "user", "content": ""},
    {"role": "user", "content": [PHOTO, {"type": "input_text", "text": "この写真は？ 🐈"}]},
    {"role": "assistant", "type": "message", "content": [{"type": "output_text", "text": "A cat.", "annotations": []}]},
    {"type": "function_call", "call_id": "1", "name": "weather", "arguments": '{"city": "Osaka"}'},
    {"type": "function_call_output", "call_id": "1", "output": "raw\0bytes \ud800"},
    {"type": "reasoning", "id": "r", "summary": []},
]


def run(session, text, *steps, recall=False, tools=()):
    """One turn against a scripted model. Returns the input of its last call."""
    model = ScriptedModel([[step] for step in steps])
    config = RunConfig(tracing_disabled=True, call_model_input_filter=session.recall if recall else None)
    asyncio.run(Runner.run(Agent("helper", model=model, tools=list(tools)), text, session=session, run_config=config))
    model.assert_complete()
    return model.last_call.input


def test_random_operations_agree_with_the_sdks_own_session(mem):
    async def compare():
        chance = random.Random(7)
        pairs = [(YoriaiSession(mem, name), SQLiteSession(name)) for name in ("a", "b")]
        for _ in range(40):
            ours, theirs = chance.choice(pairs)
            method = chance.choices(["add_items", "pop_item", "clear_session"], [8, 4, 1])[0]
            arguments = [chance.choices(ITEMS, k=chance.randrange(4))] if method == "add_items" else []
            assert await getattr(ours, method)(*arguments) == await getattr(theirs, method)(*arguments)
            for limit in (None, chance.choice([0, 2, 99])):
                assert await ours.get_items(limit) == await theirs.get_items(limit)
        for ours, theirs in pairs:
            await ours.clear_session()
            theirs.close()

    asyncio.run(compare())
    assert mem.count() == mem.count(archive=True) == 0


def test_a_run_continues_the_conversation_with_its_tool_calls(open_store):
    @function_tool
    def weather(city: str) -> str:
        return f"Rain in {city}"

    call = function_call("weather", {"city": "Osaka"}, call_id="1")
    run(YoriaiSession(open_store(), "chat"), "Weather?", call, assistant_message("Take an umbrella."), tools=[weather])
    seen = run(YoriaiSession(open_store(), "chat"), "Thanks", assistant_message("Any time."))
    kinds = [item.get("role") or item["type"] for item in seen]
    assert kinds == ["user", "function_call", "function_call_output", "assistant", "user"]
    assert seen[2]["output"] == "Rain in Osaka"

    latest = YoriaiSession(open_store(), "chat", session_settings=SessionSettings(limit=1))
    assert len(run(latest, "Bye", assistant_message("Bye."))) == 2


def test_recall_reads_other_sessions_in_the_same_scope_and_is_not_stored(mem):
    for user, allergy in (("aiko", "peanuts"), ("ben", "shellfish")):
        session = YoriaiSession(mem, f"{user}-1", scope={"user": user})
        run(session, f"I am allergic to {allergy}.", assistant_message("Noted."))

    session = YoriaiSession(mem, "aiko-2", scope={"user": "aiko"})
    evidence, question = run(session, "What am I allergic to?", assistant_message("Nuts."), recall=True)
    assert "peanuts" in evidence["content"] and "shellfish" not in evidence["content"]
    assert question["content"] == "What am I allergic to?"
    assert "peanuts" not in str(asyncio.run(session.get_items()))

    stranger = YoriaiSession(mem, "aiko-1", scope={"user": "cho"})
    assert len(run(stranger, "What am I allergic to?", assistant_message("No idea."), recall=True)) == 1


def test_a_revised_turn_keeps_its_place_and_an_erased_one_goes_whole(mem):
    session = YoriaiSession(mem, "chat")
    for item in ({"role": "user", "content": "My PIN is 4821."}, ITEMS[2], ITEMS[0]):
        asyncio.run(session.add_items([item]))
    mem.revise(mem.search("PIN")[0].id, "My PIN is secret.")
    mem.erase(mem.search("写真")[0].id)
    assert asyncio.run(session.get_items()) == [{"role": "user", "content": "My PIN is secret."}, ITEMS[0]]
    assert mem.count(archive=True) == 0


def test_consolidation_leaves_the_history_as_it_was(mem):
    report = {"role": "user", "content": " ".join(f"Kettle number {number} passed its test." for number in range(200))}
    session, items = YoriaiSession(mem, "chat"), [ITEMS[0], report, ITEMS[0], ITEMS[2]]
    asyncio.run(session.add_items(items))
    mem.consolidate()
    assert [entry.kind for entry in mem.entries()].count("summary") == 1
    assert asyncio.run(session.get_items()) == items
    asyncio.run(session.clear_session())
    assert mem.count() == mem.count(archive=True) == 0
