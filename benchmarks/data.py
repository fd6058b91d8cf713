"""Reading the evaluation sets, and loading them into stores.

A set is a folder with memories.jsonl and questions.jsonl. LoCoMo can also be its published file.
"""

import json
import re
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

import yoriai
from benchmarks.variants import VARIANTS

VISIBLE_FIELDS = ("id", "content", "speaker", "session", "time", "title")
LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}

# The k of recall@k.
DEPTH = {
    "locomo": 10,
    "temporal_memory": 10,
    "hotpotqa": 5,
    "musique": 5,
    "twowiki": 5,
    "jemhopqa": 5,
    "jsquad": 5,
    "cmrc2018": 5,
    "timeqa": 5,
}

TUNING_SCOPES = {
    "locomo": {f"conv-{number}" for number in (26, 30, 41, 42, 43)},
    "temporal_memory": {f"log-{number}" for number in (26, 28, 31, 41, 42, 43)},
}


@dataclass
class Scope:
    """One haystack, which becomes one tenant."""

    name: str
    memories: list[dict] = field(default_factory=list)
    questions: list[dict] = field(default_factory=list)

    @cached_property
    def latest(self):
        return max((memory.get("time") or "" for memory in self.memories), default="") or None

    def now(self, question):
        return question.get("time") or self.latest


def read_lines(path):
    with Path(path).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def read_set(data, name):
    """The set's scopes, with the questions that recall is scored on. "locomo-bursts" names a variant."""
    name, _, variant = name.partition("-")
    if variant:
        return list(map(VARIANTS[variant], read_set(data, name)))
    if Path(data).is_file():
        memories, questions = read_published_locomo(data)
    else:
        memories, questions = (read_lines(Path(data, name, f"{part}.jsonl")) for part in ("memories", "questions"))
    if name == "temporal_memory":
        questions = [question for question in questions if question["category"] == "content-time"]
    if name in ("jsquad", "cmrc2018"):
        questions = questions[::3]
    by_scope = defaultdict(lambda: ([], []))
    for memory in memories:
        by_scope[memory["scope"]][0].append({key: memory[key] for key in VISIBLE_FIELDS if memory.get(key)})
    for question in questions:
        if question["category"] != "adversarial" and question["evidence"]:
            by_scope[question["scope"]][1].append(question)
    return [Scope(scope, *parts) for scope, parts in by_scope.items() if parts[1]]


def read_published_locomo(path):
    memories, questions = [], []
    for sample in json.loads(Path(path).read_text(encoding="utf-8")):
        scope, chat, ids = sample["sample_id"], sample["conversation"], set()
        for session in (key for key in chat if re.fullmatch(r"session_\d+", key)):
            time = datetime.strptime(chat[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").isoformat()
            for turn in chat[session]:
                photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                ids.add(id := f"{scope}/{turn['dia_id']}")
                said = {"content": turn["text"] + photo, "speaker": turn["speaker"], "session": session, "time": time}
                memories.append({"id": id, "scope": scope, **said})
        for asked in sample["qa"]:
            # A few labels are malformed, as "D8:6; D9:17" and "D:11:26" are.
            turns = re.findall(r"D:?(\d+):(\d+)", " ".join(asked["evidence"]))
            evidence = sorted(ids & {f"{scope}/D{int(session)}:{int(turn)}" for session, turn in turns})
            category = LOCOMO_CATEGORIES[asked["category"]]
            questions.append({**asked, "scope": scope, "evidence": evidence, "category": category})
    return memories, questions


def load(folder, name, scope, storage=None, **options):
    """A handle on the scope, in a store under `folder`. A store left by an earlier run is reused."""
    mem = yoriai.open(storage or Path(folder, f"{name}.db"), tenant=scope.name, **options)
    if mem.count() < len(scope.memories):
        mem.add_many(scope.memories)
    return mem


def is_for_tuning(name, question):
    """The rest are held out: nothing is fitted on them."""
    name = name.partition("-")[0]
    if name in TUNING_SCOPES:
        return question["scope"] in TUNING_SCOPES[name]
    # Questions about one passage or one page stay together.
    group = question["scope"] if name == "timeqa" else min(question["evidence"])
    return zlib.crc32(group.encode()) % 2 == 0


def recall(question, ids):
    evidence = set(question["evidence"])
    return len(evidence.intersection(ids)) / len(evidence)
