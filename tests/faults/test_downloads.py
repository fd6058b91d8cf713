"""A model download that stops half-way, against a stand-in for the hub."""

import json
import time
import warnings

import pytest
from support import hub as stand_in
from support.programs import output_of
from support.workers import run_apart, start_apart

import yoriai


@pytest.fixture(scope="module")
def files():
    return stand_in.tiny_model()


def add(path, text):
    """What the caller is told, and then which memories have vectors."""
    with yoriai.open(path, embedder="team/tiny") as mem, warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always", yoriai.EmbeddingWarning)
        mem.add(text, id=text)
        assert mem.search(text)[0].id == text
        embedded = {entry.id: bool(mem.get(entry.id).embedding) for entry in mem.entries()}
    return " ".join(str(one.message) for one in told), embedded


@pytest.mark.parametrize(("file", "ending"), [("model.safetensors", "cut"), ("1_Pooling/config.json", "killed")])
def test_a_partial_download_is_never_used_and_the_next_run_finishes_it(tmp_path, files, file, ending):
    path = tmp_path / "team.db"
    with stand_in.running(files) as hub:
        places = {"HF_ENDPOINT": hub.url, "HF_HOME": tmp_path / "hub", "HF_HUB_CACHE": tmp_path / "hub"}
        places |= {"YORIAI_CACHE": tmp_path / "cache", "NO_PROXY": "127.0.0.1", "HF_HUB_OFFLINE": "0"}
        hub.stalls_on = file
        process = start_apart(add, path, "first", **places)
        assert hub.stalled.wait(60)
        time.sleep(0.3)  # for the other files to arrive
        hub.is_down = True
        if ending == "killed":
            process.kill()
            process.communicate()
            process = start_apart(add, path, "first", **places)
        hub.released.set()
        told, embedded = json.loads(output_of(process))
        assert "Cannot load the model 'team/tiny'" in told and embedded == {"first": False}

        hub.stalls_on, hub.is_down = None, False
        assert run_apart(add, path, "second", **places) == ["", {"first": True, "second": True}]
    (settings,) = (tmp_path / "cache").glob("*/settings.json")
    assert json.loads(settings.read_bytes())["pool_first_token"]
