"""Text to search terms: stems, whole ids, and character pairs for scripts written without spaces."""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeVar

import Stemmer

from yoriai.index.english import BASE_FORMS, STOP_WORDS
from yoriai.model.forking import held_off

T = TypeVar("T")

HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
HIRAGANA = "\u3041-\u3096\u309d\u309e"
KATAKANA = "\u30a1-\u30fa\u30fc-\u30fe"
HANGUL = "\uac00-\ud7a3"
# Thai, Lao, Myanmar and Khmer. Korean has spaces, but joins its particles to the word.
UNSPACED = f"{HAN}{HIRAGANA}{KATAKANA}{HANGUL}\u0e01-\u0edf\u1000-\u109f\u1780-\u17d3"

# Python's \w leaves out combining marks, which Indic, Arabic and Hebrew words are full of.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u0610-\u061a\u064b-\u065f\u0900-\u0963\u0971-\u0df3"
_WORD = rf"(?:[^\W_{UNSPACED}]|[{_MARKS}])+"
_PIECE = re.compile(
    rf"(?P<unspaced>[{UNSPACED}]+)"
    rf"|(?P<words>{_WORD}(?:[-_'./@:]{_WORD})*)(?P<suffix>(?:\+\+|#)(?!\w))?"
    r"|[\u2600-\u27bf\U0001f300-\U0001faff]"
)
_LOOSE_JOINT = re.compile(r"[./@:]")
_JOINT = re.compile(r"[-_./@:]")
_MAKES_AN_ID = re.compile(r"[\d_.@]")
_STANDS_ALONE = re.compile(f"[{HAN}{HANGUL}]")
_PUNCTUATION = str.maketrans(
    {"\u2019": "'", "\u2010": "-", "\u2011": "-", "\u2212": "-", "\u00ad": None, "\u200b": " "}
)
_LONGEST_TERM = 128
_LONGEST_CACHED = 32
_ONE_OFF = re.compile(r"(?:\d\D*){5}")  # ids never stop coming, and would fill the cache
_CACHE_SIZE = 200_000

# Stemmers for scripts that imply one main language. Everything else is stemmed as English.
_STEMMERS = [
    (first, last, Stemmer.Stemmer(language, 0))
    for first, last, language in (
        ("\u0370", "\u03ff", "greek"),
        ("\u0400", "\u04ff", "russian"),
        ("\u0600", "\u06ff", "arabic"),
        ("\u0900", "\u097f", "hindi"),
        ("\0", "\U0010ffff", "english"),
    )
]
_stemming = threading.Lock()


def normalise(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold().translate(_PUNCTUATION)


def terms(text: str) -> list[str]:
    return list(chain.from_iterable(map(_terms_of_chunk.__getitem__, normalise(text).split())))


def key_terms(text: str) -> list[str]:
    """The distinct terms that could tell one name from another."""
    return [term for term in dict.fromkeys(terms(text)) if term not in STOP_TERMS]


def name_terms(name: str) -> list[str]:
    """The terms that call up a person's name. One character of 田中 does not."""
    found = key_terms(name)
    return [term for term in found if len(term) > 1] or found


def words_and_terms(text: str) -> list[tuple[str, str]]:
    """Each term, after the word that it was made from."""
    return [pair for chunk in normalise(text).split() for pair in _pairs_of_chunk[chunk]]


def _analyse(chunk: str) -> Iterator[tuple[str, str]]:
    for piece in _PIECE.finditer(chunk):
        if run := piece["unspaced"]:
            for start, character in enumerate(run):
                if len(run) == 1 or _STANDS_ALONE.match(character):
                    yield character, character
                if len(pair := run[start : start + 2]) == 2:
                    yield pair, pair
        elif compound := piece["words"]:
            parts = _JOINT.split(compound)
            if len(parts) > 1:
                # An id is kept whole, and so is an id inside a path or a file name.
                for whole in dict.fromkeys([compound, *_LOOSE_JOINT.split(compound)]):
                    if _JOINT.search(whole) and _MAKES_AN_ID.search(whole):
                        yield whole, whole[:_LONGEST_TERM]
            if piece["suffix"]:  # C++ and C#
                language = parts.pop() + piece["suffix"]
                yield language, language[:_LONGEST_TERM]
            for word in parts:
                yield word, _stem(word[:_LONGEST_TERM])
        else:
            yield piece[0], piece[0]


def _stem(word: str) -> str:
    if not word.isascii() and word[0] < "\u0250":  # café is cafe
        word = "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
    if not word.replace("'", "").isalpha() and word.isascii():
        return word.removesuffix("'s")
    stemmer = next(stemmer for first, last, stemmer in _STEMMERS if first <= word[0] <= last)
    with held_off(), _stemming:
        return str(stemmer.stemWord(BASE_FORMS.get(word, word))) or word


class _ChunkCache(dict[str, tuple[T, ...]]):
    """Most space-separated chunks have been seen before, so analysis is mostly dictionary look-ups."""

    def __init__(self, analyse: Callable[[str], Iterator[T]]) -> None:
        self._analyse = analyse

    def __missing__(self, chunk: str) -> tuple[T, ...]:
        found = tuple(self._analyse(chunk))
        if len(chunk) <= _LONGEST_CACHED and (chunk.isalpha() or not _ONE_OFF.search(chunk)):
            if len(self) >= _CACHE_SIZE:
                self.clear()
            self[chunk] = found
        return found


_pairs_of_chunk = _ChunkCache(_analyse)
_terms_of_chunk = _ChunkCache(lambda chunk: (term for _, term in _analyse(chunk)))

COMMON_OPENERS = STOP_WORDS | {"tell", "please", "let's", "hi", "hey", "hello", "ok", "okay", "yes", "sure", "thanks"}
STOP_TERMS = frozenset(map(_stem, STOP_WORDS))
