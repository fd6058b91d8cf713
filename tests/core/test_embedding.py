import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from huggingface_hub import snapshot_download
from support.embedders import Unreliable, hashing
from support.programs import run_python

from yoriai import EmbeddingWarning, InvalidInput, ModelError, ModelMismatch
from yoriai.embedders import OpenAIEmbedder, SentenceTransformerEmbedder

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def test_a_failure_on_one_item_loses_nothing(open_store):
    model = Unreliable(lambda text: text == "item 3")
    mem = open_store(embedder=model)
    with pytest.warns(EmbeddingWarning, match="the model is down"):
        report = mem.add_many({"content": f"item {number}", "id": str(number)} for number in range(1, 6))
    assert (report.added, report.unembedded) == (5, 1)
    assert [entry.id for entry in mem.entries() if mem.get(entry.id).embedding is None] == ["3"]
    model.fails_on = lambda text: False
    assert mem.search("item 3")[0].why.similarity == pytest.approx(1, abs=0.01)


def test_a_model_that_is_down_from_the_start_catches_up(open_store):
    model = Unreliable(lambda text: True)
    mem = open_store(embedder=model)
    with pytest.warns(EmbeddingWarning):
        note = mem.add("written in the dark")
    model.fails_on = lambda text: False
    assert mem.search("writen darkk")[0].id == note.id
    model.fails_on = lambda text: True
    found = mem.search("dark")
    assert found[0].id == note.id
    assert "keyword only" in found.notices[0]


def test_a_model_that_cannot_be_downloaded_loses_nothing(tmp_path, open_at):
    offline = """
        import sys, warnings, yoriai
        with yoriai.open(sys.argv[1]) as mem, warnings.catch_warnings(record=True) as told:
            mem.add("The physician prescribed antibiotics.")
            print(told[0].message, mem.search("physician").notices)
    """
    empty = {"YORIAI_CACHE": str(tmp_path / "cache"), "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    output = run_python(offline, tmp_path / "team.db", **empty)
    assert "Stored 1 without a vector" in output
    assert "keyword only" in output
    assert open_at(tmp_path / "team.db", embedder="auto").search("doctor's medicine")[0].why.similarity > 0.3


def test_a_cached_model_needs_no_network(open_at):
    open_at(":memory:", embedder="auto").add("fills the cache")
    run_python(
        """
        import sys
        sys.addaudithook(lambda event, _: sys.exit(event) if event.startswith("socket.") else None)
        import yoriai
        mem = yoriai.open(":memory:")
        mem.add("The physician prescribed antibiotics.")
        assert mem.search("doctor")[0].why.similarity > 0.2
        """
    )


def test_another_model_of_the_same_size_is_refused(open_store):
    open_store(embedder=hashing("one")).add("hello")
    for other in (hashing("two"), "auto", "all-MiniLM-L6-v2"):
        with pytest.raises(ModelMismatch, match="yoriai reembed"):
            open_store(embedder=other)
    assert open_store(embedder=hashing("one")).search("hello")[0].why.similarity > 0.99
    assert open_store(embedder=None).search("hello")[0].why.similarity is None


@pytest.mark.parametrize("vector", [[1, float("nan"), 0], [1, 2], [0, 0, 0], [[1, 2, 3]], "abc", [1e39, 0, 0]])
def test_a_bad_vector_is_refused_and_search_still_works(mem, vector):
    note = mem.add("east", embedding=[1, 0, 0])
    mem.add("north", embedding=[0, 1, 0])
    with pytest.raises(InvalidInput):
        mem.add("bad", embedding=vector)
    with pytest.raises(InvalidInput):
        mem.revise(note.id, embedding=vector)
    with pytest.raises(InvalidInput):
        mem.search("which way?", vector=vector)
    assert [hit.content for hit in mem.search("which way?", vector=[0.9, 0.1, 0])] == ["east", "north"]


def test_reembedding_resumes_and_search_works_meanwhile(open_store):
    mem = open_store(embedder=hashing("old"))
    mem.add_many({"content": f"note number {number}"} for number in range(600))
    new = Unreliable(lambda text: text.startswith("note") and len(new.embedded) > 256, "new")
    with pytest.raises(ModelError):
        mem.reembed(new)
    late = mem.add("added halfway")
    assert mem.search("note number 77")[0].why.similarity > 0.99
    new.fails_on = lambda text: False
    assert mem.reembed(new).embedded == 601 - 256
    assert np.allclose(mem.get(late.id).embedding, hashing("new")(["added halfway"])[0])
    assert mem.search("note number 77")[0].why.similarity > 0.99
    assert mem.reembed(new).outcome == "unchanged"
    with pytest.raises(ModelMismatch):
        open_store(embedder=hashing("old"))


def test_a_first_hello_does_not_lock_a_japanese_team_out(open_store):
    mem, colleague = open_store(embedder="auto"), open_store(embedder="auto")
    mem.add("hello")
    assert colleague.search("hi")[0].content == "hello"
    assert mem.settings()["model"] == ENGLISH
    for content in ("医者に抗生物質を処方された。", "新幹線で大阪へ向かう。", "夕食はカレーにする。"):
        mem.add(content)
    assert mem.settings()["model"] == MULTILINGUAL
    assert colleague.search("病院の薬")[0].content == "医者に抗生物質を処方された。"


def test_a_few_foreign_notes_do_not_move_an_english_team(open_at):
    mem = open_at(":memory:", embedder="auto")
    mem.add_many({"content": f"José met René at the café on day {number}."} for number in range(30))
    mem.add("ありがとう")
    assert mem.settings()["model"] == ENGLISH
    mem.add_many({"content": f"Ich habe das Paket {number} nicht mit der Post bekommen."} for number in range(5))
    assert mem.settings()["model"] == MULTILINGUAL


def test_int8_agrees_with_float32_and_a_folder_with_the_hub():
    texts = ["We ship on Friday.", "The physician prescribed antibiotics. " * 100]
    exact = SentenceTransformerEmbedder(ENGLISH, int8=False).embed(texts)
    folder = snapshot_download(ENGLISH, allow_patterns=["config.json"])
    for embedder in (SentenceTransformerEmbedder("all-MiniLM-L6-v2"), SentenceTransformerEmbedder(folder)):
        assert (embedder.embed(texts) * exact).sum(axis=1).min() > 0.97


def test_an_openai_compatible_endpoint(open_at):
    """Against a stand-in server, through the real SDK."""

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            data = [{"index": index, "embedding": vector.tolist()} for index, vector in enumerate(hashing()(texts))]
            self.send_response(200 if self.headers["Authorization"] == "Bearer right" else 401)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"data": data[::-1], "error": self.headers["Authorization"]}).encode())

    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        mem = open_at(":memory:", embedder=OpenAIEmbedder("small", base_url=url, api_key="right"))
        mem.add_many([{"content": "kingfisher"}, {"content": "woodpecker"}])
        assert mem.search("kingfishr")[0].content == "kingfisher"
        with pytest.raises(ModelError, match="401") as raised:
            OpenAIEmbedder("small", base_url=url, api_key="wrong-key").vectors(["a"])
        assert "wrong-key" not in str(raised.value)
        server.shutdown()
