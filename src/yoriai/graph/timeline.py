"""Reading what held when.

One rule makes the timeline: a statement holds from its start until its stated end, or until the next
`set` of the same subject and predicate begins, whichever is sooner. Of two that start together, the
one stated later counts as next. A `set` inside a branch ends only that branch's values.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

from yoriai.graph.lens import Lens, believed, recorded, visible
from yoriai.graph.statements import COLUMNS, NAMES, WIDTH, Statement, to_fact
from yoriai.ledger.database import Row
from yoriai.ledger.tables.graph import GIST, GIST_CHARS
from yoriai.model.errors import NotFound
from yoriai.model.facts import Fact
from yoriai.model.validity import FOREVER, Span

SIDES = ("subject", "object")

_FEW = 64
_CHAIN_ORDER = itemgetter(*map(Statement._fields.index, ("subject", "predicate", "valid_from", "stated_at")))

_SAME_FACT = f"""n.single = f.single AND n.valid_from = f.valid_from AND n.valid_until = f.valid_until
    AND {GIST.format("n.")} = {GIST.format("f.")} AND n.value = f.value AND n.context = f.context"""
_NEXT = f"""SELECT n.id FROM facts n
    WHERE n.tenant = f.tenant AND n.subject = f.subject AND n.predicate = f.predicate AND n.single = 1
        AND (n.valid_from, n.stated_at) > (f.valid_from, f.stated_at) AND n.context IN ('', f.context)
        AND NOT ({_SAME_FACT}) AND {believed("n")}
    ORDER BY n.valid_from, n.stated_at LIMIT 1"""

WITH_NEXT = f"facts f LEFT JOIN facts next ON next.tenant = f.tenant AND next.id = ({_NEXT}) AND {recorded('next')}"
"""Each statement `f`, beside the `next` one that would end it."""

_SELECT = f"""SELECT {COLUMNS}, {NAMES}, next.id, next.valid_from, next.from_text FROM {WITH_NEXT}
    WHERE f.tenant = :tenant AND {believed("f")}"""
_HOLDS = """f.valid_from < :end AND f.valid_until > :start
    AND (next.id IS NULL OR (next.valid_from > :start AND next.valid_from > f.valid_from))"""
# Nothing that began before the last `set` still holds, so a long history is never read.
SINCE_LAST_SET = f"""f.valid_from >= coalesce((
    SELECT n.valid_from FROM facts n WHERE n.tenant = :tenant AND n.subject = :subject AND n.predicate = :predicate
        AND n.single = 1 AND n.valid_from <= :start AND n.context = '' AND {believed("n")}
    ORDER BY n.valid_from DESC LIMIT 1), {-FOREVER})"""
_CONDITIONS = {
    "subject": "f.subject = :subject",
    "predicate": "f.predicate = :predicate",
    "object": "f.object = :object",
    "value": "f.object IS NULL AND f.value = :value",
    "context": "f.context IN ('', :context)",
    "after": "(f.valid_from, f.stated_at) > (:after, :after_stated)",
    "edges": "f.object IS NOT NULL",
    "properties": "f.single = 1 AND f.object IS NULL",
    "discreet": "f.sensitive = 0",
}
_PREDICATES = """WITH RECURSIVE found (name) AS (
    SELECT min(predicate) FROM facts WHERE tenant = :tenant AND {0} = :entity UNION ALL
    SELECT (SELECT min(predicate) FROM facts WHERE tenant = :tenant AND {0} = :entity AND predicate > name)
    FROM found WHERE name IS NOT NULL) SELECT name FROM found WHERE name IS NOT NULL LIMIT :most"""


def holding(lens: Lens, span: Span, limit: int | None = None, /, **only: Any) -> list[Fact]:
    """The facts that hold at some point of the span, oldest first within a predicate. A limit keeps the newest.

    `only` narrows them by the keys of `_CONDITIONS`. None and False narrow nothing.
    """
    given = {name: value for name, value in only.items() if value is not None and value is not False}
    sql, wanted = _holding_sql(tuple(given)), limit or FOREVER
    gist = given.get("object") or given.get("value", "")[:GIST_CHARS]
    while True:
        rows = lens.rows(sql, start=span.start, end=span.end, most=wanted, gist=gist, **given)
        facts = _gather(lens, sorted(rows, key=_CHAIN_ORDER))
        if limit is None or len(facts) >= limit or len(rows) < wanted:
            return facts[-limit:] if limit else facts
        wanted *= 4  # several rows were one fact


def with_object(
    lens: Lens, span: Span, entity: str | None, value: str | None, limit: int | None, /, **only: Any
) -> list[Fact]:
    """Text may have been stated as an entity's name, or as a plain value."""
    facts = holding(lens, span, limit, object=entity, **only) if entity or not value else []
    facts += holding(lens, span, limit, value=value, **only) if value else []
    return facts[-limit:] if limit else facts


def of_entity(lens: Lens, span: Span, entity: str, predicate: str | None, limit: int | None) -> list[Fact]:
    """The facts with the entity on either side, in the order that they began."""
    facts: dict[str, Fact] = {}
    for side in SIDES:
        # Taking the latest of each predicate is a walk down an index; the latest of all would be a sort.
        for name in predicates(lens, side, entity) if limit and not predicate else [predicate]:
            facts |= {fact.id: fact for fact in holding(lens, span, limit, predicate=name, **{side: entity})}
    return in_order(facts.values())[-limit if limit else None :]


