"""Entities that may be one. Only those that share a word or a rare value are compared."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import combinations, product, zip_longest
from math import prod

from yoriai.graph import entities, names, timeline
from yoriai.graph.lens import Lens
from yoriai.model.facts import MergeSuggestion
from yoriai.model.validity import Span

_COMMON = 50
_LEAST_SCORE = 0.25
_HONORIFIC = re.compile(
    r"^(?:mrs?|ms|dr|prof|the)\b\.? +|(?:,? +(?:inc|ltd|llc|corp|co|gmbh)\b\.?"
    r"|-san|さん|さま|様|氏|くん|ちゃん|先生)$|株式会社",
    re.IGNORECASE,
)
# An address, or a long code: a value that two different entities rarely share.
_IDENTIFYING = re.compile(r"[^\s@]+@\S+|https?://\S+|(?=(?:.*\d){4})(?!\d{4}-\d\d)[\w +()-]{7,}")


@dataclass
class _Profile:
    id: str
    name: str
    type: str | None
    words: dict[tuple[str, ...], str] = field(default_factory=dict)
    """Each name, under its words without titles or punctuation."""
    properties: dict[str, str] = field(default_factory=dict)
    declared: bool = False

    def blocks(self) -> set[Hashable]:
        found: set[Hashable] = {"".join(sorted(words)) for words in self.words}
        found |= {word[:4] for words in self.words for word in words}
        return found | {pair for pair in self.properties.items() if _IDENTIFYING.fullmatch(pair[1])}


def suggest(lens: Lens, limit: int) -> list[MergeSuggestion]:
    profiles = _profiles(lens)
    blocks = defaultdict(list)
    for profile in profiles.values():
        for block in profile.blocks():
            blocks[block].append(profile.id)
    pairs = {pair for ids in blocks.values() if len(ids) <= _COMMON for pair in combinations(sorted(ids), 2)}
    pairs -= set(lens.rows("SELECT first, second FROM entities_apart WHERE tenant = :tenant"))
    suggestions = filter(None, (_compare(lens, profiles[first], profiles[second]) for first, second in pairs))
    return sorted(suggestions, key=lambda one: (-one.score, one.target_name, one.source))[:limit]


def _profiles(lens: Lens) -> dict[str, _Profile]:
    profiles = {id: _Profile(id, name, type) for id, name, type in entities.scan(lens)}
    sql = """SELECT e.root, n.name, e.declared FROM entity_names n
        JOIN entities e ON e.tenant = n.tenant AND e.id = n.entity WHERE n.tenant = :tenant"""
    for id, name, declared in lens.rows(sql):
        words = tuple(unit for unit in names.units(_HONORIFIC.sub("", name)) if unit[0].isalnum())
        if words and id in profiles:
            profiles[id].words[words] = name
            profiles[id].declared |= bool(declared)
    for fact in timeline.holding(lens, Span.at(lens.now), properties=True, discreet=True):
        if fact.subject_id in profiles:
            profiles[fact.subject_id].properties[fact.predicate] = fact.object_text
    return profiles


def _compare(lens: Lens, first: _Profile, second: _Profile) -> MergeSuggestion | None:
    likeness = max(_alike_names(first, second), default=None)
    evidence = [likeness] if likeness else []
    against = []
    for key in sorted(first.properties.keys() & second.properties.keys()):
        own, other = first.properties[key], second.properties[key]
        identifying = bool(_IDENTIFYING.fullmatch(own))
        if own == other:
            evidence.append((0.85 if identifying else 0.1, f"both have {key} {own!r}"))
        else:
            against.append((0.5 if identifying else 0.25, f"{key} differs: {own!r} and {other!r}"))
    score = 1 - prod(1 - weight for weight, _ in evidence)
    if score < _LEAST_SCORE:
        return None
    if first.type and second.type and first.type != second.type:
        against.append((0.7, f"one is a {first.type} and the other a {second.type}"))
    for subject, object in ((first, second), (second, first)):
        against += [
            (0.7, str(fact)) for fact in timeline.holding(lens, Span(), 1, subject=subject.id, object=object.id)
        ]
    score *= prod(1 - weight for weight, _ in against)
    if score < _LEAST_SCORE:
        return None
    source, target = sorted((first, second), key=lambda one: (one.declared, len(one.properties), len(one.name)))
    reasons = ([text for _, text in side] for side in (evidence, against))
    return MergeSuggestion(source.id, target.id, source.name, target.name, round(score, 3), *reasons)


def _alike_names(first: _Profile, second: _Profile) -> Iterator[tuple[float, str]]:
    for (own, own_name), (other, other_name) in product(first.words.items(), second.words.items()):
        short, long = sorted((own, other), key=len)
        both = f"{own_name!r} and {other_name!r}"
        if names.key(own_name) == names.key(other_name):
            yield 0.7, f"both are called {own_name!r}"
        elif sorted(own) == sorted(other) or "".join(own) == "".join(other):
            yield 0.65, f"{both} differ only in order, punctuation or a title"
        elif [word for word in own if not word.isalpha()] != [word for word in other if not word.isalpha()]:
            continue  # "Room 101" and "Room 102"
        elif len(own) == len(other) > 1 and own[-1] == other[-1] and all(map(_abbreviates, own, other)):
            yield 0.45, f"one of {both} abbreviates the other"
        elif _is_part(short, long):
            yield 0.3, f"one of {both} is part of the other"
        elif _misspells(own, other):
            yield 0.5, f"{both} are spelt nearly alike"


def _abbreviates(word: str, other: str) -> bool:
    return word.startswith(other) or other.startswith(word)


def _is_part(short: tuple[str, ...], long: tuple[str, ...]) -> bool:
    """A name without its first, middle or last word. In Japanese, that word is often two characters."""
    missing = len(long) - len(short)
    fits = short in (long[: len(short)], long[-len(short) :], (long[0], long[-1]))
    return fits and (missing == 1 or (missing == 2 and all(len(word) == 1 for word in long)))


def _misspells(own: tuple[str, ...], other: tuple[str, ...]) -> bool:
    differing = [pair for pair in zip_longest(own, other, fillvalue="") if pair[0] != pair[1]]
    return len(differing) == 1 and SequenceMatcher(None, *differing[0]).ratio() >= 0.85
