"""Rewriting a question so that it stands alone and uses the team's own words."""

import re
from collections.abc import Sequence
from functools import lru_cache

import orjson

from yoriai.index import tokens, traits
from yoriai.index.tokens import HAN, KATAKANA

_PRONOUN = re.compile(
    r"\b(?:he|him|his|she|hers?|they|them|their|its?"
    r"|(?<!is )(?<!are )(?<!was )(?<!were )there|th(?:at|is)(?= ?[?.]|$| one))\b"
    r"|彼女|彼ら|彼|[そあこ]の[人件]|[そあこ][れこ]",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"he|him|his|she|hers?|彼女?|.の人", re.IGNORECASE)
_CASED = re.compile(rf"(\b(?:in|at|on|to|from|near) )?\b({traits.CASED_NAME})")
_JAPANESE_TOPIC = re.compile(rf"([{HAN}{KATAKANA}A-Za-z0-9・]{{2,}})(?=さん|くん|ちゃん|氏|は|が|って|について|の|を)")
_TURNS = 6
_TURN_CHARS = 2_000


def resolve_pronouns(text: str, recent: Sequence[str]) -> str:
    """Replace the first pronoun by what the latest turn that names anything is about."""
    pronoun = _PRONOUN.search(text) if recent else None
    if pronoun is None:
        return text
    is_personal = bool(_PERSONAL.fullmatch(pronoun[0]))
    if is_personal and _names(text[: pronoun.start()], True):
        return text  # "Did Aiko sell her car?"
    turns = [turn[:_TURN_CHARS] for turn in reversed(recent[-_TURNS:])]
    named = next(filter(None, (_names(turn, is_personal) for turn in turns)), [])
    if is_personal and named:
        referent = named[0]
    else:  # a thing is as often a common noun, so take the turn's own words
        pairs = next(filter(None, map(_content_words, turns)), [])
        referent = " ".join(named[:2] if pronoun[0].lower() == "there" or not text.isascii() else pairs[-4:])
    return f"{text[: pronoun.start()]}{referent}{text[pronoun.end() :]}" if referent else text


def _content_words(turn: str) -> list[str]:
    return [word for word, term in tokens.words_and_terms(turn) if term not in tokens.STOP_TERMS and len(word) > 2]


def _names(turn: str, of_people: bool) -> list[str]:
    """Names, likeliest first. One that follows "in" or "at" is more often a place."""
    found = []
    for match in _CASED.finditer(turn):
        words = [word.removesuffix("'s") for word in match[2].split()]
        name = " ".join(word for word in words if word.lower() not in tokens.COMMON_OPENERS)
        opens_sentence = (
            not turn[: match.start()].rstrip().rstrip(".!?:") or turn[: match.start()].rstrip()[-1] in ".!?"
        )
        if name and not traits.TIME_TERMS.issuperset(tokens.terms(name)):
            found.append((bool(match[1]) == of_people, opens_sentence and len(words) == 1, name))
    topics = [topic for topic in _JAPANESE_TOPIC.findall(turn) if traits.TIME_TERMS.isdisjoint(topic[-1])]
    return topics or [name for *_, name in sorted(found, key=lambda item: item[:2])]


def add_synonyms(text: str, settings_json: str) -> tuple[str, list[list[list[str]]]]:
    """The text, followed by the other members of each group of synonyms that it uses."""
    groups = _synonyms(settings_json)
    if not groups:
        return text, []
    asked, used, others = f" {' '.join(tokens.terms(text))} ", [], []
    for group in groups:
        absent = [phrase for phrase, terms in group.items() if f" {' '.join(terms)} " not in asked]
        if len(absent) < len(group):
            used.append(list(group.values()))
            others += absent
    return (f"{text} ({', '.join(others)})" if others else text), used


@lru_cache(maxsize=256)
def _synonyms(settings_json: str) -> list[dict[str, list[str]]]:
    groups = orjson.loads(settings_json).get("synonyms", ())
    return [{phrase: terms for phrase in group if (terms := tokens.terms(phrase))} for group in groups]
