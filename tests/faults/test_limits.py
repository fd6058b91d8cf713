"""Input past a limit is refused at once, and awkward input within one is handled, under caps on memory and CPU."""

import random
import resource
import signal
import sys
from contextlib import contextmanager
from functools import reduce
from pathlib import Path

import psutil
import pytest
from support.workers import run_apart

import yoriai
from yoriai import InvalidInput
from yoriai.model import limits

TEXT, QUERY = limits.TEXT_CHARS, limits.QUERY_CHARS


@contextmanager
def capped(name, seconds, megabytes):
    """The timer ends the process even inside a C call, and counts CPU time, which a busy machine does not stretch."""
    usual = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (megabytes << 20), usual[1]))
    print(name, file=sys.stderr, flush=True)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    yield
    signal.setitimer(signal.ITIMER_PROF, 0)
    resource.setrlimit(resource.RLIMIT_AS, usual)


def nested(depth, width=1):
    return reduce(lambda inner, _: [inner] * width, range(depth), 0)


def limited_calls(mem):
    """For each limit: its size, and a call with input of any size."""
    ids = [f"id{number}" for number in range(limits.SOURCES)]
    mem.add_many({"id": id, "content": id} for id in ids)
    mem.facts.add("Aiko", "knows", "Ben")
    return {
        "text": (TEXT, lambda size: mem.add("x" * size)),
        "question": (QUERY, lambda size: mem.search("x" * size)),
        "title": (limits.TITLE_CHARS, lambda size: mem.add("x", title="x" * size)),
        "id": (limits.NAME_CHARS, lambda size: mem.add("x", id="x" * size)),
        "tenant": (limits.NAME_CHARS, lambda size: yoriai.open(mem.storage, tenant="x" * size)),
        "marks": (limits.COMBINING_MARKS, lambda size: mem.add("x" * 100 + "\u0301" * size)),
        "metadata": (limits.METADATA_BYTES, lambda size: mem.add("x", {"k": "x" * (size - len('{"k":""}'))})),
        "nesting": (limits.NESTING, lambda size: mem.add("x", {"k": nested(size - 1)})),
        "conditions": (limits.FILTER_CONDITIONS, lambda size: mem.count({"$or": [{"n": 1}] * size})),
        "values": (limits.FILTER_VALUES, lambda size: mem.count({"n": {"$in": [1] * size}})),
        "sources": (limits.SOURCES, lambda size: mem.add("x", sources=(ids * 100)[:size])),
        "batch of ids": (limits.FILTER_VALUES, lambda size: mem.archive(ids[:1] * size)),
        "limit": (limits.RESULTS, lambda size: mem.search("x", limit=size)),
        "dimensions": (limits.DIMENSIONS, lambda size: mem.add("y", embedding=[1.0] * size)),
        "ttl": (limits.SECONDS, lambda size: mem.add("x", ttl=size)),
        "depth": (8, lambda size: mem.graph.neighbours("Aiko", depth=size)),
        "steps": (8, lambda size: mem.graph.paths("Aiko", "Ben", max_steps=size)),
        "facts in a walk": (10_000, lambda size: mem.graph.neighbours("Aiko", limit=size)),
        "triples": (8, lambda size: mem.graph.match([["Aiko", "knows", "?who"]] * size)),
    }


def cross_every_limit():
    mem = yoriai.open(":memory:", embedder=None)
    sizes = {}
    for name, (limit, call) in limited_calls(mem).items():
        call(limit)
        before, sizes[name] = mem.count(), limit
        for size in (limit + 1, 50 * limit):
            with capped(name, 2, 200), pytest.raises(InvalidInput, match=f"{limit:,}|200 years|262,144"):
                call(size)
        assert mem.count() == before
    loop = []
    loop.append(loop)
    for value in (nested(30, width=2), nested(3, width=10_000), ["x" * 100_000] * 100_000, loop, 10**5_000):
        for call in (
            lambda value: mem.add("x", {"k": value}),
            lambda value: mem.add("x", time=value),
            lambda value: mem.add("x", confidence=value),
            lambda value: mem.add("x", embedding=value),
            lambda value: mem.search("x", filters={"k": value}),
            lambda value: mem.search("x", limit=value),
            lambda value: mem.facts.add("Aiko", "has", value),
        ):
            with capped(f"line {call.__code__.co_firstlineno}", 2, 200), pytest.raises(InvalidInput):
                call(value)
    return sizes


def test_each_limit_is_accepted_and_anything_past_it_is_refused_at_once():
    documented = (Path(__file__).parents[2] / "docs" / "guarantees.md").read_text()
    for name, size in run_apart(cross_every_limit).items():
        assert ("200 years" if name == "ttl" else f"| {size:,} ") in documented, name


def awkward(kind, size):
    if kind == "names":
        dice = random.Random(0)
        return " ".join("".join(dice.choices("abcdefgh", k=9)).title() for _ in range(size // 10))
    return f"x {kind * size}"[: size - 2] + " y"


def use_awkward_text(kinds):
    for kind in kinds:
        with yoriai.open(":memory:", embedder=None) as mem, capped(repr(kind), 10, 1_000):
            mem.facts.set("Aiko", "lives_in", "Osaka")
            text, question = awkward(kind, 60_000), awkward(kind, QUERY)
            mem.add(text, id="long", title=text[:4_000])
            mem.add(text[:3_000])
            assert mem.search(question, recent=[question]) and mem.context(text[:20]).text
            mem.ask(question)
            mem.conflicts()
            mem.consolidate()
            mem.erase("long")


def test_texts_that_make_patterns_backtrack_take_linear_time():
    """Quadratic work on any of these runs past the cap."""
    run_apart(use_awkward_text, ["names", " ", "\n", "-", "1", "a.", "A ", "一", "ア", "last Tuesday "])


def import_awkward_files(folder):
    run = 300_000
    turn = '{"mapping": {"a": {"message": {"author": {"role": "user"}, "content": {"parts": ["%s"]}}}}}'
    files = {
        "digits.csv": "content,time\nx," + "1" * run,
        "spaces.csv": "content,other\nx,1" + " " * run + "x",
        "citations.json": turn % ("【1†" * (run // 3)),
        "brackets.json": "[" * run,
        "wrappers.json": '{"results": [' * run,
        "quotes.md": ">" * run,
        "front.md": "---\nk: " + "[" * run + "\n---\nx",
        "aliases.md": "---\na: &a [1, 1]\nb: [*a, *a]\n---\nx",
    }
    outcomes = {}
    for name, text in files.items():
        (path := Path(folder, name)).write_text(text, "utf-8")
        with yoriai.open(":memory:", embedder=None) as mem, capped(name, 10, 500):
            report = mem.import_(path, skip_bad=True)
            outcomes[name] = report.added + len(report.problems)
    return outcomes


def test_awkward_files_are_imported_or_refused_quickly(tmp_path):
    assert set(run_apart(import_awkward_files, tmp_path).values()) == {1}
