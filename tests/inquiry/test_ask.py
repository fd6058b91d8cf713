import pytest
from support.embedders import hashing
from support.programs import cli, cli_json

import yoriai

TWO_HOPS = "In which city was the director of Paper Lanterns born?"
FILM = {"id": "film", "title": "Paper Lanterns", "content": "Paper Lanterns is a 1998 film directed by Mirela Voss."}
DIRECTOR = {"id": "director", "title": "Mirela Voss", "content": "Mirela Voss grew up in Tartu, and studied painting."}
OTHERS = [
    {"title": f"{name} Brandt", "content": f"{name} Brandt is a film director who was born in the city of {city}."}
    for name, city in zip(
        ("Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"),
        ("Lyon", "Graz", "Cork", "Bern", "Oslo", "Riga", "Gent", "Pisa"),
        strict=True,
    )
]


def films(mem, **director):
    mem.add_many([FILM, {**DIRECTOR, **director}, *OTHERS])
    return mem


def relations(mem, answer):
    return {edge.memory_id: edge.relation for edge in mem.queries.edges(answer.query_id)}


def test_a_clear_answer_bypasses_the_graph(mem):
    note = films(mem).add("The staging database listens on port 5433.")
    answer = mem.ask("Which port does the staging database listen on?")
    assert (answer.response, answer.bypassed, answer.has_spike) == (f"{note.content} [1]", True, False)
    edge = mem.queries.edges(answer.query_id)[0]
    assert (edge.memory_id, edge.relation, edge.weight) == (note.id, "query_bypass", 0.9)
    assert edge.bypass_confidence == pytest.approx(answer.confidence, abs=0.001)
    assert not mem.ask("Which port does the staging database listen on?", bypass=False).bypassed

    mem.feedback(answer.query_id, useful=[note.id])
    mem.feedback(mem.ask("staging database port").query_id, useful=["film"])
    stats = mem.queries.stats()
    assert (stats.bypass_rate, stats.bypass_accuracy) == (2 / 3, 0.5)


def test_it_says_when_it_does_not_know(mem):
    assert mem.ask("Anything at all?").is_miss
    answer = films(mem).ask("What is the refund policy for annual film plans?")
    assert (answer.response, answer.is_miss, answer.sources) == ("I don't know.", True, [])
    assert answer.nearest
    assert mem.queries.edges(answer.query_id) == []


def test_a_fact_answers_and_a_sensitive_one_stays_out_of_the_log(open_at):
    mem = open_at(":memory:")
    mem.facts.set("Aiko", "lives_in", "Osaka", valid_from="2024")
    mem.facts.set("Aiko", "salary", 90_123, sensitive=True)
    assert "Osaka" in mem.ask("Where does Aiko live?").response
    assert "90123" not in mem.ask("What is Aiko's salary?").response
    answer = mem.ask("What is Aiko's salary?", sensitive=True)
    assert "90123" in answer.response
    assert mem.queries.get(answer.query_id).response is None


def test_a_bridge_spikes_and_leaves_one_insight(mem):
    answer = films(mem).ask(TWO_HOPS)
    assert "Tartu" in answer.response
    spike = answer.spike
    assert (spike.source, spike.target, spike.link) == ("film", "director", "Mirela Voss")
    assert spike.delta_ged < 0
    assert mem.search(TWO_HOPS).has_spike

    (insight,) = mem.insights.list()
    assert (insight.id, insight.sources, insight.link) == (answer.spike_episode_id, ["film", "director"], spike.link)
    linked = relations(mem, answer)
    assert [linked[id] for id in (insight.id, "film", "director")] == [
        "query_spike",
        "query_retrieval",
        "query_context",
    ]
    record = mem.queries.get(answer.query_id)
    assert (record.has_spike, record.spike_episode_id) == (True, insight.id)
    assert record.metadata["graph_metrics"]["delta_ged"] == pytest.approx(spike.delta_ged, abs=0.001)

    assert mem.ask(TWO_HOPS).spike_episode_id == insight.id
    assert mem.insights.search("Tartu") == mem.insights.list() == [insight]
    assert insight.id not in [hit.id for hit in mem.search("Mirela Voss joins Tartu", limit=50)]
    assert mem.count() == 10


def test_an_insight_follows_its_sources(open_at):
    mem = films(open_at(":memory:", agent="a"), private=True)
    assert mem.ask(TWO_HOPS).has_spike
    other = open_at(mem.storage, agent="b")
    assert (other.insights.list(), other.insights.search("Voss"), other.queries.history(has_spike=True)) == ([], [], [])

    mem.revise("director", "Mirela Voss grew up in Narva, and studied painting.")
    assert mem.insights.list() == mem.insights.search("Tartu") == []
    mem.ask(TWO_HOPS)
    assert ["Narva" in insight.content for insight in mem.insights.list()] == [True]
    mem.erase("director")
    assert mem.insights.list() == []
    assert {record.spike_episode_id for record in mem.queries.history(limit=1)} == {None}


