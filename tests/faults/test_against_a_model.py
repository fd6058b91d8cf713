"""Random walks through the API by two tenants of three handles each, beside a naive model of what each may see."""

import copy
import os
import random
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field

import pytest
from support.embedders import hashing
from support.traces import traces

import yoriai
from yoriai import Conflict, NotFound
from yoriai.model import clock

AGENTS = [None, "planner", "writer"]
IDS = [f"m{number}" for number in range(10)]
TOPICS = ["heron", "otter", "東京"]
MINUTE = 60 * clock.SECOND
NEVER = float("inf")


@dataclass
class Note:
    name: str
    """The word that only its first version has. Unlike an id, it is never used again."""
    texts: list
    rank: int
    owner: str | None
    ends: float
    sources: list
    archived: bool = False


@dataclass
class Tenant:
    notes: dict = field(default_factory=dict)
    facts: list = field(default_factory=list)
    """Each is (year, value, the name of its source)."""
    session: dict = field(default_factory=dict)
    scratch: dict = field(default_factory=dict)


class Walk:
    """Each `do_` method makes one call, and the same change to the model."""

    def __init__(self, where, folder, seed):
        self.where, self.folder, self.dice = where, folder, random.Random(seed)
        self.tenants, self.backups, self.erased = {"a": Tenant(), "A": Tenant()}, {}, set()
        self.models = dict.fromkeys(self.tenants, "first")
        self.minutes, self.words, self.done = 0, 0, Counter()
        self.open_handles = ExitStack()
        self.do_reopen()

    def step(self):
        self.name, self.agent = self.dice.choice("aaA"), self.dice.choice(AGENTS)
        self.mem, self.tenant = self.handles[self.name, self.agent], self.tenants[self.name]
        actions = [name for name in dir(self) if name.startswith("do_")]
        action = self.dice.choice([*actions, *["do_add"] * 7, *["do_revise", "do_state_a_fact", "do_ask"] * 2])
        self.done[action] += getattr(self, action)() is not False
        for (name, agent), mem in self.handles.items():
            if name == self.name or agent is None:
                self.check(mem, self.tenants[name])

    def word(self):
        self.words += 1
        return f"zq{self.words:04}x"

    def seen(self, tenant=None, agent=...):
        agent = self.agent if agent is ... else agent
        notes = (tenant or self.tenant).notes
        return {id: note for id, note in notes.items() if note.owner in (None, agent)}

    def pick(self, call):
        """An id that the handle can see. For any other, the call must fail."""
        id = self.dice.choice([*IDS, *list(self.seen()) * 5])
        if id in self.seen():
            return id
        with pytest.raises(NotFound):
            call(id)
        return None

    def remove(self, tenant, names):
        names = set(names)
        for id, note in list(tenant.notes.items()):  # a source comes before what is derived from it
            if note.name in names or names.intersection(note.sources):
                names.add(tenant.notes.pop(id).name)
        tenant.facts = [fact for fact in tenant.facts if fact[2] not in names]
        return names

    def erase(self, ids, call):
        texts = [text for id in ids for text in self.tenant.notes[id].texts]
        call()
        self.erased |= self.remove(self.tenant, [self.tenant.notes[id].name for id in ids])
        if texts and not self.backups and hasattr(self.mem.storage, "database"):
            assert traces(self.mem, texts[-1].split()[-1]) == set()

    def check(self, mem, tenant):
        seen = self.seen(tenant, mem.agent)
        for archived in (False, True):
            own = {id: note for id, note in seen.items() if note.archived == archived}
            listed = [(one.id, one.content) for one in mem.entries(archive=archived) if not one.session]
            assert listed == [(id, note.texts[-1]) for id, note in own.items()]
            assert mem.count({"rank": {"$gt": 9}}, archive=archived) == sum(note.rank > 9 for note in own.values())
        names = {None, *(note.name for note in seen.values())}
        year = self.dice.randrange(2001, 2006)
        held = [fact for fact in tenant.facts if fact[0] <= year and fact[2] in names]
        latest = [value for _, value, _ in sorted(held, key=lambda fact: fact[0])[-1:]]
        assert self.values(mem, year) == latest
        assert mem.working.get().state == tenant.scratch.get(mem.agent, {})

    def values(self, mem, year):
        try:
            return [fact.object for fact in mem.facts.get("Aiko", "desk", as_of=f"{year}-06-01")]
        except NotFound:
            return []

    def do_add(self):
        id, name, rank = self.dice.choice(IDS), self.word(), self.dice.choice([2, 9, 10, 11])
        private = bool(self.agent) and self.dice.random() < 0.3
        ttl = self.dice.choice([NEVER, NEVER, NEVER, 25])
        sources = self.dice.sample(list(self.seen()), min(len(self.seen()), self.dice.choice([0, 0, 1, 2])))
        text = f"{self.dice.choice(TOPICS)} {name}"

        def add():
            lasts = None if ttl == NEVER else f"{ttl}m"
            self.mem.add(text, {"rank": rank}, id=id, private=private, ttl=lasts, sources=sources)

        if id in self.tenant.notes:
            with pytest.raises(Conflict):
                add()
            return False
        add()
        cited = [self.tenant.notes[source] for source in sources]
        owner = self.agent if private or any(note.owner for note in cited) else None
        ends = min([self.minutes + ttl, *(note.ends for note in cited)])
        self.tenant.notes[id] = Note(name, [text], rank, owner, ends, [note.name for note in cited])
        return True

    def do_revise(self):
        text = f"{self.dice.choice(TOPICS)} {self.word()}"
        if not (id := self.pick(lambda id: self.mem.revise(id, text))):
            return False
        note = self.tenant.notes[id]
        with pytest.raises(Conflict):
            self.mem.revise(id, text, expected_version=len(note.texts) + 1)
        self.mem.revise(id, text, expected_version=len(note.texts))
        note.texts.append(text)
        assert [version.content for version in self.mem.history(id)] == note.texts
        return True

    def do_move(self):
        if not (id := self.pick(lambda id: self.mem.archive([id]))):
            return False
        note, archived = self.tenant.notes[id], self.dice.random() < 0.5
        moved = (self.mem.archive if archived else self.mem.unarchive)([id])
        assert (moved.outcome == "unchanged") == (note.archived == archived)
        note.archived = archived
        return True

    def do_erase(self):
        self.mem.maintain()  # until it is swept, an expired memory can still be erased
        if not (id := self.pick(self.mem.erase)):
            return False
        self.mem.erase(id, dry_run=True)
        return self.erase([id], lambda: self.mem.erase(id))

    def do_erase_by_filter(self):
        ids = [id for id, note in self.seen().items() if note.rank == 2]
        self.erase(ids, lambda: self.mem.erase(filters={"rank": 2}))

    def do_ask(self):
        topic = self.dice.choice(TOPICS)
        hot = {id: note for id, note in self.seen().items() if not note.archived}
        found = self.mem.search(topic, limit=100)
        assert {hit.id for hit in found if hit.why.words} == {id for id, note in hot.items() if topic in note.texts[-1]}
        assert self.mem.queries.get(found.query_id).text == topic
        if found:
            self.mem.feedback(found.query_id, useful=[found[0].id])
        shown = repr((self.mem.ask(topic), self.mem.context(topic).text, self.mem.graph.export(queries=True)))
        allowed = {text for note in self.seen().values() for text in note.texts}
        hidden = [text for tenant in self.tenants.values() for note in tenant.notes.values() for text in note.texts]
        assert not [text for text in {*hidden, *self.erased} - allowed if text.split()[-1] in shown]

    def do_state_a_fact(self):
        source = self.dice.choice([None, *self.seen()])
        year, self.words = self.dice.randrange(2001, 2006), self.words + 1
        self.mem.facts.set("Aiko", "desk", self.words, valid_from=year, sources=[source] if source else [])
        self.tenant.facts.append((year, self.words, source and self.tenant.notes[source].name))

    def do_use_short_term_memory(self):
        key, value = self.dice.choice("xy"), self.word()
        self.mem.sessions.set("chat", key, value)
        self.mem.working.set(key, value)
        self.tenant.session[key] = self.tenant.scratch.setdefault(self.agent, {})[key] = value
        assert self.mem.sessions.state("chat") == self.tenant.session

    def do_wait(self):
        self.minutes += 10
        for tenant in self.tenants.values():
            self.remove(tenant, [note.name for note in tenant.notes.values() if note.ends <= self.minutes])

    def do_upkeep(self):
        """Every note has a number of its own, so there is nothing to merge."""
        self.mem.maintain()
        done = self.mem.consolidate()
        assert not done.summaries
        for id in done.outdated:  # a later value has replaced the fact that it stated
            assert self.seen()[id].name in [source for *_, source in self.tenant.facts]
            self.seen()[id].archived = True
        assert self.mem.doctor(repair=self.dice.random() < 0.5).healthy

    def do_change_the_model(self):
        self.models[self.name] = self.word()
        self.mem.reembed(hashing(self.models[self.name]))
        self.do_reopen()

    def do_reopen(self):
        self.open_handles.close()
        self.handles = {
            (name, agent): self.open_handles.enter_context(
                yoriai.open(self.where, tenant=name, agent=agent, embedder=hashing(model))
            )
            for name, model in self.models.items()
            for agent in AGENTS
        }

    def do_back_up(self):
        self.handles[self.name, None].backup(self.folder / f"backup-{ord(self.name)}.db", overwrite=True)
        self.backups[self.name] = copy.deepcopy(self.tenant), self.models[self.name]

    def do_restore(self):
        if self.name not in self.backups:
            return False
        self.handles[self.name, None].restore(self.folder / f"backup-{ord(self.name)}.db", overwrite=True)
        tenant, self.models[self.name] = copy.deepcopy(self.backups[self.name])
        self.tenants[self.name] = tenant
        self.remove(tenant, self.erased | {note.name for note in tenant.notes.values() if note.ends <= self.minutes})
        return self.do_reopen()

    def do_export(self):
        rows, embedder = list(self.handles[self.name, None].export_rows()), hashing(self.models[self.name])
        with yoriai.open(":memory:", tenant=self.name, embedder=embedder) as other:
            other.merge_rows(rows)
            with yoriai.open(other.storage, tenant=self.name, agent=self.agent, embedder=embedder) as mem:
                self.check(mem, self.tenant)


@pytest.mark.parametrize("seed", range(int(os.environ.get("YORIAI_TEST_WALKS", "2"))))
def test_every_handle_sees_what_the_model_says_after_every_step(where, tmp_path, monkeypatch, request, seed):
    walk, real = Walk(where, tmp_path, request.node.name), clock.now
    monkeypatch.setattr(clock, "now", lambda: real() + walk.minutes * MINUTE)
    try:
        for _ in range(200):
            walk.step()
    finally:
        walk.open_handles.close()
    assert len(+walk.done) >= 13
