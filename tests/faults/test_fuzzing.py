"""Whatever our parsers are given, they return a sound result or one of our own errors."""

import json
import os
import random
from contextlib import suppress
from datetime import UTC

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.embedders import hashing
from support.traces import furnish

import yoriai
from yoriai import InvalidInput, StorageError, YoriaiError
from yoriai.importers import dates
from yoriai.index import passages, tokens
from yoriai.model import filters

ROUNDS = int(os.environ.get("YORIAI_TEST_FUZZ", "1"))
ODD_VALUES = [None, True, 0, -1, 1.5, 2**53, 2**53 + 1, 2**63 - 1, 1e308, "", " ", "a", "a.b", "\0", "\ud800", "é"]
ODD_VALUES += ["2024-01-31", "2024-02-01T00:30+09:00", "0001-01-01", "9999-12-31T23:59-23:59", "2024-13-45", [], {}]
DATE_PARTS = ["0", "1", "02", "13", "31", "99", "2024", "0001", "9999", "-", "-", "/", ".", ":", " ", "T", "Z", "+"]
DATE_PARTS += ["W", "Feb", "pm", "GMT", "年", "月", "日", "時", "分", "２", "²", "٣", "1e9", "nan", ",", "2024-03-01"]


def any_value(dice, keys, depth=3):
    shape = dice.random() if depth else 1
    if shape < 0.45:
        return {dice.choice(keys): any_value(dice, keys, depth - 1) for _ in range(dice.choice([1, 1, 2]))}
    if shape < 0.6:
        return [any_value(dice, keys, depth - 1) for _ in range(dice.randrange(3))]
    return dice.choice(ODD_VALUES)


def test_any_filter_is_refused_or_means_the_same_to_the_index_as_to_a_plain_scan(open_at):
    dice, mem, fields = random.Random(0), open_at(":memory:"), ["a", "a", "b", "a.b", "time", "title", "confidence"]
    for number in range(150):
        with suppress(InvalidInput):
            metadata = {key: any_value(dice, fields, dice.choice([0, 0, 2])) for key in dice.sample(fields, 2)}
            mem.add("note", metadata, id=str(number), time=dice.choice([None, "2024-01-31"]))
    entries, selective = list(mem.entries()), 0
    keys = [*fields, "$and", "$or", "$not", "$eq", "$ne", "$gt", "$gte", "$lt", "$in", "$nin", "$contains", "$exists"]
    for _ in range(3_000 * ROUNDS):
        source = {dice.choice(keys[:10]): any_value(dice, keys, dice.choice([1, 1, 3]))}
        with suppress(InvalidInput):
            count = mem.count(source)
            assert count == sum(map(filters.parse(source, UTC).matches, entries)), source
            selective += 0 < count < len(entries)
    assert selective > 200


def test_large_whole_numbers_are_ordered_exactly(mem):
    nanoseconds = 1_700_000_000_000_000_000
    mem.add_many({"content": "tick", "id": str(step), "metadata": {"at": nanoseconds + step}} for step in range(3))
    later = {"at": {"$gt": nanoseconds + 1}}
    assert [hit.id for hit in mem.search("tick", filters=later)] == mem.erase(filters=later).ids == ["2"]


def test_any_date_is_refused_or_can_be_read_back(open_at):
    dice, mem, accepted = random.Random(0), open_at(":memory:"), 0
    mem.configure(timezone="Pacific/Kiritimati")
    for _ in range(1_500 * ROUNDS):
        text = "".join(dice.choices(DATE_PARTS, k=dice.randint(1, 7)))
        with suppress(InvalidInput):
            iso = dates.to_iso(text, dice.choice([None, *dates.ORDERS]))
            assert dates.to_iso(iso, None) == iso, text
            text = iso
        with suppress(InvalidInput):
            assert mem.add("note", time=text).time.utcoffset() is not None
            accepted += 1
        with suppress(InvalidInput):
            assert mem.facts.add("Aiko", "visited", accepted, valid_from=text).start or text == ".."
    assert accepted > 20


AWKWARD = st.sampled_from([*"-_'./@:+#  \n。éİßﬁ東しｶﾞ서ก\u0301\u093f\u200b\u00ad\ufdfa🎉1a"])


@settings(max_examples=150 * ROUNDS)
@given(st.text(AWKWARD | st.characters(exclude_categories=["Cs"]), max_size=40), st.integers(1, 60))
def test_any_text_gives_sound_terms_and_passages(text, repeats):
    terms = tokens.terms(text)
    assert all(0 < len(term) <= 128 and term.split() == [term] for term in terms)
    assert tokens.terms(f"{text} {text}") == terms * 2
    assert [term for _, term in tokens.words_and_terms(text)] == terms
    parts = passages.split(text * repeats)
    assert "".join("".join(parts).split()) == "".join((text * repeats).split())
    assert all(len(part.encode()) <= 640 for part in parts)


