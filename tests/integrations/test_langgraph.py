import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.language_models import FakeListChatModel
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.base import GetOp, PutOp
from langgraph.store.memory import InMemoryStore

import yoriai
from yoriai.integrations.langgraph import YoriaiStore

labels = st.sampled_from(["users", "user", "a/b", "会議", "%"])
namespaces = st.lists(labels, min_size=1, max_size=2).map(tuple)
keys = st.sampled_from(["k", "", "a.b", "鍵"])
numbers = st.integers(8, 11)
values = st.fixed_dictionaries(
    {"n": numbers},
    optional={
        "text": st.sampled_from(["", "green tea", "猫"]),
        "tags": st.lists(st.sampled_from("ab"), max_size=2),
        "owner": st.fixed_dictionaries({"name": st.sampled_from("ab")}),
        "session": st.none() | st.just("s"),
    },
)
filters = st.fixed_dictionaries(
    {},
    optional={
        "n": numbers
        | st.dictionaries(st.sampled_from(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"]), numbers, min_size=1),
        "owner": st.just({"name": "a"}),
        "tags": st.just(["a"]),
        "session": st.none() | st.just({"$ne": "s"}),
    },
)
patterns = st.none() | st.lists(labels | st.just("*"), min_size=1, max_size=2).map(tuple)
writes = st.tuples(namespaces, keys, st.none() | values, st.sampled_from([None, False, ["text"]]))


def summary(items):
    return sorted((item.namespace, item.key, repr(item.value)) for item in items if item)


@given(st.lists(writes, min_size=4, max_size=20), st.lists(labels, max_size=1).map(tuple), filters, patterns, patterns)
def test_random_operations_agree_with_the_in_memory_store(steps, prefix, filter, starts, ends):
    with yoriai.open(":memory:", embedder=None) as mem:
        mem.add("A memory that is no item.", {"value": {"n": 9}})
        ours, theirs = YoriaiStore(mem), InMemoryStore()
        for namespace, key, value, index in steps:
            ops = [PutOp(namespace, key, value, index), GetOp(namespace, key)]
            assert summary(ours.batch(ops)) == summary(theirs.batch(ops))
            assert summary([ours.get(namespace, key)]) == summary([theirs.get(namespace, key)])
        for query in (None, "tea"):
            for wanted in (None, filter):
                pages = [ours.search(prefix, query=query, filter=wanted, limit=3, offset=at) for at in range(0, 21, 3)]
                assert summary(sum(pages, [])) == summary(theirs.search(prefix, query=query, filter=wanted, limit=99))  # noqa: RUF017

        # InMemoryStore goes on listing a namespace once it is empty, which LangGraph's SQL stores do not.
        remaining = InMemoryStore()
        remaining.batch(PutOp(item.namespace, item.key, item.value) for item in theirs.search((), limit=99))
        for paging in ({}, {"max_depth": 1}, {"limit": 2, "offset": 1}):
            asked = {"prefix": starts, "suffix": ends, **paging}
            assert ours.list_namespaces(**asked) == remaining.list_namespaces(**asked)


def test_a_query_ranks_only_the_indexed_fields_in_its_namespace(mem):
    store = YoriaiStore(mem, fields=["text"])
    store.put(("users", "aiko"), "sport", {"text": "Plays tennis", "note": "tea"})
    store.put(("users", "aiko"), "tea", {"text": "Hidden tea"}, index=False)
    store.put(("users", "aiko"), "drink", {"text": "Prefers green tea"})
    store.put(("users", "aiko2"), "drink", {"text": "tea tea tea"})
    found = store.search(("users", "aiko"), query="which tea?")
    assert [(item.key, item.score is not None) for item in found] == [("drink", True), ("sport", False), ("tea", False)]


def test_putting_again_keeps_the_history_and_deleting_erases_it(mem):
    store = YoriaiStore(mem)
    store.put(("plans",), "launch", {"text": "Ship on Friday"})
    first = store.get(("plans",), "launch")
    for _ in range(2):
        store.put(("plans",), "launch", {"text": "Ship on Monday"})
    second = store.get(("plans",), "launch")
    assert second.created_at == first.created_at < second.updated_at
    assert [version.content for version in mem.history(mem.search("ship")[0].id)] == [
        "Ship on Friday",
        "Ship on Monday",
    ]
    store.delete(("plans",), "launch")
    assert mem.count() == 0


def test_a_long_item_is_still_one_whole_item_after_consolidation(mem):
    store = YoriaiStore(mem)
    report = {"text": " ".join(f"Kettle number {number} passed its test." for number in range(200))}
    store.put(("reports",), "tests", report)
    mem.consolidate()
    assert mem.count(archive=True) == 1
    for value in (report, {"text": "Every kettle passed."}):
        store.put(("reports",), "tests", value)
        assert store.get(("reports",), "tests").value == value
        assert [item.value for item in store.search(("reports",))] == [value]
        assert [(item.value, item.score is not None) for item in store.search((), query="kettle")] == [(value, True)]
    store.delete(("reports",), "tests")
    assert mem.count() == mem.count(archive=True) == 0


def test_racing_writers_of_one_key_all_succeed(mem):
    store = YoriaiStore(mem)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: store.put(("counters",), "one", {"n": n}), range(8)))
    (entry,) = mem.entries()
    assert sorted(version.metadata["value"]["n"] for version in mem.history(entry.id)) == list(range(8))


def test_a_ttl_is_refused_before_anything_is_written(mem):
    with pytest.raises(yoriai.InvalidInput, match="retention"):
        YoriaiStore(mem).batch([PutOp(("a",), "k", {"n": 1}), PutOp(("a",), "j", {"n": 1}, ttl=5)])
    assert mem.count() == 0


def test_a_graph_recalls_in_a_later_run_what_it_stored(open_at, tmp_path):
    model = FakeListChatModel(responses=["Noted.", "You are allergic to peanuts."])
    recalled = []

    async def reply(state, runtime):
        said = state["messages"][-1]
        items = await runtime.store.asearch(("users", "aiko"), query=said.content, limit=1)
        recalled.append([item.value["text"] for item in items])
        await runtime.store.aput(("users", "aiko"), said.id, {"text": said.content})
        return {"messages": [await model.ainvoke([*recalled[-1], said])]}

    builder = StateGraph(MessagesState).add_node(reply).add_edge(START, "reply")
    for text in ("I am allergic to peanuts.", "What am I allergic to?"):
        graph = builder.compile(store=YoriaiStore(open_at(tmp_path / "team.db")))
        asyncio.run(graph.ainvoke({"messages": [("user", text)]}))
    assert recalled == [[], ["I am allergic to peanuts."]]
