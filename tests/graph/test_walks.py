import random

import networkx
import pytest

from yoriai import Conflict, InvalidInput


def names(neighbourhood):
    return {entity.name: entity.distance for entity in neighbourhood.entities}


def edges(mem, *rows, **details):
    rows = [dict(zip(("subject", "predicate", "object"), row, strict=True), **details) for row in rows]
    assert not mem.facts.add_many(rows).refused


def test_walks_see_the_graph_as_of_any_time(mem):
    mem.facts.set("Aiko", "works_at", "Acme", valid_from=2020)
    before = mem.facts.set("Ben", "works_at", "Acme", valid_from=2020).recorded_at
    mem.facts.set("Aiko", "works_at", "Bolt", valid_from=2023)
    mem.facts.set("Aiko", "age", 40)
    assert names(mem.graph.neighbours("Aiko", depth=2)) == {"Aiko": 0, "Bolt": 1}
    for then in ({"as_of": 2021}, {"known_at": before}):
        assert names(mem.graph.neighbours("Aiko", depth=2, **then)) == {"Aiko": 0, "Acme": 1, "Ben": 2}
        assert [path.entities for path in mem.graph.paths("Aiko", "Ben", **then).paths] == [["Aiko", "Acme", "Ben"]]
    assert (
        mem.graph.paths("Aiko", "Ben").paths == mem.graph.paths("Aiko", "Ben", as_of=2021, direction="out").paths == []
    )
    assert names(mem.graph.neighbours("Acme", since="..", direction="in")) == {"Acme": 0, "Aiko": 1, "Ben": 1}


@pytest.mark.parametrize("seed", range(6))
def test_walks_agree_with_networkx(quick, seed):
    rng = random.Random(seed)
    pairs = {(f"N{rng.randrange(14)}", f"N{rng.randrange(14)}") for _ in range(20)}
    edges(quick, *((first, "to", second) for first, second in sorted(pairs)))
    for direction, graph in (("out", networkx.MultiDiGraph(list(pairs))), ("both", networkx.MultiGraph(list(pairs)))):
        for _ in range(8):
            (source, target), steps = rng.sample(sorted(graph), 2), rng.randint(1, 5)
            around = quick.graph.neighbours(source, depth=steps, direction=direction)
            assert names(around) == networkx.single_source_shortest_path_length(graph, source, steps)
            exact = quick.graph.neighbours(source, depth=steps, direction=direction, limit=len(around.facts) + 1)
            assert (names(exact), exact.truncated) == (names(around), False)
            found = quick.graph.paths(source, target, max_steps=steps, direction=direction, limit=1_000).paths
            assert sorted(path.entities for path in found) == sorted(
                networkx.all_simple_paths(graph, source, target, steps)
            )
            assert [len(path.facts) for path in found] == sorted(len(path.facts) for path in found)


def test_a_hub_gives_a_bounded_answer_that_says_so(mem):
    edges(
        mem, *((f"Customer {n}", "shops_at", "Hub") for n in range(300)), ("Ann", "owns", "Hub"), ("Hub", "in", "Osaka")
    )
    around = mem.graph.neighbours("Hub", limit=20)
    assert (len(around.facts), around.truncated) == (20, True)
    assert {"Ann", "Osaka"} <= names(around).keys()
    whole = mem.graph.neighbours("Hub", limit=303)
    assert (len(whole.facts), whole.truncated) == (302, False)
    assert [path.entities for path in mem.graph.paths("Customer 3", "Osaka").paths] == [["Customer 3", "Hub", "Osaka"]]


def test_a_path_through_a_hub_is_found_from_its_other_end(quick):
    edges(quick, ("Ann", "knows", "Bob"), ("Ann", "knows", "Cy"), ("Bob", "shops_at", "Hub"))
    edges(quick, *((f"Customer {n}", "shops_at", "Hub") for n in range(1_200)))
    [path] = quick.graph.paths("Customer 0", "Ann", max_steps=3).paths
    assert path.entities == ["Customer 0", "Hub", "Bob", "Ann"]


def test_a_walk_stops_looking_among_facts_that_have_ended(quick):
    quick.facts.add("Old hand", "worked_at", "Hub", valid_from=1990)
    edges(quick, *((f"Temp {n}", "worked_at", "Hub") for n in range(1_200)), valid_from=2000, valid_until=2001)
    around = quick.graph.neighbours("Hub", limit=10)
    assert (around.facts, around.truncated) == ([], True)
    assert [fact.subject for fact in quick.facts.get(object="Hub")] == ["Old hand"]


def test_patterns_join_on_shared_variables(mem):
    edges(mem, ("Aiko", "bought", "Tea"), ("Ben", "bought", "Tea"), ("Ben", "bought", "Rice"), ("Cy", "bought", "Rice"))
    mem.facts.add("Dee", "bought", "Tea", valid_from=2020, valid_until=2021)
    for name in ("Ben", "Cy"):
        mem.entities.remember(name, {"plan": "gold"})

    def match(*pattern, **options):
        return [tuple(one.values.values()) for one in mem.graph.match(list(pattern), **options).matches]

    alike = [("Aiko", "bought", "?item"), ("?customer", "bought", "?item")]
    assert match(*alike) == [("Tea", "Ben")]
    assert sorted(match(*alike, as_of=2020)) == [("Tea", "Ben"), ("Tea", "Dee")]
    assert match(*alike, ("?customer", "bought", "?also")) == [("Tea", "Ben", "Rice")]
    assert match(("?who", "plan", "gold"), ("?who", "bought", "Tea")) == [("Ben",)]
    assert match(("Ben", "plan", "?plan"), ("?other", "plan", "?plan")) == [("gold", "Cy")]
    assert match(("Aiko", "?how", "Tea")) == [("bought",)]
    assert mem.graph.match([["?a", "bought", "?b"]], limit=3).truncated
    with pytest.raises(InvalidInput, match="a subject, a predicate and an object"):
        mem.graph.match([["Aiko", "bought"]])


def test_the_graph_exports_with_typed_nodes_and_edges(mem, tmp_path):
    note = mem.add("Aiko moved to <b>Osaka</b> & \x1b[2J", id="m")
    mem.add("A digest", id="d", sources=[note.id])
    fact = mem.facts.set("Aiko", "lives_in", "Osaka", valid_from="2024-03", sources=[note.id])
    query = mem.search("Aiko moved").query_id
    aiko, osaka = f"entity:{fact.subject_id}", f"entity:{fact.object_id}"

    graph = mem.graph.to_networkx()
    assert set(graph.edges(data="relation")) == {
        (aiko, osaka, "lives_in"),
        ("memory:m", aiko, "mentions"),
        ("memory:m", osaka, "mentions"),
        ("memory:m", aiko, "supports"),
        ("memory:d", "memory:m", "derived_from"),
    }
    assert mem.graph.to_networkx(as_of=2020, memories=False).number_of_edges() == 0

    mem.graph.to_graphml(path := tmp_path / "graph.graphml", queries=True)
    read = networkx.read_graphml(path)
    assert read.nodes["memory:m"]["label"] == "Aiko moved to <b>Osaka</b> & \\x1b[2J"
    assert (read.nodes[f"query:{query}"]["node_type"], read.has_edge(f"query:{query}", "memory:m")) == ("query", True)
    assert path.stat().st_mode & 0o077 == 0
    with pytest.raises(Conflict, match="exists"):
        mem.graph.to_graphml(path)