def damaged(data, dice):
    at = dice.randrange(len(data))
    noise = dice.choice([b"", b"\0" * 40, b"\n", b'"', b"}", b"\xff", b"9", data[dice.randrange(len(data)) :][:80]])
    return data[:at] + noise + data[at + dice.choice([0, 1, 1, 50, 5_000, len(data)]) :]


def test_a_damaged_journal_is_refused_untouched_or_opens(tmp_path):
    path, dice, refused = tmp_path / "team.jsonl", random.Random(0), 0
    with yoriai.open(path, embedder=hashing(dimensions=4)) as mem:
        furnish(mem)
    whole = path.read_bytes()
    for _ in range(100 * ROUNDS):
        path.write_bytes(data := damaged(whole, dice))
        try:
            mem = yoriai.open(path, embedder=None)
        except StorageError:
            refused += 1
            assert path.read_bytes() == data
        else:
            with mem, suppress(YoriaiError):
                assert not mem.doctor().healthy or len(list(mem.entries())) == mem.count()
    assert 20 < refused < 100 * ROUNDS


TURN = {"author": {"role": "user"}, "content": {"parts": ["hi"]}, "create_time": 1.7e9, "metadata": {"model_slug": "m"}}
SAMPLES = {
    "rows": [{"content": "a", "id": "1", "time": "2024-03-01", "metadata": {"k": 1}, "ttl": "1d", "sources": []}],
    "mem0": {
        "results": [{"memory": "a", "id": "1", "user_id": "u", "created_at": 1.7e9, "expiration_date": "2999-01-01"}],
        "relations": [{"source": "a", "relationship": "knows", "target": "b"}],
    },
    "mcp": [
        {"type": "entity", "name": "Aiko", "entityType": "person", "observations": ["a"], "age": 3},
        {"type": "relation", "from": "Aiko", "to": "Ben", "relationType": "knows"},
    ],
    "chatgpt": [{"id": "c", "title": "t", "current_node": "a", "mapping": {"a": {"message": TURN, "parent": None}}}],
    "facts": [{"subject": "Aiko", "predicate": "p", "object": "o", "valid_from": "2024", "confidence": 1}],
}


def mutated(value, dice):
    """A copy with one part, at any depth, removed or replaced."""
    if not isinstance(value, dict | list) or not value or dice.random() < 0.05:
        return any_value(dice, ["content", "id", "text"], 1)
    changed, key = value.copy(), dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if dice.random() < 0.1:
        del changed[key]
    else:
        changed[key] = mutated(value[key], dice)
    return changed


@pytest.mark.parametrize("kind", [*SAMPLES, "export"])
def test_a_file_with_any_part_replaced_is_refused_or_leaves_a_sound_store(tmp_path, open_at, kind):
    dice, path, mem = random.Random(0), tmp_path / "file.jsonl", open_at(":memory:", embedder=hashing(dimensions=4))
    if kind == "export":
        furnish(mem)
    sample, refused = SAMPLES.get(kind) or list(mem.export_rows()), 0
    for number in range(60 * ROUNDS):
        value = mutated(sample, dice)
        path.write_text("\n".join(map(json.dumps, value if isinstance(value, list) else [value])))
        with yoriai.open(mem.storage, tenant=str(number), embedder=hashing(dimensions=4)) as target:
            try:
                target.facts.load(path) if kind == "facts" else target.import_(path)
            except YoriaiError:
                refused += 1
            assert target.doctor().healthy, value
            target.search("Aiko ships", effort="normal")
            list(target.export_rows()), target.graph.export(queries=True), target.queries.history()
    assert refused < 60 * ROUNDS


def test_no_setting_in_an_export_can_break_the_tenant_that_imports_it(open_at):
    dice, mem = random.Random(0), open_at(":memory:", embedder=hashing(dimensions=4), query_storage={"archive": True})
    mem.add("We ship on Friday.")
    mem.configure(timezone="Asia/Tokyo", synonyms=[["ship", "release"]])
    mem.retention.set([{"ttl": "1y", "filters": {"prio": 1}}, {"age": "2y", "importance_below": 0.1}])
    mem.consolidations.automate(every="1d", after_writes=1_000)
    mem.admission.set(allowed={"prio": [1, 2]})
    (header, *rows), refused = mem.export_rows(), 0
    for number in range(150 * ROUNDS):
        part = dice.choice(["model", "settings", "settings", "settings"])
        changed = header | {part: mutated(header[part], dice)} if number else header
        with yoriai.open(mem.storage, tenant=str(number), embedder=hashing(dimensions=4)) as target:
            try:
                target.merge_rows([changed, *rows])
            except InvalidInput:
                assert number and target.count() == 0
                refused += 1
            assert target.add("We release on Monday.").id in [hit.id for hit in target.search("release")], changed
            assert target.queries.history() and target.doctor().healthy
    assert refused > 50
