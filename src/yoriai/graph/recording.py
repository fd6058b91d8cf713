"""Stating facts."""

from collections.abc import Iterable, Sequence
from typing import Any

import orjson

from yoriai.graph import claims, identity, secrecy, timeline
from yoriai.graph.claims import Claim
from yoriai.graph.identity import Identity
from yoriai.graph.lens import Pen, believed
from yoriai.graph.statements import COLUMNS, Statement
from yoriai.ledger import memories
from yoriai.ledger.records import Record
from yoriai.ledger.tables.graph import FACT_SOURCES, FACTS, GIST
from yoriai.model import validity
from yoriai.model.errors import InvalidInput, NotFound
from yoriai.model.facts import Fact, Refusal
from yoriai.model.validity import FOREVER, Span
from yoriai.providers.cipher import WrongKey
from yoriai.store.drafts import new_id

_CHAIN = f"""FROM facts f WHERE f.tenant = :tenant AND f.subject = :subject AND f.predicate = :predicate
    AND {believed("f")}"""
_SAME_OBJECT = f"{_CHAIN} AND {GIST.format('f.')} = :gist"
_SET_AT = f"SELECT {COLUMNS} {_CHAIN} AND f.single = 1 AND f.valid_from = :start AND f.context IN ('', :context)"


class Recorder:
    """Records claims in one transaction. One that it refuses leaves nothing behind."""

    def __init__(self, pen: Pen) -> None:
        self.pen = pen
        self._entities: dict[str, Identity] = {}

    def state(self, claim: Claim) -> Fact:
        id, outcome = self.record(claim)
        fact = timeline.one(self.pen, id)
        fact.outcome = outcome
        return fact

    def record(self, claim: Claim) -> tuple[str, str]:
        """The statement's id, and "added" or "unchanged"."""
        pen = self.pen
        sources = memories.require_all(pen.view, claim.sources) if claim.sources else []
        owner = pen.view.agent if claim.private or any(source.owner for source in sources) else None
        if claim.private and owner is None:
            raise InvalidInput("A private fact needs an owner. Open the store with agent=... first.")
        subject = self._find(claim.subject)
        secret = secrecy.judge(pen, subject and subject.id, claim)
        object_name = None if secret else claim.object
        object = self._find(object_name) if object_name else None

        now = pen.tick()
        # Entities that are new stay blank until the claim is known to be new too.
        said = Statement(
            id=new_id(),
            recorded_at=now,
            retired_at=FOREVER,
            stated_at=now,
            subject=subject.id if subject else "",
            predicate=claim.predicate,
            object=object and object.id,
            value=secret.value if secret else "" if object_name else claim.value,
            single=int(claim.single),
            context=claim.context,
            confidence=claim.confidence,
            sources=orjson.dumps(claim.sources).decode() if sources else None,
            agent=pen.view.agent,
            owner=owner,
            sensitive=int(secret is not None),
            sealed=int(bool(secret and secret.sealed)),
        )
        if subject and claim.sensitive and secrecy.conceal_repeats(pen, said, claim):
            self._entities.clear()  # one that only named the secret is gone
        said = self._dated(said, claim, sources)
        if subject and (earlier := self._repeated(said)):
            return earlier.id, "unchanged"

        subject = subject or self._introduce(claim.subject)
        if object_name and not object:
            object = self._find(object_name) or self._introduce(object_name)
        said = said._replace(
            subject=subject.id,
            named_subject=subject.named,
            object=object and object.id,
            named_object=object and object.named,
        )
        pen.view.rows(FACTS.insert, (pen.view.tenant, *said))
        if sources:
            pen.transaction.many(FACT_SOURCES.insert, [(pen.view.tenant, said.id, id) for id in claim.sources])
        return said.id, "added"

    def _find(self, name: str) -> Identity | None:
        if name not in self._entities and (found := identity.find(self.pen, name)):
            self._entities[name] = found
        return self._entities.get(name)

    def _introduce(self, name: str) -> Identity:
        self._entities[name] = identity.introduce(self.pen, name)
        return self._entities[name]

    def _dated(self, said: Statement, claim: Claim, sources: Sequence[Record]) -> Statement:
        """A `set` with no start begins when its source happened, or else now. An `add` has always held, if it can."""
        pen, first = self.pen, claim.first
        if first is None:
            happened = max((source.time for source in sources if source.time is not None), default=None)
            if not (claim.single and happened) and claim.last == validity.NEVER and (held := self._holding(said)):
                return said._replace(valid_from=held.valid_from, from_text=held.from_text)
            moment = happened or pen.now
            has_history = claim.single or self._has_history(said)
            first = (
                validity.instant(moment, pen.zone) if has_history and moment < claim.last.start else validity.BEGINNING
            )
        start, end = validity.between(first, claim.last)
        return said._replace(valid_from=start, valid_until=end, from_text=first.text, until_text=claim.last.text)

    def _holding(self, said: Statement) -> Statement | None:
        """A statement of the same thing that holds now, with no end, and that is no more private."""
        if not (said.subject and said.gist):
            return None
        same = {
            "subject": said.subject,
            "predicate": said.predicate,
            "object": said.object,
            "value": said.value or None,
        }
        for fact in timeline.holding(self.pen, Span.at(self.pen.now), **same):
            if (fact.single, fact.context or "") == (said.single, said.context) and (said.owner or not fact.private):
                held = timeline.statements_of(self.pen, fact.id)[0]
                if held.valid_until == FOREVER:
                    return held
        return None

    def _has_history(self, said: Statement) -> bool:
        """Whether an open start would be cut short by a `set`, or would undo an `end`."""
        sql = f"""SELECT 1 {_CHAIN} AND f.single = 1
            UNION ALL SELECT 1 {_SAME_OBJECT} AND f.valid_until < {FOREVER} LIMIT 1"""
        return bool(said.subject and self.pen.rows(sql, subject=said.subject, predicate=said.predicate, gist=said.gist))

    def _repeated(self, said: Statement) -> Statement | None:
        """An earlier statement that makes this one needless.

        New evidence is a statement of its own, so that each stands or falls with its own sources.
        """
        pen, chain = self.pen, {"subject": said.subject, "predicate": said.predicate, "start": said.valid_from}
        rows = pen.rows(f"SELECT {COLUMNS} {_SAME_OBJECT} AND f.valid_from = :start", gist=said.gist, **chain)
        alike = [earlier for earlier in map(Statement._make, rows) if earlier.substance == said.substance]
        if alike:
            rivals = map(Statement._make, pen.rows(_SET_AT, context=said.context, **chain))
            displaced_at = max((rival.stated_at for rival in rivals if rival.substance != said.substance), default=0)
            alike = [earlier for earlier in alike if earlier.stated_at > displaced_at]
        return next((earlier for earlier in alike if self._covers(earlier, said)), None)

    def _covers(self, earlier: Statement, said: Statement) -> bool:
        if earlier.owner not in (None, said.owner) or earlier.confidence < said.confidence:
            return False
        if said.sources:
            return set(earlier.source_ids) == set(said.source_ids)
        sources = memories.readable_by(self.pen.view, "id", earlier.source_ids)
        return all(source.status == "active" and source.expires_at is None for source in sources)


def record_rows(pen: Pen, rows: Iterable[tuple[int, Any]]) -> list[str | Refusal]:
    """Record every numbered row that is valid, and give each one's outcome."""
    recorder = Recorder(pen)
    return [_attempt(recorder, *numbered) for numbered in rows]


def _attempt(recorder: Recorder, number: int, row: object) -> str | Refusal:
    try:
        return recorder.record(claims.from_mapping(row, recorder.pen.zone))[1]
    except (InvalidInput, NotFound, WrongKey) as error:
        return Refusal(number, str(error))
