import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.embedders import hashing

import yoriai


def test_an_exact_id_ranks_first_among_lookalikes(mem):
    mem.add_many({"content": f"Invoice INV-{2023 + n % 2}-{n // 2:04} was paid in full."} for n in range(5_000))
    for query in ("INV-2024-0042", "Was invoice inv-2024-0042 paid in full?"):
        found = mem.search(query)
        assert "INV-2024-0042" in found[0].content
        assert not found.is_miss
    assert mem.search("INV-2025-9999").is_miss


def test_scripts_without_spaces_match_inside_sentences(mem):
    cases = {
        "東京": "来週は東京へ出張します。",
        "猫": "うちの猫はよく寝る。",
        "しりとり": "みんなでしりとりをした。",
        "서울": "저는 서울에서 살아요.",
        "スマートフォン": "新しいｽﾏｰﾄﾌｫﾝを買った。",
        "ORD-7781": "注文ＯＲＤ－７７８１は発送済み。",
        "กรุงเทพ": "ฉันอยู่ที่กรุงเทพมานานแล้ว",
        "cafe": "Meet at the Café Müller.",
        "buying": "She bought it.",
        "книга": "Я читаю книги.",
    }
    mem.add_many({"content": content} for content in cases.values())
    assert {query: mem.search(query)[0].content for query in cases} == cases


def test_punctuation_is_never_syntax(mem):
    mem.add_many(
        {"content": c} for c in ("I write C++ daily.", "I write C# daily.", "Don’t panic 🎉", "To be or not to be")
    )
    assert [hit.content for hit in mem.search("C++")] == ["I write C++ daily."]
    assert [hit.content for hit in mem.search("C#")] == ["I write C# daily."]
    assert mem.search("don't")[0].content == mem.search("🎉")[0].content == "Don’t panic 🎉"
    assert mem.search("NOT")[0].content == mem.search("to be")[0].content == "To be or not to be"
    assert not mem.search('"')
    assert not mem.search("a-b")


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1).filter(str.strip))
def test_any_text_can_be_stored_and_found(text):
    with yoriai.open(":memory:", embedder=hashing()) as mem:
        mem.add(text)
        assert mem.search(text)[0].content == text


def test_the_end_of_a_long_note_is_found_and_shown(open_store):
    dice = random.Random(1)
    topics = ["budget", "roadmap", "hiring plan", "quarterly review", "vendor contract", "office move"]
    filler = " ".join(
        f"The {dice.choice(topics)} was discussed along with the {dice.choice(topics)}." for _ in range(560)
    )
    mem = open_store(embedder="auto")
    note = mem.add(f"{filler} The spare key is hidden under the blue flowerpot.")
    mem.add_many({"content": f"Remember to update the {topic}."} for topic in topics)
    assert len(note.content.split()) > 5_000
    for query in ("flowerpot", "Where do they stash something to unlock a door?"):
        hit = mem.search(query)[0]
        assert hit.id == note.id
        assert hit.passage.endswith("blue flowerpot.")
        assert len(hit.passage) < 700


def test_a_hit_says_why_it_ranked(open_at):
    mem = open_at(":memory:", embedder="auto")
    mem.add_many({"content": c} for c in ("We are shipping on Friday.", "Lunch is at noon.", "The cat is asleep."))
    why = mem.search("When do we ship?")[0].why
    assert why.words == ["ship"]
    assert {"keywords", "meaning"} <= why.signals.keys()
    assert sum(why.signals.values()) == pytest.approx(1)


def test_a_large_store_finds_neighbours_and_rare_matches_after_a_warm_start(tmp_path, open_at):
    vectors = np.random.default_rng(0).normal(size=(40_000, 64)).astype(np.float32)
    with yoriai.open(tmp_path / "big.db", embedder=None) as mem:
        mem.add_many(
            {"content": f"row r{n}", "id": str(n), "embedding": v, "metadata": {"n": n, "half": n % 2}}
            for n, v in enumerate(vectors)
        )
        mem.revise("5", "rewritten")
        mem.erase("9000")
    mem = open_at(tmp_path / "big.db")
    for n in range(1, 40_000, 2_002):
        assert (
            mem.search("?", vector=vectors[n])[0].id
            == mem.search("?", vector=vectors[n], filters={"half": 1})[0].id
            == str(n)
        )
    assert [hit.id for hit in mem.search("?", vector=vectors[0], filters={"n": 31_337})] == ["31337"]
    assert [hit.id for hit in mem.search("r5 r9000 r12345")] == ["12345"]