def about(lens: Lens, span: Span, subject: str, **only: Any) -> list[Fact]:
    """All that holds of a subject. Taken a predicate at a time, replaced values need not be read."""
    if has_few(lens, "subject", subject):
        return holding(lens, span, subject=subject, **only)
    each = (
        holding(lens, span, subject=subject, predicate=name, **only) for name in predicates(lens, "subject", subject)
    )
    return [fact for facts in each for fact in facts]


def has_few(lens: Lens, side: str, entity: str) -> bool:
    return not lens.rows(
        f"SELECT 1 FROM facts WHERE tenant = :tenant AND {side} = :id LIMIT 1 OFFSET {_FEW}", id=entity
    )


def predicates(lens: Lens, side: str, entity: str, most: int = FOREVER) -> list[str]:
    """One step through the index for each, whoever may see its facts."""
    return [name for (name,) in lens.rows(_PREDICATES.format(side), entity=entity, most=most)]


def by_id(lens: Lens, ids: Sequence[str]) -> list[Fact]:
    """One fact for each statement, even one that a value with the same start has displaced."""
    return [_fact(lens, row) for row in lens.rows_in(f"{_SELECT} AND f.id IN ({{}})", ids)]


def one(lens: Lens, id: str) -> Fact:
    """The fact that a statement belongs to, with all its sources."""
    alike = [said.id for said in statements_of(lens, id)]
    return _gather(lens, sorted(lens.rows_in(f"{_SELECT} AND f.id IN ({{}})", alike), key=_CHAIN_ORDER))[0]


def citing(lens: Lens, memory_ids: Sequence[str]) -> list[Fact]:
    sql = "SELECT fact FROM fact_sources WHERE tenant = :tenant AND memory IN ({})"
    return by_id(lens, list({id for (id,) in lens.rows_in(sql, memory_ids)}))


def statements_of(lens: Lens, id: str) -> list[Statement]:
    """Every believed statement of the same fact as this one, oldest first."""
    sql = f"""SELECT {COLUMNS} FROM facts n JOIN facts f
        ON f.tenant = n.tenant AND f.subject = n.subject AND f.predicate = n.predicate AND {_SAME_FACT}
        WHERE n.tenant = :tenant AND n.id = :id AND {believed("n")} AND {believed("f")} ORDER BY f.stated_at"""
    rows = lens.rows(sql, id=id)
    if not rows:
        raise _no_such_fact(lens, id)
    return list(map(Statement._make, rows))


def versions(lens: Lens, id: str) -> list[Fact]:
    """Each version as it was stated, oldest first."""
    sql = f"SELECT {COLUMNS}, {NAMES} FROM facts f WHERE f.tenant = :tenant AND f.id = :id AND {visible('f')}"
    rows = lens.rows(f"{sql} ORDER BY f.recorded_at", id=id)
    if not rows:
        raise _no_such_fact(lens, id)
    return [_fact(lens, row) for row in rows]


def in_order(facts: Iterable[Fact]) -> list[Fact]:
    return sorted(facts, key=lambda fact: (fact.start is not None, fact.start, fact.predicate, fact.object_text))


@cache
def _holding_sql(given: tuple[str, ...]) -> str:
    conditions = {name: _CONDITIONS[name] for name in given if name in _CONDITIONS}
    order = "f.predicate DESC, f.valid_from DESC, f.stated_at DESC"
    if "subject" in given and "predicate" in given:
        conditions["recent"] = SINCE_LAST_SET
    if "value" in given or ("subject" in given and "object" in given):
        # Sorting these few rows costs less than reading, in order, all of a hub's.
        conditions["gist"], order = f"{GIST.format('f.')} = :gist", "f.stated_at + 0 DESC"
        if "subject" in given:
            conditions |= {"object": "f.value = ''"} if "object" in given else {"value": "f.value = :value"}
    elif "subject" not in given and "object" not in given:
        order = f"f.subject DESC, {order}"
    return f"{' AND '.join((_SELECT, _HOLDS, *conditions.values()))} ORDER BY {order} LIMIT :most"


def _fact(lens: Lens, row: Row) -> Fact:
    return to_fact(lens, Statement._make(row[:WIDTH]), *row[WIDTH:])


def _gather(lens: Lens, rows: Iterable[Row]) -> list[Fact]:
    """Statements that say the same thing are one fact, with all their sources."""
    facts: dict[tuple[Any, ...], Fact] = {}
    for row in rows:
        said = Statement._make(row[:WIDTH])
        if fact := facts.get(said.substance):
            fact.sources = list(dict.fromkeys(fact.sources + said.source_ids))
            fact.confidence = max(fact.confidence, said.confidence)
            fact.private &= said.owner is not None
            fact.sensitive |= bool(said.sensitive)
        else:
            facts[said.substance] = to_fact(lens, said, *row[WIDTH:])
    return list(facts.values())


def _no_such_fact(lens: Lens, id: str) -> NotFound:
    return NotFound(f"There is no fact {id!r} in tenant {lens.view.tenant!r}. It may have been retracted.")
