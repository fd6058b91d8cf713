"""Past questions by what they were about: search, related ones, knowledge gaps, and the chance of a spike."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from yoriai.index import tokens
from yoriai.inquiry import quoting
from yoriai.inquiry.log.reader import LogRow, QueryLog
from yoriai.inquiry.similarity import Question, Questions, questions_of
from yoriai.ledger import query_use
from yoriai.model import clock
from yoriai.model.analytics import Gap, SpikeChance
from yoriai.model.errors import ModelError
from yoriai.model.queries import QueryMatch

RECENT = 10_000
"""How many of the latest queries `related`, `gaps` and `spike_chance` compare."""

_LEAST_ALIKE = 0.2
_SAME_TOPIC = 0.42
_NEIGHBOURS = 20
_EXAMPLES = 5
_TOPIC_WORDS = 3


def search(log: QueryLog, text: str, limit: int) -> list[QueryMatch]:
    """Reads the whole log, a part at a time."""
    question, rows, best = _question(log, text), log.rows(), list[tuple[LogRow, float]]()
    while part := list(islice(rows, RECENT)):
        best += _index(log, part).nearest(question, limit, _LEAST_ALIKE)
        best = sorted(best, key=lambda match: -match[1])[:limit]
    return _matches(log, best, set())


def related(log: QueryLog, query_id: str, limit: int) -> list[QueryMatch]:
    """Other questions that are worded alike, or were served by the same memories. Repeats come once."""
    own, space = log.require(query_id), log.workspace.ledger.state().space
    question = next((question for _, question in questions_of(log, [own], space)), Question(""))
    served = log.readable(query_use.linked_ids(own.edges))
    index, scores = Questions[LogRow](space), []
    for row, other in _distinct(questions_of(log, islice(log.rows(), RECENT), space), but=question.text):
        index.add(other, row)
    for row, alike in zip(index.items, index.likeness(question).tolist(), strict=True):
        linked = set(query_use.linked_ids(row.edges))
        if (score := 0.7 * alike + 0.3 * len(served & linked) / max(len(served | linked), 1)) > _LEAST_ALIKE:
            scores.append((row, score))
    return _matches(log, sorted(scores, key=lambda match: -match[1])[:limit], served)


def spike_chance(log: QueryLog, text: str) -> SpikeChance:
    """The spike rate of similar questions, drawn towards the overall rate when they are few."""
    question = _question(log, text)
    index = _index(log, islice(log.rows("outcome <> 'error'"), RECENT))
    base = sum(row.has_spike for row in index.items) / max(len(index.items), 1)
    votes = [(alike**4, row.has_spike) for row, alike in index.nearest(question, _NEIGHBOURS, _LEAST_ALIKE)]
    chance = (sum(weight * spiked for weight, spiked in votes) + 0.5 * base) / (
        sum(weight for weight, _ in votes) + 0.5
    )
    return SpikeChance(chance, base, len(votes))


def gaps(log: QueryLog, limit: int, since: int | None) -> list[Gap]:
    """Each miss joins the likest topic so far, or starts one. A question that was answered later is no gap."""
    log.flush()
    space = log.workspace.ledger.state().space
    topics = Questions[list[tuple[LogRow, str]]](space)
    topic_of: dict[str, list[tuple[LogRow, str]] | None] = {}
    misses = islice(log.rows("outcome = 'miss'", since=since), RECENT)
    hits = questions_of(log, islice(log.rows("outcome = 'hit'", since=since), RECENT), None)
    answered_at = {_key(question.text): row.at for row, question in _distinct(hits)}
    for row, question in questions_of(log, misses, space):
        if answered_at.get(key := _key(question.text), 0) > row.at:
            continue
        members = topic_of.get(key) or next((own for own, _ in topics.nearest(question, 1, _SAME_TOPIC)), None)
        if members is None:
            topics.add(question, members := [])
        members.append((row, question.text))
        topic_of[key] = members
    return [_gap(members) for members in sorted(topics.items, key=len, reverse=True)[:limit]]


def _gap(members: list[tuple[LogRow, str]]) -> Gap:
    texts = Counter(text for _, text in members)
    examples = [text for text, _ in texts.most_common(_EXAMPLES)]
    return Gap(
        _label(texts), len(members), clock.to_datetime(members[0][0].at), examples, [row.id for row, _ in members]
    )


def _label(texts: Counter[str]) -> str:
    """The words of the commonest question that the most others share, in its own order."""
    shared = Counter(term for text in texts for term in quoting.words(tokens.terms(text)))
    commonest = texts.most_common(1)[0][0]
    words = {word: shared[term] for word, term in tokens.words_and_terms(commonest) if term in shared}
    if not words or not commonest.isascii():  # pairs of characters would make a poor label
        return commonest
    most = max(words.values())
    kept = sorted((word for word in words if 2 * words[word] > most), key=lambda word: (-words[word], -len(word)))
    return " ".join(word for word in words if word in kept[:_TOPIC_WORDS])


def _question(log: QueryLog, text: str) -> Question:
    log.flush()
    workspace, vectors = log.workspace, None
    with suppress(ModelError):  # the words alone still compare
        vectors = workspace.embed_queries([text], workspace.ledger.state().space)
    return Question(text, None if vectors is None else vectors[0])


def _index(log: QueryLog, newest_first: Iterable[LogRow]) -> Questions[LogRow]:
    space = log.workspace.ledger.state().space
    index = Questions[LogRow](space)
    for row, question in questions_of(log, reversed(list(newest_first)), space):
        index.add(question, row)
    return index


def _key(text: str) -> str:
    return " ".join(tokens.terms(text))


def _distinct(pairs: Iterable[tuple[LogRow, Question]], but: str = "") -> Iterator[tuple[LogRow, Question]]:
    seen = {_key(but)}
    for row, question in pairs:
        if (key := _key(question.text)) not in seen:
            seen.add(key)
            yield row, question


def _matches(log: QueryLog, scored: list[tuple[LogRow, float]], served: set[str]) -> list[QueryMatch]:
    records = {record.id: record for record in log.records([row for row, _ in scored])}
    return [
        QueryMatch(records[row.id], score, [id for id in query_use.linked_ids(row.edges) if id in served])
        for row, score in scored
        if row.id in records
    ]
