"""The second hop: from a good hit, through a rare name in it, to the memories that share the name."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from yoriai.index import tokens, traits
from yoriai.index.arrays import Array, top
from yoriai.ledger.records import Record
from yoriai.recall.field import Field
from yoriai.recall.signals import Signals

_CASED = re.compile(traits.CASED_NAME)
_UNCASED = re.compile(rf"[《『「]([^《『「》』」]{{2,30}})[》』」]|({traits.UNCASED_NAME})")
_CHINESE_JOINTS = re.compile("[的是在于和与及为由了被将等]")
_READ_CHARS = 2_000
_NAMES_A_SOURCE = 40
# A word in more memories than this links nothing, and would cost time to follow.
_COMMON = 400
_SHARED_BY = 40
_MOST_LINKS = 64
_NAME_SIGNALS = [
    f"bridge.{name}"
    for name in ("rarity", "complete", "about", "names_subject", "is_subject", "name_length", "novelty")
]


class Links(NamedTuple):
    """One item for each pair of a source and a memory that it leads to."""

    sources: Array
    """The source's place in the list that was followed."""
    targets: Array
    names: list[str]
    signals: Signals


def names_in(record: Record) -> list[str]:
    text = f"{record.title}. {record.content[:_READ_CHARS]}" if record.title else record.content[:_READ_CHARS]
    names = _CASED.findall(text)
    if not text.isascii():
        for quoted, run in _UNCASED.findall(text):
            if not run.isascii() or quoted:
                names += [quoted] if quoted else [part for part in _CHINESE_JOINTS.split(run) if len(part) > 1]
    return list(dict.fromkeys(names))[:_NAMES_A_SOURCE]


class _Name(NamedTuple):
    text: str
    source: int
    terms: list[str]
    rare: list[str]


def follow(field: Field, rows: Array, source_shares: Array) -> Links | None:
    """`rows` are the best hits so far, and `source_shares` the log of each one's share of the score."""
    sources, asked = rows.tolist(), field.question.all_terms
    # For each source and target: how telling their best name is, the name, its signals, and how many they share.
    best: dict[tuple[int, int], tuple[float, str, tuple[float, ...], int]] = {}
    for name in _rare_names(field, sources):
        size, novelty = len(name.terms), sum(term not in asked for term in name.terms) / len(name.terms)
        for target, rarity, complete, about, names_subject in _targets(field, name, sources[name.source]):
            promise = rarity * complete + 2 * about * names_subject + 0.3 * min(size, 3)
            known = best.get(pair := (name.source, target))
            if known is None or promise > known[0]:
                own = (rarity, complete, about, names_subject, about * names_subject == 1, math.log(size), novelty)
                best[pair] = (promise, name.text, own, 1 if known is None else known[3] + 1)
            else:
                best[pair] = (*known[:3], known[3] + 1)
    if not best:
        return None

    source, target = np.array(list(best)).T
    promises, names, own_signals, shared = zip(*best.values(), strict=True)
    signals = dict(zip(_NAME_SIGNALS, np.array(own_signals, np.float32).T, strict=True))
    signals["bridge.shared_names"] = np.log(shared)
    signals["bridge.source_share"] = source_shares[source] / 4
    signals |= _fit_signals(field, rows[source], target)
    if len(target) <= _MOST_LINKS:
        return Links(source, target, list(names), signals)
    kept = top(promises + 2 * signals["bridge.keywords"] + 2 * signals["bridge.source_share"], _MOST_LINKS)
    return Links(
        source[kept],
        target[kept],
        [names[place] for place in kept],
        {name: values[kept] for name, values in signals.items()},
    )


def _rare_names(field: Field, sources: list[int]) -> Iterator[_Name]:
    frequency, asked = field.catalog.keywords.frequency, field.question.all_terms
    for place, record in enumerate(field.records(sources)):
        for text in names_in(record) if record else ():
            terms = tokens.key_terms(text)
            if not asked.issuperset(terms):
                counted = sorted((count, term) for term in terms if (count := frequency(term)) <= _COMMON)
                if counted and counted[-1][0] > 1:
                    yield _Name(text, place, terms, [term for _, term in counted])


def _targets(field: Field, name: _Name, source: int) -> Iterator[tuple[int, float, bool, float, float]]:
    """Memories that have the whole name, or whose subject is most of it."""
    keywords, allowed = field.catalog.keywords, field.allowed.data
    sharers = set(keywords.row_list(name.rare[0]))
    for term in name.rare[1:]:
        if len(sharers) > 1:
            sharers.intersection_update(keywords.row_list(term))
    sharers = {row for row in sharers if allowed[row]}
    rarity = 1 / math.log2(max(len(sharers), 2))
    in_subject: dict[int, int] = {}
    for term in name.rare:
        for row in keywords.row_list(traits.SUBJECT + term):
            in_subject[row] = in_subject.get(row, 0) + 1

    few, lengths = len(sharers) <= _SHARED_BY, field.catalog.subject_lengths.values.data
    for row, count in in_subject.items():
        complete = row in sharers
        if (complete or count > 1) and row != source and allowed[row]:
            about = min(count * len(name.terms) / len(name.rare) / lengths[row], 1)
            if (complete and (few or about == 1)) or (count > 1 and about > 0.6):
                yield row, rarity, complete, about, count / len(name.rare)
    for row in sorted(sharers) if few else ():
        if row not in in_subject and row != source:
            yield row, rarity, True, 0, 0


def _fit_signals(field: Field, source: Array, target: Array) -> Signals:
    """What the target adds to its source's answer."""
    catalog, had = field.catalog, field.keywords(source)[1]
    keywords, has = field.keywords(target)
    lacking, gain, overlap = np.array([~had, has > had, has & had]) @ field.shares
    threads = catalog.threads.codes.values[target]
    return {
        "bridge.gain": gain,
        "bridge.gain_share": gain / (lacking + 1e-6),
        "bridge.lacking": lacking,
        "bridge.overlap": overlap,
        "bridge.keywords": keywords,
        "bridge.same_thread": (threads == catalog.threads.codes.values[source]) & (threads != 0),
        "bridge.spoken": catalog.traits.values[target] & traits.SPOKEN > 0,
    }
