"""Matching a document's edited parts with what an earlier import of it stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

from yoriai.model.entry import MemoryEntry

_ALIKE = 0.5


class Edition:
    """The sections and paragraphs of the documents being imported."""

    def __init__(self) -> None:
        self._parts = defaultdict[str, set[int]](set)

    @property
    def sources(self) -> list[str]:
        return list(self._parts)

    def note(self, entry: Mapping[str, Any]) -> None:
        self._parts[entry["source"]].add(hash((entry["title"], entry["content"])))

    def successions(self, stored: Iterable[MemoryEntry]) -> Iterator[tuple[MemoryEntry, MemoryEntry | None]]:
        """Each stored part that its document no longer has, oldest first, with the part that it was edited into."""
        current, stale = defaultdict[tuple[object, object], list[MemoryEntry]](list), []
        for entry in stored:
            if hash((entry.title, entry.content)) in self._parts[str(entry.source)]:
                current[entry.source, entry.title].append(entry)
            elif entry.title and entry.kind == "memory" and entry.version == 1:
                stale.append(entry)
        for old in stale:
            yield old, _most_alike(old, current[old.source, old.title])


def _most_alike(old: MemoryEntry, candidates: Iterable[MemoryEntry]) -> MemoryEntry | None:
    """Two files can share a name, so a heading in common is not enough."""
    matcher, best, bar = SequenceMatcher(b=_units(old.content)), None, _ALIKE
    for candidate in candidates:
        matcher.set_seq1(_units(candidate.content))
        if matcher.quick_ratio() >= bar and (ratio := matcher.ratio()) >= bar:
            best, bar = candidate, ratio
    return best


def _units(text: str) -> list[str]:
    return text.split() if text.isascii() else list(text)
