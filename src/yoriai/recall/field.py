"""The memories that one search may see, and how each compares with the question."""

import re
from itertools import chain

import numpy as np

from yoriai.index import tokens, traits
from yoriai.index.arrays import Array, top
from yoriai.index.catalog import Catalog
from yoriai.index.vectors import Probe
from yoriai.ledger import memories
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import View
from yoriai.model import clock
from yoriai.recall.question import Question
from yoriai.recall.request import Request

# A small store cannot say how unrelated texts score, so its estimate is drawn towards these.
_USUAL_MEAN = 0.1  # of the default models
_USUAL_SPREAD = 0.08
_PRIOR_SAMPLES = 12
_FAIR_MATCH = 0.35
_NAME_EMPHASIS = 0.1
_HIRAGANA = re.compile(f"[{tokens.HIRAGANA}]")
_USER = re.compile(r"\b(?:i|me|my|mine)\b|私|僕")
_ASSISTANT = re.compile(r"\b(?:you (?:\w+ed|said|told|gave|wrote|made)|(?:did|had) you|your)\b|あなた")


def allowed_rows(view: View, catalog: Catalog, request: Request) -> Array:
    allowed = catalog.visible(view.agent, request.kinds)
    if request.filter:
        allowed &= catalog.matching(view, request.filter)
    if request.as_of:
        allowed &= (catalog.times.values <= clock.to_micros(request.as_of)) | (
            catalog.traits.values & traits.HAS_TIME == 0
        )
    return allowed


def _emphasis(term: str) -> float:
    """Japanese grammar is written in hiragana, so it stands in for a list of stop words."""
    return 1.0 if term.isascii() else 0.55 ** len(_HIRAGANA.findall(term))


class Field:
    def __init__(self, view: View, catalog: Catalog, allowed: Array, question: Question, vector: Array | None) -> None:
        self.view = view
        self.catalog = catalog
        self.question = question
        self.allowed = allowed
        self.population = int(np.count_nonzero(allowed))
        self._records: dict[int, Record | None] = {}

        self.speakers, name_terms = self._named_speakers()
        self.terms = list(question.words)
        # A speaker's name says whose turn to find. In the turns themselves it is mostly a greeting.
        self.is_name = np.array([term in name_terms for term in self.terms], bool)
        emphasis = np.array(
            [_NAME_EMPHASIS if term in name_terms else _emphasis(term) for term in self.terms], np.float32
        )
        self.matches = matches = catalog.keywords.match(self.terms, emphasis, allowed, self.population)
        total = max(float(matches.rarities.sum()), 1e-9)
        self.shares = matches.rarities / total
        """Each term's share of the question."""

        # Each matching row is tallied at one of its postings, so that nothing here grows with the store.
        self._slots, count = catalog.scratch.values, len(matches.rows)
        self._slots[matches.rows] = np.arange(count)
        slots = self._slots[matches.rows]
        self._slot_rows = np.concatenate((matches.rows, [-1]))
        self._scores = np.bincount(slots, matches.weights, count + 1).astype(np.float32)
        self._presence = np.zeros((count + 1, len(self.terms)), bool)
        self._presence[slots, matches.terms] = True
        if question.synonyms:
            self._credit_synonyms()
        # The best of some poor matches is still poor.
        self.best_keyword_score = max(float(self._scores.max()), _FAIR_MATCH * total)
        self._scores /= self.best_keyword_score

        self.probe = Probe(vector) if vector is not None and len(catalog.vectors) else None
        if self.probe:
            mean, spread = catalog.vectors.background(self.probe, catalog.alive.values, catalog.dropped)
            size = len(catalog) - catalog.dropped
            trust = size / (size + _PRIOR_SAMPLES)
            self._spread = max(trust * spread + (1 - trust) * _USUAL_SPREAD, 1e-3)
            self._mean = trust * mean + (1 - trust) * _USUAL_MEAN if catalog.space and catalog.space.automatic else mean

    def best_by_keywords(self, count: int, among: Array | None = None) -> Array:
        scores = self._scores if among is None else self._scores * among[self._slot_rows]
        slots = top(scores, count)
        return self._slot_rows[slots[scores[slots] > 0]]

    def keywords(self, rows: Array) -> tuple[Array, Array]:
        """Each row's BM25, as a share of the best, and which of the terms it has."""
        slots = np.minimum(self._slots[rows], len(self._scores) - 1)
        slots[self._slot_rows[slots] != rows] = -1  # left over from an earlier search
        return self._scores[slots], self._presence.take(slots, axis=0)

    def meaning(self, rows: Array) -> Array:
        """Cosine, in standard deviations above an unrelated memory's. This suits any model."""
        assert self.probe is not None
        scores = (self.catalog.vectors.similarities(rows, self.probe) - self._mean) / self._spread
        if self.catalog.unembedded:  # a memory that still waits for its vector is judged by its words
            scores = np.where(np.isnan(scores), 3 * self.keywords(rows)[0], scores)
        return scores

    def closeness(self, meaning: float) -> float:
        """How far a `meaning` goes from an unrelated memory's cosine towards 1."""
        return meaning * self._spread / max(1 - self._mean, 1e-3)

    def subject_matches(self, terms: frozenset[str] | list[str]) -> Array:
        """A row for each of these terms that is part of its subject."""
        return self.catalog.keywords.rows_of_any([traits.SUBJECT + term for term in terms])[0]

    def records(self, rows: list[int]) -> list[Record | None]:
        """None where the ledger refuses a row that the index proposed."""
        if lacking := [row for row in rows if row not in self._records]:
            seqs = self.catalog.seqs.values[lacking].tolist()
            found = {record.seq: record for record in memories.readable_by(self.view, "seq", seqs)}
            self._records.update(zip(lacking, map(found.get, seqs), strict=True))
        return [self._records[row] for row in rows]

    def _credit_synonyms(self) -> None:
        """A row that has one phrase of a group counts as having them all."""
        for group in self.question.synonyms:
            phrases = [[self.terms.index(term) for term in phrase if term in self.question.words] for phrase in group]
            said = np.any([self._presence[:, phrase].all(axis=1) for phrase in phrases if phrase], axis=0)
            self._presence[np.ix_(said.reshape(-1).nonzero()[0], list(chain.from_iterable(phrases)))] = True

    def _named_speakers(self) -> tuple[list[int], set[str]]:
        by_term = self.catalog.speakers_by_term
        if not by_term:
            return [], set()
        named = {term: by_term[term] for term in self.question.words if term in by_term}
        if not named:
            named = {term: codes for term in self.question.words if (codes := self._nicknamed(term))}
        codes = [code for own in named.values() for code in own]
        if not codes and "assist" in by_term:
            # In a chat with an assistant, the one who asks is the user.
            if _ASSISTANT.search(self.question.folded):
                codes = by_term["assist"]
            elif _USER.search(self.question.folded):
                codes = by_term.get("user") or by_term.get("human", [])
        return codes, set(named)

    def _nicknamed(self, term: str) -> list[int]:
        """Mel for Melanie, or Melanie for Mel."""
        word, by_term = self.question.words[term], self.catalog.speakers_by_term
        if len(word) < 3 or word.capitalize() not in self.question.text or len(by_term) > 64:
            return []
        starts = (name for name in by_term if len(name) >= 3 and (name.startswith(term) or term.startswith(name)))
        return [code for name in starts if name not in tokens.STOP_TERMS for code in by_term[name]]
