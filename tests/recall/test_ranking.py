import pytest

from yoriai import InvalidInput


def chat(mem, session, *turns):
    mem.add_many({"speaker": speaker, "content": content, "session": session} for speaker, content in turns)


def test_an_answer_is_found_through_the_question_before_it(office):
    chat(
        office, "1", ("Ben", "Which instrument did you pick for the recital?"), ("Aiko", "The big one, as my gran did.")
    )
    chat(office, "2", ("Ben", "How was the weekend?"), ("Aiko", "Quiet, we stayed in."))
    hit = office.search("Which instrument did Aiko pick for the recital?")[0]
    assert hit.content == "The big one, as my gran did."
    assert hit.why.signals["neighbours"] > 0.2


def test_a_revised_turn_keeps_its_neighbours_and_a_private_one_lends_nothing(open_store):
    ben, other = open_store(agent="ben"), open_store(agent="other")
    asked = ben.add("Any news?", speaker="Ben", session="1")
    ben.add("Yes, at last.", speaker="Aiko", session="1", id="answer")
    ben.add("Keep the merger quiet.", speaker="Ben", session="1", private=True)
    ben.revise(asked.id, "Did the visa arrive?")
    assert "answer" in [hit.id for hit in other.search("visa")]
    assert not other.search("merger")


@pytest.mark.parametrize("name", ["Melanie", "Mel", "melanie"])
def test_the_named_speakers_turn_leads(office, name):
    chat(office, "1", ("Melanie Ito", "I adopted a tabby cat."))
    chat(office, "2", ("Caroline", "I adopted a black cat."))
    assert office.search(f"What cat did {name} adopt?")[0].speaker == "Melanie Ito"


def test_a_list_question_brings_different_items(office):
    for number, ending in enumerate(["", " a lot", " very much", " these days", " so much", " indeed"]):
        chat(office, f"same-{number}", ("Aiko", f"My hobby is pottery, I love pottery{ending}."))
    chat(office, "a", ("Aiko", "Another hobby of mine is rock climbing."))
    chat(office, "b", ("Aiko", "I took up birdwatching as a hobby."))
    text = " ".join(hit.content for hit in office.search("What are Aiko's hobbies?", limit=3))
    assert all(hobby in text for hobby in ("pottery", "climbing", "birdwatching"))


@pytest.mark.parametrize("titled", [True, False])
@pytest.mark.parametrize(
    ("question", "link", "notes"),
    [
        (
            "Where was the founder of Harbor Press born?",
            "Ines Valdemar",
            {
                "Harbor Press": "Harbor Press is a publisher whose founder is Ines Valdemar.",
                "Ines Valdemar": "Ines Valdemar is a novelist, born in Porto.",
                "Tom Reed": "Tom Reed is the founder of a printing press, born in Leeds.",
            },
        ),
        (
            "港出版の創業者の出身地はどこ？",
            "森田花子",
            {
                "港出版": "港出版の創業者は森田花子。",
                "森田花子": "森田花子の出身地は長崎県。",
                "山本一郎": "山本一郎の出身地は青森県。",
            },
        ),
    ],
)
def test_a_bridge_follows_a_rare_name(office, question, link, notes, titled):
    first, second, _ = (office.add(content, title=title if titled else None) for title, content in notes.items())
    found = office.search(question, limit=2)
    assert {hit.id for hit in found} == {first.id, second.id}
    bridge = next(hit.why.bridge for hit in found if hit.id == second.id)
    assert (bridge.source, bridge.link) == (first.id, link)
    assert second.id not in [hit.id for hit in office.search(question, filters={"time": {"$lt": "2024-01-01"}})]


def test_a_tenants_synonyms_are_searched(office):
    note = office.add("Heron goes live after the audit.")
    office.configure(synonyms=[["billing rewrite", "Heron"]])
    found = office.search("When is the billing rewrite?")
    assert (found[0].id, found.is_miss) == (note.id, False)


@pytest.mark.parametrize(
    ("question", "recent", "wanted"),
    [
        ("Where does she work?", ["I had lunch with Aiko in Kyoto.", "That sounds nice."], "Aiko works at the port."),
        ("Where does she work?", ["Tell me about Maria."], "Maria works at the bank."),
        ("When does it expire?", ["Let's look at the wildcard certificate."], "The wildcard certificate expires soon."),
        ("彼の趣味は？", ["昨日、田中さんと話した。"], "田中の趣味は釣りだ。"),
    ],
)
def test_a_pronoun_is_resolved_from_recent_turns(office, question, recent, wanted):
    notes = ["Aiko works at the port.", "Maria works at the bank.", "The wildcard certificate expires soon."]
    notes += ["The lease expires soon.", "田中の趣味は釣りだ。", "佐藤の趣味は登山だ。"]
    office.add_many({"content": content} for content in notes)
    assert office.search(question, recent=recent)[0].content == wanted


def test_a_question_about_something_absent_is_a_miss(office):
    present, absent = office.search("Where is the printer?"), office.search("Where is the Zanzibar warehouse?")
    assert (present.is_miss, absent.is_miss) == (False, True)
    assert present.confidence > 0.6
    assert absent.unmatched == ["zanzibar", "warehouse"]


@pytest.mark.parametrize("embedder", ["auto", None])
def test_a_store_of_one_memory_is_judged_sensibly(open_at, embedder):
    mem = open_at(":memory:", embedder=embedder)
    mem.add("We ship on Friday.")
    assert not mem.search("when do we ship?").is_miss
    assert mem.search("What is the capital of Peru?").is_miss


@pytest.mark.parametrize(
    ("question", "wanted"),
    [("Where can I eat?", "canteen"), ("How do guests get in?", "badge"), ("espresso maker cleaning", "coffee")],
)
@pytest.mark.parametrize("office", ["auto"], indirect=True)
def test_meaning_decides_when_no_word_matches(office, question, wanted):
    assert wanted in office.search(question)[0].content


def test_fast_never_calls_the_model(open_at):
    calls = []
    mem = open_at(":memory:", embedder=lambda texts: calls.extend(texts) or [[1, len(text)] for text in texts])
    mem.add("The printer is upstairs.")
    calls.clear()
    assert (len(mem.search("printer", effort="fast")), calls) == (1, [])
    with pytest.raises(InvalidInput, match="fast, normal, deep"):
        mem.search("printer", effort="max")


def test_deep_rereads_english_and_leaves_other_languages_alone(office):
    hit = office.search("How long is the fire drill?", effort="deep")[0]
    assert "twenty minutes" in hit.content
    assert hit.why.signals["reranker"] > 0
    office.add_many({"content": content} for content in ("避難訓練は二十分かかる。", "訓練の資料は受付にある。"))
    normal, deep = (office.search("避難訓練は何分かかる？", effort=effort) for effort in ("normal", "deep"))
    assert [hit.id for hit in deep[:2]] == [hit.id for hit in normal[:2]]
    assert "reranker" not in deep[0].why.signals


def test_importance_breaks_a_tie(office):
    wanted = office.add("The wifi password is on the fridge.", importance_score=0.9, time="2024-01-01")
    office.add("The wifi password is on the board.", importance_score=0.1, time="2024-01-01")
    assert office.search("wifi password")[0].id == wanted.id


def test_in_a_chat_with_an_assistant_the_one_who_asks_is_the_user(office):
    chat(office, "1", ("user", "I like oolong tea."))
    chat(office, "2", ("assistant", "I would suggest jasmine tea."))
    assert office.search("Can you remind me which tea I drink?")[0].speaker == "user"
    assert office.search("Which tea did you put forward for me?")[0].speaker == "assistant"
