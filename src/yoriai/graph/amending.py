"""Ending, correcting and retracting facts. Each retires the old version, and destroys nothing."""

from collections.abc import Sequence
from typing import Any

from yoriai.graph import claims, identity, secrecy, timeline
from yoriai.graph.lens import Pen
from yoriai.graph.statements import Statement, seal
from yoriai.ledger.tables.graph import FACTS
from yoriai.model import checks, validity
from yoriai.model.facts import Fact
from yoriai.model.validity import FOREVER, Bound, Moment
from yoriai.providers.cipher import HOW_TO_GIVE_A_KEY, WrongKey


def end(pen: Pen, id: str, at: Bound | None = None) -> Fact:
    """With no time, it ends now. A fact that has ended by then stays as it is."""
    statements = timeline.statements_of(pen, id)
    if at is None and timeline.one(pen, id).past:
        return _revise(pen, id, statements, "ended")
    last = at or validity.instant(pen.tick(), pen.zone)
    said = statements[0]
    until = validity.between(Bound(said.from_text, said.valid_from, said.valid_from), last).end
    changes = {"valid_until": until, "until_text": last.text} if until < said.valid_until else {}
    return _revise(pen, id, statements, "ended", **changes)


def correct(
    pen: Pen,
    id: str,
    *,
    subject: str | None = None,
    predicate: str | None = None,
    object: Any = None,
    literal: bool | None = None,
    valid_from: Moment | None = None,
    valid_until: Moment | None = None,
    confidence: float | None = None,
    context: str | None = None,
    sensitive: bool | None = None,
) -> Fact:
    statements = timeline.statements_of(pen, id)
    said = statements[0]
    concealed = bool(sensitive) and secrecy.conceal(pen, said.subject, said.predicate, {one.id for one in statements})
    if concealed:
        statements = timeline.statements_of(pen, id)
        said = statements[0]

    changes: dict[str, Any] = {}
    if valid_from is not None or valid_until is not None:
        first = validity.start_bound(said.from_text if valid_from is None else valid_from, pen.zone)
        last = validity.end_bound(said.until_text if valid_until is None else valid_until, pen.zone)
        start, until = validity.between(first, last)
        changes |= {"valid_from": start, "valid_until": until, "from_text": first.text, "until_text": last.text}
    if predicate is not None:
        changes["predicate"] = checks.name(predicate, "predicate")
    if confidence is not None:
        changes["confidence"] = checks.fraction(confidence, "confidence")
    if context is not None:
        changes["context"] = context if context == "" else checks.name(context, "context")
    if subject is not None:
        changes["named_subject"], changes["subject"] = _entity(pen, claims.entity_name(subject, "subject"))
    if object is not None or literal is not None or sensitive is False:
        changes |= _new_object(pen, said, object, literal, bool(said.sensitive) and sensitive is not False)
    fact = _revise(pen, id, statements, "corrected", **changes)
    if concealed:
        fact.outcome = "corrected"
    return fact


def retract(pen: Pen, id: str) -> Fact:
    repeated = timeline.versions(pen, id)[-1].retired_at is not None
    if not repeated:
        _retire(pen, timeline.statements_of(pen, id))
    fact = timeline.versions(pen, id)[-1]
    fact.outcome = "unchanged" if repeated else "retracted"
    return fact


def _new_object(pen: Pen, said: Statement, object: Any, literal: bool | None, sensitive: bool) -> dict[str, Any]:
    old = said.plain_value(pen.cipher)
    if old is None:
        raise WrongKey(f"This fact is encrypted. {HOW_TO_GIVE_A_KEY}")
    if object is None:
        object = timeline.one(pen, said.id).object if literal or not said.object else said.named_object
    name, value = claims.checked_object(object, sensitive or (said.object is None if literal is None else literal))
    named, entity = _entity(pen, name) if name else (None, None)
    sealed = bool(sensitive and pen.cipher)
    if sealed and pen.cipher:
        value = said.value if said.sealed and value == old else seal(value, pen.cipher)
    stored = {"value": "" if entity else value, "sensitive": int(sensitive), "sealed": int(sealed)}
    return {"object": entity, "named_object": named, **stored}


def _entity(pen: Pen, name: str) -> tuple[str, str]:
    return (identity.find(pen, name) or identity.introduce(pen, name))[:2]


def _revise(pen: Pen, id: str, statements: Sequence[Statement], outcome: str, **changes: Any) -> Fact:
    stale = [said for said in statements if said._replace(**changes) != said]
    if stale:
        now = _retire(pen, stale)
        fresh = (said._replace(**changes, recorded_at=now, agent=pen.view.agent) for said in stale)
        pen.transaction.many(FACTS.insert, [(pen.view.tenant, *said) for said in fresh])
    fact = timeline.one(pen, id)
    fact.outcome = outcome if stale else "unchanged"
    return fact


def _retire(pen: Pen, statements: Sequence[Statement]) -> int:
    now = pen.tick()
    pen.transaction.many(
        f"UPDATE facts SET retired_at = ? WHERE tenant = ? AND id = ? AND retired_at = {FOREVER}",
        [(now, pen.view.tenant, said.id) for said in statements],
    )
    return now