@pytest.fixture
def embedded(open_at):
    mem = open_at(":memory:", embedder=hashing(dimensions=512))
    mem.add("The staging database listens on port 5433, as it has since the spring.")
    return films(mem)


PORT = "Which port does the staging database listen on?"


def test_top_k_and_radius_really_bound_an_attempt(embedded):
    assert [embedded.ask("film director", top_k=k, attempts=1).attempts[0].retrieved for k in (2, 5)] == [2, 5]
    wide, narrow = (embedded.ask(PORT, radius=radius, attempts=1) for radius in (2, 0.6))
    assert len(wide.sources) == 5
    assert [hit.why.similarity >= 0.4 for hit in narrow.sources] == [True]


@pytest.mark.parametrize(
    ("strategy", "top_ks", "radii"),
    [
        ("expanding", [8, 16, 32, 64, 128], [0.01, 0.012, 0.014, 0.017, 0.021]),
        ("narrowing", [8, 4, 2, 1, 1], [0.01, 0.008, 0.007, 0.006, 0.005]),
        ("alternating", [8, 16, 4, 32, 2], [0.01, 0.012, 0.008, 0.014, 0.007]),
    ],
)
def test_a_strategy_moves_the_bounds_for_five_attempts_at_most(embedded, strategy, top_ks, radii):
    answer = embedded.ask(PORT, strategy=strategy, top_k=8, radius=0.01)
    assert answer.is_miss
    assert not answer.bypassed
    metadata = embedded.queries.get(answer.query_id).metadata
    logged = metadata["adaptive_loop"]
    assert [(own["top_k"], own["radius"]) for own in logged["attempts"]] == list(zip(top_ks, radii, strict=True))
    assert (logged["strategy"], logged["stopped"], metadata["cycle_number"]) == (strategy, "attempts", 5)


def test_the_loop_stops_when_it_converges(embedded):
    answer = embedded.ask("zebra stripes", radius=2)
    assert embedded.queries.get(answer.query_id).metadata["adaptive_loop"]["stopped"] == "converged"
    assert len(answer.attempts) == 2


def test_similar_questions_start_from_what_worked(embedded, open_at):
    first = embedded.ask(PORT, radius=0.3)
    assert (first.attempts[0].retrieved, first.is_miss) == (0, False)
    embedded.queries.flush()
    for mem in (embedded, open_at(embedded.storage, embedder=hashing(dimensions=512))):
        (attempt,) = mem.ask("The staging database listens on which port?").attempts
        assert attempt.radius == first.attempts[-1].radius < 1
        assert mem.ask("Who is Ada Brandt?").attempts[0].radius == 1


@pytest.mark.parametrize(
    "arguments", [{"strategy": "wild"}, {"attempts": 6}, {"radius": 0}, {"top_k": 0}, {"limit": 51}]
)
def test_a_bad_argument_is_refused_and_logged(open_at, arguments):
    mem = open_at(":memory:")
    with pytest.raises(yoriai.InvalidInput, match=next(iter(arguments))):
        mem.ask("anything", **arguments)
    assert [(record.kind, record.outcome) for record in mem.queries.history()] == [("ask", "error")]


def test_the_command_line_asks_and_reports(tmp_path, open_at):
    mem = films(open_at(tmp_path / "team.db"))
    mem.search("refund policy")
    mem.experiments.assign("trial", "task")
    mem.experiments.record("trial", "task", success=True)
    mem.queries.flush()
    store = {"YORIAI_DB": str(tmp_path / "team.db"), "YORIAI_EMBEDDER": "none"}
    assert 'spike through "Mirela Voss"' in cli("ask", TWO_HOPS, **store).stdout
    assert cli_json("queries", "stats", **store)["spikes"] == 1
    shown = {
        "queries gaps": "refund policy",
        "queries trend": "50%",
        "insights list": "Tartu",
        "experiments list": "1 of 1",
    }
    for command, expected in shown.items():
        assert expected in cli(*command.split(), **store).stdout


def test_a_fact_answers_only_the_question_that_it_bears_on(open_at):
    mem = open_at(":memory:")
    mem.facts.set("Aiko", "lives_in", "Osaka", valid_from="2024")
    known, unknown = mem.ask("Where does Aiko live?"), mem.ask("What is Aiko's favourite colour?")
    assert (known.response, known.is_miss, known.confidence > 0.5) == ("Aiko lives_in Osaka (since 2024)", False, True)
    assert (unknown.response, unknown.is_miss) == ("I don't know.", True)

    mem.add("Aiko's favourite colour is green.")
    assert mem.ask("What is Aiko's favourite colour?").response == "Aiko's favourite colour is green. [1]"
    assert mem.ask("Where does Aiko live?").response == "Aiko lives_in Osaka (since 2024)"


def test_a_model_may_answer_from_a_fact_that_shares_no_word(open_at):
    mem = open_at(":memory:", llm=lambda prompt: "In Osaka." if "lives_in Osaka" in prompt else "I don't know.")
    mem.facts.set("Aiko", "lives_in", "Osaka")
    assert mem.ask("Where is Aiko's home?").response == "In Osaka."
