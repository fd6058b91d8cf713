"""What every vector service must do. The core contract in tests/core runs on them too."""

import numpy as np
import pytest
from support.embedders import Unreliable, hashing
from support.probes import VECTORS, adapter_of, held, ledger_of, nearest, notes, partition_of, seqs
from support.waiting import eventually

import yoriai
from yoriai.ledger import partitions
from yoriai.storage import InMemoryStorage


def test_the_service_answers_as_the_process_itself_would(indexed, open_at, monkeypatch):
    mem, plain = open_at(indexed.open()), open_at(InMemoryStorage())
    for handle in (mem, plain):
        handle.add_many(notes(range(600)))
    partition = partition_of(mem)
    auditor, position = mem.storage.vector_service._auditor, partitions.positions(ledger_of(mem))[partition]
    eventually(lambda: nearest(mem, 0) and auditor.searchable(partition, position) == position.sent)

    # One match in 600, and ten that are far from the question.
    far = np.argsort(VECTORS @ VECTORS[7])[:10].tolist()
    for filters in ({"n": 599}, {"n": {"$in": far}}, {"n": -1}):
        assert nearest(mem, 7, filters=filters) == nearest(plain, 7, filters=filters)
    assert nearest(mem, 7, filters={"n": 599}) == ["n599"]

    expected = [nearest(plain, n, filters=filters) for n in range(8) for filters in (None, {"odd": 1})]
    monkeypatch.setattr("yoriai.index.vectors.VectorIndex.nearest", None)  # only the service can answer now
    assert [nearest(mem, n, filters=filters) for n in range(8) for filters in (None, {"odd": 1})] == expected


def test_a_write_is_found_at_once_and_reaches_the_service_unasked(indexed, open_at):
    mem = open_at(indexed.open())
    for number in range(5):
        mem.add_many(notes([number]))
        assert nearest(mem, number)[0] == f"n{number}"
    (partition,) = eventually(lambda: [p for p, at in partitions.positions(ledger_of(mem)).items() if at.sent >= 5])
    eventually(lambda: held(mem, partition) == sorted(seqs(mem).values()))


def test_revision_and_erasure_take_every_passage_out_of_the_service(indexed, open_at):
    mem = open_at(indexed.open(), embedder=hashing())
    for id in ("kept", "revised", "erased"):
        mem.add(f"A sentence about the {id} note goes here. " * 80, id=id)
    partition = partition_of(mem)
    eventually(lambda: set(held(mem, partition)) == set(seqs(mem).values()))
    passages = held(mem, partition).count(seqs(mem)["kept"])
    assert passages > 1

    mem.revise("revised", "Short now.")
    assert not [line for line in mem.erase("erased").unreached if "vector" in line]
    eventually(lambda: held(mem, partition) == [seqs(mem)["kept"]] * passages + [seqs(mem)["revised"]])


def test_tenants_are_apart_and_erasing_one_empties_its_part(indexed, open_at):
    storage = indexed.open()
    leaver, stayer = open_at(storage, tenant="john_doe"), open_at(storage, tenant="john-doe")
    leaver.add_many(notes(range(10)))
    stayer.add_many(notes(range(10, 13)))
    gone, kept = partition_of(leaver), partition_of(stayer)
    eventually(lambda: (len(held(leaver, gone)), len(held(stayer, kept))) == (10, 3))
    assert set(nearest(stayer, 0)) == {"n10", "n11", "n12"}

    leaver.erase_tenant(confirm="john_doe")
    eventually(lambda: held(stayer, gone) == [])
    assert (len(held(stayer, kept)), partitions.positions(ledger_of(leaver))) == (3, {})


def test_a_new_model_of_another_size_replaces_the_old_vectors(indexed, open_at):
    mem = open_at(indexed.open(), embedder=hashing())
    mem.add_many({"content": text, "id": text} for text in ("grey heron", "brown otter"))
    old = partition_of(mem)
    eventually(lambda: len(held(mem, old)) == 2)
    mem.reembed(hashing("other", 96))
    assert mem.search("herons")[0].id == "grey heron"
    (new,) = eventually(lambda: set(partitions.positions(ledger_of(mem))) - {old})
    eventually(lambda: (len(held(mem, old)), len(held(mem, new))) == (0, 2))


def test_vectors_that_come_late_are_sent(indexed, open_at):
    model = Unreliable(lambda text: "otter" in text)
    mem = open_at(indexed.open(), embedder=model)
    mem.add("grey heron")
    with pytest.warns(yoriai.EmbeddingWarning):
        late = mem.add("brown otter")
    partition = partition_of(mem)
    model.fails_on = lambda text: False
    assert mem.search("zzz", vector=hashing()(["brown otter"])[0])[0].id == late.id
    eventually(lambda: len(held(mem, partition)) == 2)


def test_a_service_that_lost_its_data_is_filled_again(indexed, open_at):
    mem = open_at(indexed.open())
    mem.add_many(notes(range(20)))
    partition = partition_of(mem)
    eventually(lambda: len(held(mem, partition)) == 20)
    adapter_of(mem).clear(partition)
    mem.add_many(notes([20]))
    partition_of(mem)

    def has_recovered():
        assert nearest(mem, 3)[0] == "n3"
        return len(held(mem, partition)) == 21

    eventually(has_recovered)


def test_the_next_process_sends_what_the_last_did_not(indexed, open_at):
    storage = indexed.open()
    mem = open_at(storage)
    mem.add_many(notes(range(3)))
    partition = partition_of(mem)
    service, storage.vector_service = storage.vector_service, None
    service.close()
    mem.add_many(notes([3]))
    assert any(partition.service in line for line in mem.erase("n0").unreached)

    later = open_at(indexed.open(), tenant="another")
    later.add_many(notes([0]))
    partition_of(later)
    eventually(lambda: held(later, partition) == sorted(seqs(mem).values()))
    eventually(lambda: storage.erase_from_services(ledger_of(mem)) == [])
