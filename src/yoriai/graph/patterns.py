"""Multi-step patterns: triples that share variables, joined by looking up the best-known one first."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from yoriai.graph import claims, identity, sampling, timeline
from yoriai.graph.lens import Lens
from yoriai.model import checks
from yoriai.model.errors import InvalidInput
from yoriai.model.facts import Fact
from yoriai.model.graph import Match, Matches
from yoriai.model.validity import Span

MOST_TRIPLES = 8

_FACTS_A_LOOKUP = 1_000
_FACTS_IN_ALL = 20_000
_LOOKUP_COST = 4


class Term(NamedTuple):
    """An entity, or a value. Text in a pattern may turn out to be either."""

    shown: Any
    entity: str | None
    value: str | None


Triple = tuple[str | Term, str | Term, str | Term]
"""Text here is a variable's name."""


def parse(lens: Lens, pattern: object) -> list[Triple]:
    example = '[["Aiko", "bought", "?item"], ["?customer", "bought", "?item"]]'
    if not isinstance(pattern, list | tuple) or not 0 < len(pattern) <= MOST_TRIPLES:
        raise InvalidInput(f"pattern must be a list of 1 to {MOST_TRIPLES} triples, such as {example}.")
    triples: list[Triple] = []
    for triple in pattern:
        if not isinstance(triple, list | tuple) or len(triple) != 3:
            raise InvalidInput(f"Each part of a pattern is a subject, a predicate and an object, as in {example}.")
        subject, predicate, object = triple
        triples.append(
            (
                _variable(subject)
                or Term(subject, identity.require(lens, claims.entity_name(subject, "subject")).id, None),
                _variable(predicate) or _value(checks.name(predicate, "predicate")),
                _variable(object) or _constant(lens, object),
            )
        )
    return triples


class Matcher:
    def __init__(self, lens: Lens, span: Span, limit: int) -> None:
        self._lens = lens
        self._span = span
        self._limit = limit
        self._budget = _FACTS_IN_ALL + 4 * limit
        self._truncated = False

    def run(self, triples: Sequence[Triple]) -> Matches:
        matches = list(islice(self._extend(list(enumerate(triples)), {}, {}), self._limit + 1))
        return Matches(matches[: self._limit], self._truncated or len(matches) > self._limit)

    def _extend(
        self, unmet: list[tuple[int, Triple]], bound: dict[str, Term], used: dict[int, Fact]
    ) -> Iterator[Match]:
        if not unmet:
            ids = {name: term.entity for name, term in bound.items() if term.entity}
            yield Match({name: term.shown for name, term in bound.items()}, ids, [used[n] for n in sorted(used)])
            return
        known = {
            number: [bound.get(part) if isinstance(part, str) else part for part in triple] for number, triple in unmet
        }
        number, triple = max(unmet, key=lambda item: _selectivity(*known[item[0]]))
        rest = [item for item in unmet if item[0] != number]
        # No edge is used twice, so "who bought what Aiko bought" does not answer "Aiko".
        taken = {_terms(fact) for fact in used.values()}
        most = max(_FACTS_A_LOOKUP, self._limit + 1) if rest else self._limit + 1 + len(used)
        for fact in self._look_up(known[number], most):
            terms = _terms(fact)
            if terms in taken:
                continue
            taken.add(terms)
            shown, extended = (fact.subject, fact.predicate, fact.object), dict(bound)
            parts = zip(triple, shown, terms, strict=True)
            variables = [(part, Term(label, *term)) for part, label, term in parts if isinstance(part, str)]
            if all(extended.setdefault(name, term)[1:] == term[1:] for name, term in variables):
                yield from self._extend(rest, extended, {**used, number: fact})

    def _look_up(self, known: list[Term | None], most: int) -> list[Fact]:
        subject, predicate, object = known
        lens, span = self._lens, self._span
        if self._budget <= 0:
            self._truncated = True
            return []
        if (subject and not subject.entity) or (predicate and not isinstance(predicate.shown, str)):
            return []
        name = predicate.shown if predicate else None
        if subject and subject.entity and object is None:
            facts, truncated = self._sample("subject", subject.entity, name, most)
        elif subject is None and object and object.entity:
            facts, truncated = self._sample("object", object.entity, name, most)
            if object.value:
                facts += timeline.holding(lens, span, most + 1, predicate=name, value=object.value, discreet=True)
        else:
            only = {"subject": subject and subject.entity, "predicate": name, "discreet": True}
            entity, value = object[1:] if object else (None, None)
            facts, truncated = timeline.with_object(lens, span, entity, value, most + 1, **only), False
        truncated |= len(facts) > most
        self._budget -= len(facts) + _LOOKUP_COST
        self._truncated |= truncated
        return facts

    def _sample(self, side: str, entity: str, predicate: str | None, most: int) -> sampling.Sample:
        return sampling.Sampler(self._lens, self._span, side, entity, [predicate] if predicate else [], discreet=True)(
            most
        )


def _variable(part: object) -> str | None:
    return checks.name(part[1:], "A variable's name") if isinstance(part, str) and part.startswith("?") else None


def _value(value: Any) -> Term:
    return Term(value, None, claims.checked_object(value, True)[1])


def _constant(lens: Lens, object: Any) -> Term:
    name, value = claims.checked_object(object, False)
    found = identity.find(lens, name) if name else None
    return Term(object, found and found.id, value)


def _terms(fact: Fact) -> tuple[tuple[str | None, str | None], ...]:
    object = (fact.object_id, None) if fact.object_id else _value(fact.object)[1:]
    return (fact.subject_id, None), _value(fact.predicate)[1:], object


def _selectivity(subject: Term | None, predicate: Term | None, object: Term | None) -> int:
    return 8 * bool(subject) + 4 * bool(object and object.entity) + 2 * bool(object) + bool(predicate)
