import pytest

from yoriai import Hit, InvalidInput
from yoriai.retrievers import (
    ConditionalRetriever,
    HybridRetriever,
    KeywordRetriever,
    RecentRetriever,
    SemanticRetriever,
    SequentialRetriever,
)
from yoriai.storage import InMemoryStorage


@pytest.fixture
def ids_from(open_at):
    storage = InMemoryStorage()
    writer = open_at(storage, embedder="auto", agent="writer")
    writer.add("The physician prescribed antibiotics.", {"type": "note", "team": "a"}, id="doctor", time="2024-01-01")
    writer.add("Medicine Hat is a city.", {"type": "fact", "team": "a"}, id="city", time="2024-01-02")
    writer.add("Water boils at 100 degrees.", {"type": "fact", "team": "b"}, id="water", time="2024-01-03")
    writer.add("A secret about medicine.", {"type": "fact"}, id="secret", private=True)

    def search(retriever, **arguments):
        mem = open_at(storage, embedder="auto", agent="reader", retriever=retriever)
        return [hit.id for hit in mem.search("medicine from a doctor", **arguments)]

    return search


def test_each_retriever_chooses_in_its_own_way(ids_from):
    assert ids_from(RecentRetriever(top_k=2)) == ["water", "city"]
    assert ids_from(KeywordRetriever()) == ["city"]
    assert ids_from(SemanticRetriever(top_k=1)) == ["doctor"]
    assert set(ids_from(HybridRetriever(top_k=2))) == {"doctor", "city"}
    assert ids_from(ConditionalRetriever(None, {"type": "fact"})) == ["city", "water"]


def test_a_sequence_keeps_its_order_with_no_repeats(ids_from):
    retriever = SequentialRetriever([RecentRetriever(top_k=1), KeywordRetriever(), RecentRetriever(top_k=3)])
    assert ids_from(retriever) == ["water", "city", "doctor"]
    assert ids_from(retriever, limit=2) == ["water", "city"]


def test_the_callers_filters_bind_every_retriever(ids_from):
    class Careless:
        def retrieve(self, search):
            return [Hit("made up", id=id) for id in ("secret", "absent", "water", "city", "water")]

    built_in = [RecentRetriever(top_k=1), SemanticRetriever(top_k=1), HybridRetriever(top_k=1)]
    for retriever in [
        *built_in,
        ConditionalRetriever(None, {"type": "fact"}),
        SequentialRetriever(built_in),
        Careless(),
    ]:
        assert ids_from(retriever, filters={"team": "b"}) == ["water"]
    assert ids_from(Careless()) == ["water", "city"]


def test_a_wrong_retriever_is_refused(ids_from):
    with pytest.raises(InvalidInput, match="retrieve"):
        ids_from("semantic")
    with pytest.raises(InvalidInput, match="another storage"):
        ids_from(RecentRetriever(InMemoryStorage()))
