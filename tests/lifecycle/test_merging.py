"""Which memories consolidation merges, and what their summary says."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import yoriai

TAIL = " according to the platform team and the runbook"


def all_the_same(texts):
    """A model that can tell nothing apart, so only the words can keep memories apart."""
    return np.ones((len(texts), 4))


@pytest.fixture
def blind(open_at):
    return open_at(":memory:", embedder=all_the_same)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The server listens on port 8080", "The server listens on port 8081"),
        ("The disk quota is 5 GB", "The disk quota is 5 MB"),
        ("The freezer is kept at -5 degrees", "The freezer is kept at 5 degrees"),
        ("The dose is 1.5 units", "The dose is 15 units"),
        ("The licence costs $40", "The licence costs €40"),
        ("We scale the cluster from 3 to 5", "We scale the cluster from 5 to 3"),
        ("The cluster has three replicas", "The cluster has four replicas"),
        ("The cluster has three replicas", "The cluster has replicas"),
        ("The meeting starts at 9 am", "The meeting starts at 9 pm"),
        ("We pay invoice INV-2024-0042", "We pay invoice INV-2024-0043"),
        ("The release ships on Monday", "The release ships on Friday"),
        ("The audit happens in March", "The audit happens in June"),
        ("The release shipped last week", "The release ships next week"),
        ("The backup runs daily", "The backup runs weekly"),
        ("The database is encrypted", "The database is not encrypted"),
        ("The database is encrypted", "The database isn't encrypted"),
        ("We can restart the database", "We cannot restart the database"),
        ("We restart the database", "We never restart the database"),
        ("Staging is public and production is not", "Production is public and staging is not"),
        ("The migration is safe", "The migration is unsafe"),
        ("The cache is enabled", "The cache is disabled"),
        ("The flag is turned on", "The flag is turned off"),
        ("The budget was approved", "The budget was rejected"),
        ("The office is in Osaka", "The office is in Kyoto"),
        ("Aiko signed the contract", "Benji signed the contract"),
    ],
)
def test_a_number_a_date_a_negation_or_a_name_keeps_memories_apart(blind, first, second):
    blind.add_many([{"content": f"{text}{TAIL}."} for text in (first, second)])
    assert blind.consolidate().outcome == "unchanged"
    blind.add(f"Remember: {first}{TAIL}.")
    assert blind.consolidate().merged == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("本番環境のデータベースは暗号化されている。", "本番環境のデータベースは暗号化されていない。"),
        ("本番環境のサーバーを三台に増強します。", "本番環境のサーバーを五台に増強します。"),
        ("本番環境のサーバーを３台に増強します。", "本番環境のサーバーを５台に増強します。"),
        ("新製品の発売会議は月曜日に開催します。", "新製品の発売会議は金曜日に開催します。"),
        ("新製品の発売会議は明日開催します。", "新製品の発売会議は明日開催しません。"),
        ("生产环境的数据库已经加密。", "生产环境的数据库没有加密。"),
        ("Der Server läuft in der Produktion stabil.", "Der Server läuft in der Produktion nicht stabil."),
        ("Serveren kører stabilt i produktion.", "Serveren kører ikke stabilt i produktion."),
        ("Le cluster de production a trois serveurs.", "Le cluster de production a quatre serveurs."),
    ],
)
def test_the_same_holds_in_other_languages(blind, first, second):
    blind.add_many([{"content": first}, {"content": second}])
    assert blind.consolidate().outcome == "unchanged"
    blind.add(first[:-1] + "!")
    assert blind.consolidate().merged == 2


def test_japanese_restatements_merge(local):
    local.add("新製品の発売会議は大阪の本社で開催します。")
    local.add("なお、新製品の発売会議は大阪の本社で開催します。")
    assert [summary.content for summary in local.consolidate().summaries] == [
        "なお、新製品の発売会議は大阪の本社で開催します。"
    ]


@pytest.mark.parametrize(
    "difference",
    [
        {"metadata": {"project": "b"}},
        {"speaker": "Ben"},
        {"session": "other"},
        {"title": "Other"},
        {"source": "mail"},
        {"confidence": 0.5},
        {"private": True},
        {"ttl": "9d"},
        {"time": "2024-03-02T09:00"},
        {"time": "2024-03-01T15:00"},
    ],
)
def test_memories_that_a_filter_or_privacy_can_tell_apart_stay_apart(open_at, difference):
    mem = open_at(":memory:", agent="a")
    said = {"content": "The nightly deploy to production failed.", "speaker": "Aiko", "time": "2024-03-01T09:00"}
    mem.add_many([said, said | difference])
    assert mem.consolidate().outcome == "unchanged"
    mem.add(**said)
    assert mem.consolidate().merged == 2


def test_short_replies_in_a_chat_all_survive(local):
    local.add_many([{"content": "ok", "speaker": "Aiko", "session": "chat"}] * 2)
    assert local.consolidate().outcome == "unchanged"


def test_tomorrow_is_another_date_on_another_day(local, travel):
    local.add("The release goes out tomorrow.")
    travel("2d")
    local.add("Note that the release goes out tomorrow.")
    assert local.consolidate().outcome == "unchanged"


@pytest.mark.parametrize(
    ("texts", "merged"),
    [
        (
            ["Aiko prefers the dark theme.", "Aiko really prefers the dark theme in her editor."],
            "Aiko really prefers the dark theme in her editor.",
        ),
        (
            ["The client pays the agency.", "The agency pays the client."],
            "The client pays the agency. The agency pays the client.",
        ),
        (
            ["The billing server is down.", "Ask if the billing server is down."],
            "The billing server is down. Ask if the billing server is down.",
        ),
        (
            ["Aiko runs the billing service. She is based here.", "Aiko runs the billing service. She likes tea."],
            "Aiko runs the billing service. She is based here. She likes tea.",
        ),
    ],
)
def test_a_summary_drops_only_what_another_sentence_says(local, texts, merged):
    local.add_many({"content": text} for text in texts)
    assert [summary.content for summary in local.consolidate().summaries] == [merged]


@pytest.mark.parametrize(
    "endings", [("net + tax", "net - tax"), ("plan A", "plan B"), ("key AbCd", "key abcd"), ("./bin", "/bin")]
)
def test_no_sign_or_letter_case_is_lost(local, endings):
    local.add_many({"content": f"The billing script works out the total from {ending}"} for ending in endings)
    local.consolidate()
    assert all(any(ending in entry.content for entry in local.entries()) for ending in endings)
    assert sum(entry.content.count("billing") for entry in local.entries()) == 2


def test_related_notes_become_one_when_the_model_agrees(open_at):
    texts = ["Aiko drinks her coffee black.", "Aiko likes to have black coffee, with a warm pastry, when she arrives."]
    with_model, without = open_at(":memory:", embedder="auto"), open_at(":memory:")
    for mem in (with_model, without):
        mem.add_many({"content": text} for text in [*texts, "Aiko painted her coffee table for the garden party."])
    assert [summary.content for summary in with_model.consolidate().summaries] == [" ".join(texts)]
    assert without.consolidate().outcome == "unchanged"


WORDS = ["the", "server", "cache", "queue", "restart", "billing", "deploy", "not", "8080", "Friday", "."]
TEXTS = st.lists(st.lists(st.sampled_from(WORDS), min_size=3, max_size=7).map(" ".join), max_size=14)


@given(TEXTS, TEXTS)
def test_any_store_keeps_its_words_settles_in_one_run_and_can_be_put_back(early, late):
    def hot():
        return {entry.id: entry.content for entry in mem.entries()}

    with yoriai.open(":memory:", embedder=None) as mem:
        undone = []
        for texts in (early, late):
            mem.add_many({"content": text} for text in texts)
            before = hot()
            report = mem.consolidate()
            for summary in report.summaries:
                sources = [set(mem.get(id).content.split()) for id in summary.sources]
                assert set.union(*sources) - {"the", "."} <= set(summary.content.split())
                assert len({frozenset(words & {"not", "8080", "Friday"}) for words in sources}) == 1
            assert mem.consolidate().outcome == "unchanged"
            undone = [(report.id, before)] if report.id else []
        for id, before in undone:
            mem.consolidations.undo(id)
            assert hot() == before
