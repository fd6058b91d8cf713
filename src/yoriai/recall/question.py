"""What the words of a question ask for, before any memory is looked at."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from yoriai.index import tokens, traits
from yoriai.index.english import STOP_WORDS
from yoriai.ledger.tenant import TenantState
from yoriai.model import clock
from yoriai.recall import dates, rewriting
from yoriai.recall.dates import Mention
from yoriai.recall.request import Request

_MOST_TERMS = 256
_WHEN = re.compile(r"\b(?:when|how long|(?:what|which) (?:time|date|day|month|year))\b|いつ|何[時日月年]|什么时候")
_FUTURE = re.compile(r"\b(?:will|going to|due|upcoming|scheduled)\b|予定")
_ID = re.compile(r"(?=.*\d)(?=.*[a-z]).{5}|.*\w[@_]\w|\d{6}")
_MEASURE = re.compile(r"[\d.]+[a-z]{1,3}|\d+-[a-z-]+|\d{4}-\d\d-\d\dt.*")  # 100th, 2.5kg, 3-year-old


@dataclass(slots=True)
class Question:
    text: str
    """As asked, with its pronouns and synonyms resolved."""
    gist: str
    """What to embed."""
    folded: str
    words: dict[str, str]
    """Each search term, with the word that it came from."""
    all_terms: frozenset[str]
    ids: list[str]
    now: datetime
    date: Mention | None
    asks_when: bool
    synonyms: list[list[list[str]]]
    """For each synonym that was used, the terms of every phrase in its group."""

    def shown(self, pieces: Iterable[str]) -> list[str]:
        """Words to show. Overlapping character pairs, such as 火曜 and 曜日, become the word that they came from."""
        if self.folded.isascii():
            return list(pieces)
        words: list[str] = []
        for piece in pieces:
            if words and not piece.isascii() and piece[0] == words[-1][-1] and words[-1] + piece[1:] in self.folded:
                words[-1] += piece[1:]
            else:
                words.append(piece)
        return words


def read(request: Request, state: TenantState) -> Question:
    now = (request.now or request.as_of or clock.to_datetime(clock.now())).astimezone(state.zone)
    text = rewriting.resolve_pronouns(request.text, request.recent)
    text, synonyms = rewriting.add_synonyms(text, state.settings_json)
    folded = tokens.normalise(text)
    pairs = tokens.words_and_terms(text)
    all_terms = frozenset(term for _, term in pairs)

    date, gist = None, text
    if traits.may_tell_time(folded, all_terms):
        date = _most_precise(dates.read(text, now, lean=1 if _FUTURE.search(folded) else -1))
    # "Last Tuesday" is a day, and no reason to find "every Tuesday".
    if date and date.is_relative and (rest := tokens.words_and_terms(undated := folded.replace(date.phrase, " "))):
        pairs, gist = rest, undated
    pairs = [pair for pair in pairs if pair[0] not in STOP_WORDS] or pairs
    words = {term: word for word, term in pairs[:_MOST_TERMS]}
    ids = [term for term in words if not term.isalpha() and _ID.match(term) and not _MEASURE.fullmatch(term)]
    return Question(text, gist, folded, words, all_terms, ids, now, date, bool(_WHEN.search(folded)), synonyms)


def _most_precise(mentions: Sequence[Mention]) -> Mention | None:
    return min(mentions, key=lambda mention: (mention.is_relative, mention.end - mention.start), default=None)
