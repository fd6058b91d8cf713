"""Comparing names, and finding the known ones in a text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from yoriai.graph.lens import Lens, known
from yoriai.index import tokens
from yoriai.index.english import STOP_WORDS

# A name starts and ends where a unit does. Katakana runs are words, so アイコ is not found in アイコン.
_LETTERS = rf"(?:[^\W{tokens.UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0971-\u0df3])+"
_UNIT = re.compile(rf"[{tokens.KATAKANA}]+|{_LETTERS}(?:[-.:/](?=\w*\d){_LETTERS})*(?:(?:\+\+|#)(?!\w))?|\S")
_LONGEST_NAME = 24
_AT_ONCE = 500

# Keys put spaces between units, and "!" is the next character after the space.
_OPENING_UNITS = """SELECT column1 FROM (VALUES {}) AS units WHERE EXISTS (
    SELECT 1 FROM entity_names WHERE tenant = ? AND key >= column1 AND key < column1 || '!')"""
_BEARERS = f"""SELECT n.key, e.root, n.name FROM entity_names n
    JOIN entities e ON e.tenant = n.tenant AND e.id = n.entity JOIN entities r ON r.tenant = e.tenant AND r.id = e.root
    WHERE n.tenant = :tenant AND {known("r")} AND n.key IN ({{}})"""


class Mention(NamedTuple):
    entity: str
    name: str


def units(text: str) -> list[str]:
    return _UNIT.findall(tokens.normalise(text))


def key(name: str) -> str:
    """Equal for names that differ only in letter case, character width or spacing."""
    return " ".join(units(name))


def occurs_in(name: str, text: str) -> bool:
    return f" {key(name)} " in f" {key(text)} "


def mentioned(lens: Lens, texts: Sequence[str]) -> list[list[Mention]]:
    """The entities that each text names. The longest name wins, so "John Smith" does not mention "John"."""
    split = [units(text) for text in texts]
    openers = _opening_units(lens, list({unit for own in split for unit in own}))
    phrases = {
        phrase for own in split for start, unit in enumerate(own) if unit in openers for phrase in _phrases(own, start)
    }
    bearers = defaultdict(list)
    for phrase, entity, name in lens.rows_in(_BEARERS, list(phrases)):
        bearers[phrase].append(Mention(entity, name))

    def read(text: str, own: list[str]) -> Iterator[Mention]:
        free = 0
        for start, unit in enumerate(own):
            if start >= free and unit in openers:
                for phrase in filter(bearers.__contains__, reversed(_phrases(own, start))):
                    # "Will" and "IT" are names only when written so.
                    yield from (found for found in bearers[phrase] if phrase not in STOP_WORDS or found.name in text)
                    free = start + phrase.count(" ") + 1
                    break

    return [list(dict.fromkeys(read(text, own))) for text, own in zip(texts, split, strict=True)]


def _phrases(own: list[str], start: int) -> list[str]:
    phrases = [own[start]]
    for unit in own[start + 1 : start + _LONGEST_NAME]:
        phrases.append(f"{phrases[-1]} {unit}")
    return phrases


def _opening_units(lens: Lens, candidates: list[str]) -> set[str]:
    """The units that some name starts with. Looking these up first spares trying every phrase."""
    found: set[str] = set()
    for start in range(0, len(candidates), _AT_ONCE):
        some = candidates[start : start + _AT_ONCE]
        rows = lens.view.rows(_OPENING_UNITS.format(",".join(["(?)"] * len(some))), (*some, lens.view.tenant))
        found.update(unit for (unit,) in rows)
    return found
