"""`mem.facts`: what is true of whom, and when."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from yoriai.api.graph.part import GraphPart
from yoriai.api.operations import operation
from yoriai.api.paths import existing_path
from yoriai.graph import amending, claims, identity, recording, timeline
from yoriai.graph.lens import Pen
from yoriai.inquiry.writer import flush_tenant
from yoriai.ledger import memories
from yoriai.model import checks, limits, validity
from yoriai.model.entry import Progress
from yoriai.model.errors import InvalidInput
from yoriai.model.facts import Fact, FactReport, Refusal
from yoriai.model.validity import Moment, Span

_BATCH = 5_000


class Facts(GraphPart):
    @operation("write")
    def set(
        self,
        subject: str,
        predicate: str,
        object: Any,
        *,
        valid_from: Moment | None = None,
        valid_until: Moment | None = None,
        sources: Sequence[str] = (),
        confidence: float = 1.0,
        literal: bool = False,
        context: str | None = None,
        private: bool = False,
        sensitive: bool = False,
    ) -> Fact:
        """State a fact that has one value at a time. From its start, it replaces the one before.

        It starts when its source happened, or now, unless `valid_from` says otherwise. Text names an
        entity, which is created if need be; with `literal`, it is a plain value.
        """
        return self._state(
            subject,
            predicate,
            object,
            single=True,
            valid_from=valid_from,
            valid_until=valid_until,
            sources=sources,
            confidence=confidence,
            literal=literal,
            context=context,
            private=private,
            sensitive=sensitive,
        )

    @operation("write")
    def add(
        self,
        subject: str,
        predicate: str,
        object: Any,
        *,
        valid_from: Moment | None = None,
        valid_until: Moment | None = None,
        sources: Sequence[str] = (),
        confidence: float = 1.0,
        literal: bool = False,
        context: str | None = None,
        private: bool = False,
        sensitive: bool = False,
    ) -> Fact:
        """State a fact whose values accumulate. It has always held, unless `valid_from` says otherwise."""
        return self._state(
            subject,
            predicate,
            object,
            valid_from=valid_from,
            valid_until=valid_until,
            sources=sources,
            confidence=confidence,
            literal=literal,
            context=context,
            private=private,
            sensitive=sensitive,
        )

    @operation("write")
    def add_many(self, facts: Iterable[dict[str, Any]], *, progress: Progress | None = None) -> FactReport:
        """State any number of facts, and report the rows that are not valid.

        A row has the arguments of `add`. With `"single": true`, it is a `set`.
        """
        if isinstance(facts, str | bytes | Mapping) or not isinstance(facts, Iterable):
            raise InvalidInput(f"facts must be an iterable of dicts, not {type(facts).__name__}.")
        return self._state_rows(enumerate(facts), progress)

    @operation("write", local=True)
    def load(
        self,
        path: str | Path,
        *,
        ignore: Sequence[str] = (),
        date_order: str | None = None,
        progress: Progress | None = None,
    ) -> FactReport:
        """State the facts in a JSON or JSON Lines file, and report the lines that are not valid.

        Rows are as for `add_many`. `ignore` names fields of theirs to leave out, and `date_order`
        ("dmy", "mdy" or "ymd") settles dates such as 01/02/2024.
        """
        from yoriai.importers import fact_files

        rows = fact_files.read(existing_path(path), checks.names(ignore, "ignore", limits.RESULTS), date_order)
        return self._state_rows(rows, progress)

    @operation("write")
    def end(self, id: str, *, at: Moment | None = None) -> Fact:
        """Say that a fact stopped being true, now or at another time."""
        return self._amend(
            id, lambda pen: amending.end(pen, id, None if at is None else validity.bound(at, pen.zone, "at"))
        )

    @operation("write")
    def correct(
        self,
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
        """Fix a fact that was recorded wrongly. `known_at` still shows the old version.

        What is not given stays as it is. A bound of ".." is open.
        """
        if sensitive is not None and checks.flag(sensitive, "sensitive"):
            flush_tenant(self._workspace)
        return self._amend(
            id,
            lambda pen: amending.correct(
                pen,
                id,
                subject=subject,
                predicate=predicate,
                object=object,
                literal=literal,
                valid_from=valid_from,
                valid_until=valid_until,
                confidence=confidence,
                context=context,
                sensitive=sensitive,
            ),
        )

    @operation("write")
    def retract(self, id: str) -> Fact:
        """Say that a fact was never true. `known_at` still shows that it was believed."""
        return self._amend(id, lambda pen: amending.retract(pen, id))

    @operation("read")
    def get(
        self,
        subject: str | None = None,
        predicate: str | None = None,
        *,
        object: Any = None,
        as_of: Moment | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        known_at: Moment | None = None,
        context: str | None = None,
        limit: int | None = None,
    ) -> list[Fact]:
        """List the facts that hold now, `as_of` another time, or at any point from `since` to `until`.

        `known_at` gives what the store believed then. A `limit` keeps the latest of each predicate.
        """
        lens = self._lens(known_at)
        span = self._span(lens, as_of, since, until)
        limit = None if limit is None else checks.whole(limit, "limit")
        only = {
            "predicate": checks.optional_name(predicate, "predicate"),
            "context": checks.optional_name(context, "context"),
        }
        if subject is not None:
            if (found := identity.find(lens, claims.entity_name(subject, "subject"))) is None:
                return []
            only["subject"] = found.id
        if object is None and (id := only.get("subject")) and not (predicate or limit):
            return timeline.about(lens, span, id, context=context)
        if object is None:
            return timeline.holding(lens, span, limit, **only)
        name, value = claims.checked_object(object, False)
        entity = identity.find(lens, name) if name else None
        return timeline.with_object(lens, span, entity and entity.id, value, limit, **only)

    @operation("read")
    def timeline(
        self,
        entity: str,
        predicate: str | None = None,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        known_at: Moment | None = None,
        limit: int | None = None,
    ) -> list[Fact]:
        """List all that has been true of an entity, oldest first. A `limit` keeps the latest."""
        lens = self._lens(known_at)
        span = Span() if since is None and until is None else self._span(lens, None, since, until)
        id = self._entity(lens, entity)
        limit = None if limit is None else checks.whole(limit, "limit")
        return timeline.of_entity(lens, span, id, checks.optional_name(predicate, "predicate"), limit)

    @operation("read")
    def history(self, id: str) -> list[Fact]:
        """List a fact's versions as they were recorded, oldest first."""
        return timeline.versions(self._lens(), checks.name(id, "id"))

    @operation("read")
    def citing(self, memory: str) -> list[Fact]:
        """List the facts that have a memory among their sources, past ones too."""
        record = memories.require(self._ledger, checks.name(memory, "memory"))
        return timeline.in_order(timeline.citing(self._lens(), [record.id]))

    def _state(self, subject: str, predicate: str, object: Any, **details: Any) -> Fact:
        claim = claims.claim(self._workspace.zone, subject, predicate, object, **details)
        return self._write(lambda pen: recording.Recorder(pen).state(claim))

    def _state_rows(self, rows: Iterable[tuple[int, Any]], progress: Progress | None) -> FactReport:
        report, remaining = FactReport(), iter(rows)
        while batch := list(islice(remaining, _BATCH)):
            outcomes = self._write(partial(recording.record_rows, rows=batch))
            report.added += outcomes.count("added")
            report.unchanged += outcomes.count("unchanged")
            report.refused += [outcome for outcome in outcomes if isinstance(outcome, Refusal)]
            if progress:
                progress(report.added + report.unchanged + len(report.refused), None)
        return report

    def _amend(self, id: str, change: Callable[[Pen], Fact]) -> Fact:
        checks.name(id, "id")
        return self._write(change)
