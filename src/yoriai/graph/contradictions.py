"""Memories that say the same thing but for one number, one date or a negation.

Each text is reduced to a skeleton of its other words, and texts with one skeleton are compared. That
takes one pass and no model: embeddings put "port 8080" and "port 8081" as close as a paraphrase.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from yoriai.index import tokens
from yoriai.ledger.records import Record

_SERIES = 8
"""Texts that differ in more values than this are a series, such as orders, and not a dispute."""
_LONGEST_LOOSE = 24
_MOST_DETAILS = 64

_MONTHS = r"""jan(?:uary)? | feb(?:ruary)? | march | april | june | july | aug(?:ust)? | sept?(?:ember)? | oct(?:ober)?
    | nov(?:ember)? | dec(?:ember)? | (?<=\d\ )may | (?<=in\ )may | (?:may|mar|apr|jun|jul)(?=\ \d)"""
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_DETAIL = re.compile(
    rf"""(?<![a-z0-9_#])(?<![a-z0-9][-/.])(?:
        (?P<date>
            \d{{4}}[-/]\d\d?(?:[-/]\d\d?)? | \d\d?/\d\d?(?:/\d{{2,4}})? | \d\d?(?::\d\d){{1,2}}(?:\ ?[ap]m)?
            | \d\d?\ ?[ap]m
            | (?:\d{{4}}年)?\d\d?月(?:\d\d?日)? | \d\d?時(?!間)(?:\d\d?分|半)?
            | (?:{_DAY}\ (?:of\ )?)?(?:{_MONTHS})(?:\ {_DAY}\b)?(?:,?\ \d{{4}})?
            | (?:mon|tues|wednes|thurs|fri|satur|sun)days? | q[1-4]
        )(?![a-z])
        | (?P<number>v?\d+(?:[.,]\d+)*(?![-_/]?\d|[-_/][a-z]+\d)|(?:{"|".join(_NUMBER_WORDS)})\b)
    ) | (?P<weekday>[月火水木金土日]曜日?|(?:星期|周)[一二三四五六日天])
    | (?P<negation>\b(?:not|no|never|without)\b|n't\b|ません|なかった|ない|[不没沒]|않|없)""",
    re.VERBOSE,
)
_CONTRACTIONS = re.compile(r"\b(?:(can)(?:'t|not)|won't)\b")
_FILLER = frozenset(
    tokens.terms("a an the is are am be do does will now actually still instead anymore longer any yet really")
)
_HAN = re.compile(f"[{tokens.HAN}]")
_GRAMMAR = re.compile(f"[{tokens.HIRAGANA}]+")


class Contradiction(NamedTuple):
    kind: str
    earlier: str
    later: str
    reason: str


class _Reading(NamedTuple):
    order: tuple[int, int]
    id: str
    text: str
    details: tuple[tuple[str, str], ...]
    """Each number and date in turn, after its kind, and last whether the text is negated."""


def find(records: Iterable[Record]) -> Iterator[Contradiction]:
    groups: defaultdict[tuple[str | None, ...], list[_Reading]] = defaultdict(list)
    for record in records:
        words, details = _read(record.content)
        if len(words) + len(details) > 2 and words and len(details) <= _MOST_DETAILS:
            groups[record.speaker, record.title, *words].append(
                _Reading((record.happened_at, record.origin), record.id, record.content, details)
            )
    for skeleton, readings in groups.items():
        yield from _within(readings)
        # One may have a word more, but not another word: the staging port is not the production port.
        if 5 < len(skeleton) <= _LONGEST_LOOSE and len(readings) <= _SERIES:
            for dropped in range(2, len(skeleton)):
                shorter = groups.get(skeleton[:dropped] + skeleton[dropped + 1 :], ())
                if 0 < len(shorter) <= _SERIES:
                    own = {reading.id for reading in readings}
                    # "No problem" is not a denial, so a negation must be the only difference.
                    across = (found for found in _within([*readings, *shorter]) if found.kind != "negation")
                    yield from (found for found in across if (found.earlier in own) != (found.later in own))


def _read(text: str) -> tuple[list[str], tuple[tuple[str, str], ...]]:
    details, negations = [], 0

    def take(match: re.Match[str]) -> str:
        nonlocal negations
        if match.lastgroup == "negation":
            negations += 1
        elif match.lastgroup == "number":
            details.append(
                ("number", str(_NUMBER_WORDS.index(match[0])) if match[0].isalpha() else match[0].replace(",", ""))
            )
        else:
            details.append(("date", match[0]))
        return " "

    plain = _CONTRACTIONS.sub(lambda match: f"{match[1] or 'will'} not", tokens.normalise(text))
    rest = _DETAIL.sub(take, plain)
    if not plain.isascii():
        # Negating a Japanese verb changes the kana around it, and a detail taken out breaks up character pairs.
        rest = _HAN.sub(r" \g<0> ", _GRAMMAR.sub(" ", rest))
    words = [term for term in tokens.terms(rest) if term not in _FILLER]
    if text.rstrip().endswith(("?", "？")):
        return [], ()
    return words, (*details, ("negation", "negated" if negations % 2 else "plain"))


def _within(readings: list[_Reading]) -> Iterator[Contradiction]:
    """Pair each value with the latest, among readings that differ in only that detail."""
    if len(readings) < 2:
        return
    variants: defaultdict[tuple[int, str, object], dict[str, _Reading]] = defaultdict(dict)
    for reading in sorted(readings):
        for position, (kind, value) in enumerate(details := reading.details):
            variants[position, kind, details[:position] + details[position + 1 :]][value] = reading
    for (_, kind, _), by_value in variants.items():
        if 1 < len(by_value) <= _SERIES:
            *older, (newest, latest) = sorted(by_value.items(), key=lambda item: item[1])
            for value, reading in older:
                if kind == "negation" and not _same_wording(reading.text, latest.text):
                    continue
                reason = (
                    "One denies what the other says."
                    if kind == "negation"
                    else f"One says {value}, the other {newest}."
                )
                yield Contradiction(kind, reading.id, latest.id, reason)


def _same_wording(text: str, other: str) -> bool:
    """A skeleton has no hiragana, so two Japanese texts can share one and still say different things."""
    return not _GRAMMAR.search(text) or SequenceMatcher(None, text[:2_000], other[:2_000]).ratio() >= 0.72
