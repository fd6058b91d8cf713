"""What the graph adds to a search: the facts that answer it, and which hits no longer hold."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import permutations

from yoriai.graph import names, outdated, sampling, standing, timeline
from yoriai.graph.lens import Lens
from yoriai.graph.names import Mention
from yoriai.graph.standing import Standing
from yoriai.index import tokens
from yoriai.index.english import STOP_WORDS
from yoriai.ledger import memories
from yoriai.model import clock
from yoriai.model.facts import Fact
from yoriai.model.results import Found, Hit, Why
from yoriai.model.validity import Span
from yoriai.recall.confidence import MISS_BELOW
from yoriai.recall.hits import admit
from yoriai.recall.request import Request
from yoriai.store.workspace import Workspace

_ANSWERS = 10
_BACKGROUND = 5
_ENTITIES = 4
_MATCHES = 3
_PREDICATES = 200

_IN_USE = (
    """SELECT EXISTS (SELECT 1 FROM facts WHERE tenant = ?), EXISTS (SELECT 1 FROM memory_links WHERE tenant = ?)"""
)
_ASKS_FOR_HISTORY = re.compile(
    r"\b(?:when (?:did|was|were)|ever|before|previous(?:ly)?|former(?:ly)?|used to|history|in the past)\b"
    r"|以前|かつて|昔|前[はのに]|過去|履歴|曾经",
    re.IGNORECASE,
)
_WORD_BREAK = re.compile(r"[_\-.:/]|(?<=[a-z])(?=[A-Z])")
_FUNCTION_TERMS = frozenset(tokens.terms(" ".join(STOP_WORDS)))
_GRAMMAR = re.compile(f"[{tokens.HIRAGANA}]")
_FRAMING = re.compile(
    rf"\bwhich \w+|\b(?:now|current(?:ly)?|these days)\b|[今何誰]|{_ASKS_FOR_HISTORY.pattern}", re.IGNORECASE
)


def apply(workspace: Workspace, request: Request, found: Found) -> None:
    has_facts, has_links = workspace.ledger.rows(_IN_USE, (workspace.tenant, workspace.tenant))[0]
    if not (has_facts or has_links):
        return
    lens = Lens(workspace.ledger, workspace.cipher)
    if request.as_of:
        lens.now = clock.to_micros(request.as_of)
    span = _span_asked_about(lens, request, found)
    answers: list[Fact] = []
    if has_facts and (mentions := named_in(lens, request)):
        answers = _add_facts(lens, request, found, mentions, span)
    if standings := standing.judge(lens, [hit.id for hit in found], span, has_links):
        _mark_and_reorder(lens, request, found, standings, answers)


def named_in(lens: Lens, request: Request) -> list[Mention]:
    """The entities in the question, or else in the turn before it."""
    mentions = names.mentioned(lens, [request.text])[0]
    if not mentions and request.recent:
        mentions = names.mentioned(lens, request.recent[-1:])[0]
    return list({mention.entity: mention for mention in mentions}.values())[:_ENTITIES]


def _span_asked_about(lens: Lens, request: Request, found: Found) -> Span:
    if found.period:
        start, end = clock.to_micros(found.period.start), clock.to_micros(found.period.end)
        if not request.as_of:
            return Span(start, end)
        if start <= lens.now:
            return Span(start, min(end, lens.now + 1))
    return Span(end=lens.now + 1) if _ASKS_FOR_HISTORY.search(request.text) else Span.at(lens.now)


def topic(text: str, mentions: Sequence[Mention]) -> set[str]:
    """What a question asks about its entities: its terms, less names and grammar."""
    return _content_terms(text) - {term for mention in mentions for term in tokens.terms(mention.name)}


def _add_facts(lens: Lens, request: Request, found: Found, mentions: Sequence[Mention], span: Span) -> list[Fact]:
    """Fill `found.facts`, and return them if they answer the question rather than only being about its entities."""
    search = _FactSearch(lens, request, mentions)
    answers = search.answers(span)
    if not answers:
        ever = search.answers(Span() if request.as_of or found.period else Span(end=lens.now + 1))
        if not ever:
            found.facts = search.background(span)
        # Asked of one time, "nothing" is the answer. Otherwise, what was last true is.
        answers = [] if request.as_of or found.period else ever
    if answers:
        found.facts, found.facts_answer = answers, True
        wording = _FRAMING.sub(" ", request.text.replace(found.period.phrase, " ") if found.period else request.text)
        unexplained = topic(wording, mentions) - _content_terms(_WORD_BREAK.sub(" ", answers[0].predicate))
        sureness = 0.9 * answers[0].confidence * 0.2 ** len(unexplained)
        found.confidence = max(found.confidence, sureness)
        found.is_miss = found.is_miss and sureness < MISS_BELOW
    return answers


class _FactSearch:
    def __init__(self, lens: Lens, request: Request, mentions: Sequence[Mention]) -> None:
        self._lens = lens
        self._request = request
        self._ids = [mention.entity for mention in mentions]
        self._topic = topic(request.text, mentions)
        self._predicates = {
            (side, id): timeline.predicates(lens, side, id, _PREDICATES) for id in self._ids for side in timeline.SIDES
        }

    def answers(self, span: Span) -> list[Fact]:
        """Facts that join two of the entities, then those whose predicate shares a word with the question."""
        facts, discreet = [], not self._request.sensitive
        for subject, object in permutations(self._ids, 2):
            for name in sorted(set(self._predicates["subject", subject]) & set(self._predicates["object", object])):
                ends = {"subject": subject, "object": object}
                facts += timeline.holding(self._lens, span, _ANSWERS, predicate=name, discreet=discreet, **ends)
        for side in timeline.SIDES:
            # "Does Aiko live in Osaka?" does not ask who else does.
            if side == "subject" or len(self._ids) == 1 or not facts:
                for id in self._ids:
                    for name in self._matching(side, id):
                        facts += reversed(self._sampler(span, side, id, [name])(_ANSWERS).facts)
        return outdated.as_if_closed(self._lens, _allowed(self._lens, self._request, facts), span)[:_ANSWERS]

    def background(self, span: Span) -> list[Fact]:
        samplers = [self._sampler(span, side, id, []) for (side, id), some in self._predicates.items() if some]
        facts = _allowed(self._lens, self._request, sampling.share_out(samplers, _BACKGROUND).facts)
        return outdated.as_if_closed(self._lens, facts, span)

    def _sampler(self, span: Span, side: str, id: str, among: Sequence[str]) -> sampling.Sampler:
        return sampling.Sampler(self._lens, span, side, id, among, discreet=not self._request.sensitive)

    def _matching(self, side: str, id: str) -> list[str]:
        shared = {name: len(self._topic & _predicate_terms(name)) for name in self._predicates[side, id]}
        return sorted(filter(shared.__getitem__, shared), key=lambda name: -shared[name])[:_MATCHES]


def _content_terms(text: str) -> set[str]:
    terms = set(tokens.terms(text)) - _FUNCTION_TERMS
    return terms if text.isascii() else {term for term in terms if not _GRAMMAR.search(term)}


@lru_cache(maxsize=4096)
def _predicate_terms(predicate: str) -> frozenset[str]:
    """One character in common is too little where there are pairs: 会社 is not 会議."""
    terms = _content_terms(_WORD_BREAK.sub(" ", predicate))
    return frozenset({term for term in terms if len(term) > 1} or terms)


def _allowed(lens: Lens, request: Request, facts: Sequence[Fact]) -> list[Fact]:
    """Without repeats. A filter leaves out the facts whose sources it leaves out."""
    distinct = list({fact.id: fact for fact in facts}.values())
    if request.filter is None:
        return distinct
    sources = memories.readable_by(lens.view, "id", [id for fact in distinct for id in fact.sources])
    matching = {source.id for source in sources if request.filter.matches(source.entry())}
    return [fact for fact in distinct if not fact.sources or matching.intersection(fact.sources)]


def _mark_and_reorder(
    lens: Lens, request: Request, found: Found, standings: dict[str, Standing], answers: Sequence[Fact]
) -> None:
    """Put the memory that holds just above each one that it replaced, fetching it if the ranking missed it."""
    # A memory with one outdated fact can still be the source of another, which is the one asked about.
    answering = {id for fact in answers if not fact.past for id in fact.sources}
    hits, scores = list(found.hits), [hit.score for hit in found]
    for hit in found:
        if (own := standings.get(hit.id)) is None:
            continue
        hit.branch = own.branch
        if hit.id in answering:
            continue
        hit.past = own.past
        current = _replacement(lens, request, hits, hit, own)
        if current and not any(other is current for other in hits[: _place(hits, hit)]):
            hits = [other for other in hits if other is not current]
            hits.insert(_place(hits, hit), current)
    found.hits = hits[: request.limit]
    for hit, score in zip(found.hits, scores + scores[-1:] * len(hits), strict=False):
        hit.score = score


def _replacement(lens: Lens, request: Request, hits: Sequence[Hit], old: Hit, own: Standing) -> Hit | None:
    if listed := next((hit for hit in hits if hit.id in own.replaced_by), None):
        return listed
    for record in memories.readable_by(lens.view, "id", own.replaced_by[-_ANSWERS:]):
        if fetched := admit(request, record):
            fetched.why = Why(signals={"facts": 1.0})
            return fetched
    # A fact with no source may still be written down in a memory that it does not cite.
    for fact in own.instead:
        for hit in hits:
            text = f"{hit.speaker or ''} | {hit.content}"
            if hit is not old and names.occurs_in(fact.object_text, text) and names.occurs_in(fact.subject, text):
                return hit
    return None


def _place(hits: Sequence[Hit], hit: Hit) -> int:
    return next(position for position, other in enumerate(hits) if other is hit)
