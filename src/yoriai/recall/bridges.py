"""The second hop: from a good hit, through a rare name in it, to the memories that share the name."""

import re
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


def follow(field: Field, rows: Array, source_shares: Array) -> Links | None:
    """`rows` are the best hits so far, and `source_shares` the log of each one's share of the score."""
    catalog, keywords, asked = field.catalog, field.catalog.keywords, field.question.all_terms
    names: list[str] = []
    facts: list[tuple[int, int, int, float]] = []  # a name's source, rare terms, all terms, and share not asked
    terms: list[str] = []
    owners: list[int] = []
    for place, record in enumerate(field.records(rows.tolist())):
        for text in names_in(record) if record else ():
            own = tokens.key_terms(text)
            rare = [term for term in own if keywords.frequency(term) <= _COMMON]
            if rare and not asked.issuperset(own) and any(keywords.frequency(term) > 1 for term in rare):
                terms += rare
                owners += [len(names)] * len(rare)
                names.append(text)
                facts.append((place, len(rare), len(own), sum(term not in asked for term in own) / len(own)))
    if not names:
        return None
    source_of, needed, size, novelty = np.array(facts).T

    # Which memories have all of a name's rare terms, and how many of those terms are in their subject.
    name_of, width = np.array(owners), len(catalog)
    found, numbers = keywords.rows_of_any(terms)
    pairs, counts = np.unique(name_of[numbers] * width + found, return_counts=True)
    name, target = np.divmod(pairs, width)
    found, numbers = keywords.rows_of_any([traits.SUBJECT + term for term in terms])
    in_subject = np.bincount(
        pairs.searchsorted(name_of[numbers] * width + found).clip(max=len(pairs) - 1), minlength=len(pairs)
    )
    about = np.minimum(in_subject * (size / needed)[name] / np.maximum(catalog.subject_lengths.values[target], 1), 1)
    complete = (counts == needed[name]) & field.allowed[target]
    sharers = np.bincount(name[complete], minlength=len(names))
    source = source_of[name].astype(np.intp)
    kept = field.allowed[target] & (target != rows[source])
    kept &= (complete & (sharers[name] <= _SHARED_BY)) | ((about > 0.6) & (in_subject > 1) | (about == 1) & complete)
    if not kept.any():
        return None
    name, target, source, about, complete = name[kept], target[kept], source[kept], about[kept], complete[kept]
    is_about = in_subject[kept] / needed[name]
    rarity = 1 / np.log2(np.maximum(sharers[name], 2))

    # Of the names that join one pair, keep the most telling.
    promise = rarity * complete + 2 * about * is_about + 0.3 * np.minimum(size[name], 3)
    order = np.argsort(-promise, kind="stable")
    _, first, shared = np.unique((source * width + target)[order], return_index=True, return_counts=True)
    best = order[first]
    chosen = top(promise[best] + 2 * field.keywords(target[best]) + source_shares[source[best]] / 2, _MOST_LINKS)
    best, shared = best[chosen], shared[chosen]
    name, target, source = name[best], target[best], source[best]

    signals = {
        "bridge.rarity": rarity[best],
        "bridge.complete": complete[best],
        "bridge.about": about[best],
        "bridge.names_subject": is_about[best],
        "bridge.is_subject": about[best] * is_about[best] == 1,
        "bridge.name_length": np.log(size[name]),
        "bridge.novelty": novelty[name],
        "bridge.shared_names": np.log(shared),
        "bridge.source_share": source_shares[source] / 4,
        "bridge.from_best": source == 0,
        **_fit_signals(field, rows, source, target),
    }
    return Links(source, target, [names[number] for number in name.tolist()], signals)


def _fit_signals(field: Field, sources: Array, source: Array, target: Array) -> Signals:
    """What the target adds to its source's answer."""
    catalog = field.catalog
    rows, places = np.unique(np.concatenate((sources, target)), return_inverse=True)
    presence = field.presence(rows)
    had, has = presence[places[source]], presence[places[len(sources) :]]
    lacking = (1 - had) @ field.shares
    gain = (has > had) @ field.shares
    threads = catalog.threads.codes.values
    signals = {
        "bridge.gain": gain,
        "bridge.gain_share": gain / np.maximum(lacking, 1e-6),
        "bridge.lacking": lacking,
        "bridge.overlap": (has * had) @ field.shares,
        "bridge.keywords": field.keywords(target),
        "bridge.same_thread": (threads[target] == threads[sources[source]]) & (threads[target] != 0),
        "bridge.spoken": catalog.traits.values[target] & traits.SPOKEN > 0,
    }
    if field.probe:
        signals["bridge.meaning"] = field.meaning(target).clip(max=10) / 4
    return signals
