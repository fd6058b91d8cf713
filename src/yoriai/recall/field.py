"""The memories that one search may see, and how each compares with the question."""

import re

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
_USUAL_SPREAD = 0.08
_PRIOR_SAMPLES = 12
_FAIR_MATCH = 0.35
_USER = re.compile(r"\b(?:i|me|my|mine)\b|私|僕")
_ASSISTANT = re.compile(r"\b(?:you|your)\b|あなた")


def allowed_rows(view: View, catalog: Catalog, request: Request) -> Array:
    allowed = catalog.visible(view.agent, request.kinds)
    if request.filter:
        allowed &= catalog.matching(view, request.filter)
    if request.as_of:
        allowed &= (catalog.times.values <= clock.to_micros(request.as_of)) | (
            catalog.traits.values & traits.HAS_TIME == 0
        )
    return allowed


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
        self.matches = matches = catalog.keywords.match(self.terms, allowed, self.population)
        # A speaker's name says whose turn to find. In the turns themselves it is mostly a greeting.
        self.is_name = np.array([term in name_terms for term in self.terms], bool)
        importance = matches.rarities
        if name_terms and not self.is_name.all():
            importance = importance * ~self.is_name
            matches.weights[self.is_name[matches.terms]] *= 0.1
        self.shares = importance / max(float(importance.sum()), 1e-9)
        """Each term's share of the question."""
        self.keyword_scores = np.bincount(matches.rows, matches.weights, len(catalog))
        # The best of some poor matches is still poor.
        self.best_keyword_score = max(
            float(self.keyword_scores[matches.rows].max(initial=0)), _FAIR_MATCH * float(importance.sum()), 1e-9
        )

        self.probe = Probe(vector) if vector is not None and len(catalog.vectors) else None
        if self.probe:
            self._mean, spread = catalog.vectors.background(self.probe)
            weight = len(catalog.vectors) / (len(catalog.vectors) + _PRIOR_SAMPLES)
            self._spread = max(weight * spread + (1 - weight) * _USUAL_SPREAD, 1e-3)

    def best_by_keywords(self, count: int, among: Array | None = None) -> Array:
        rows = self.matches.rows if among is None else self.matches.rows[among[self.matches.rows]]
        # A row is listed once for each term that it has.
        rows = np.unique(rows[top(self.keyword_scores[rows], count * min(len(self.terms), 8))])
        return rows[top(self.keyword_scores[rows], count)]

    def keywords(self, rows: Array) -> Array:
        """BM25, as a share of the best."""
        return self.keyword_scores[rows] / self.best_keyword_score

    def meaning(self, rows: Array) -> Array:
        """Cosine, in standard deviations above an unrelated memory's. This suits any model."""
        assert self.probe is not None
        scores = (self.catalog.vectors.similarities(rows, self.probe) - self._mean) / self._spread
        if self.catalog.unembedded:  # a memory that still waits for its vector is judged by its words
            scores = np.where(np.isnan(scores), 3 * self.keywords(rows), scores)
        return scores

    def presence(self, rows: Array) -> Array:
        """Which terms each of these distinct rows has. A last, empty line stands for no row."""
        matches = self.matches
        table = np.zeros((len(rows) + 1, len(self.terms)), np.float32)
        table[self.catalog.positions(rows, matches.rows), matches.terms] = 1
        table[-1] = 0
        for group in self.question.synonyms:
            phrases = [[self.terms.index(term) for term in phrase if term in self.question.words] for phrase in group]
            said = np.any([table[:, phrase].all(axis=1) for phrase in phrases if phrase], axis=0)
            table[np.ix_(said.reshape(-1).nonzero()[0], sum(phrases, []))] = 1  # noqa: RUF017
        return table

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
