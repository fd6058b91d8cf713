"""Answers, logged queries and their analytics."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from yoriai.interfaces.cli.views.base import cell, table, view, view_list
from yoriai.model.analytics import Activity, Arm, Experiment, Gap, MemoryValue
from yoriai.model.answers import Answer, Insight
from yoriai.model.queries import QueryMatch, QueryRecord

_PREVIEW = 100
_BAR = 12


@view.register
def _answer(answer: Answer) -> RenderableType:
    hits = answer.sources or answer.nearest
    rows = (
        (f"[{number}]" if answer.sources else "nearest", hit.id, _short(hit.title or hit.passage))
        for number, hit in enumerate(hits, 1)
    )
    notes = [f"confidence {answer.confidence:.2f}", answer.llm, "bypassed the graph" if answer.bypassed else None]
    notes += [f'spike through "{answer.spike.link}"' if answer.spike else None, answer.query_id]
    return Group(
        cell(answer.response),
        *((Text(), table(("", "id", "source"), rows)) if hits else ()),
        cell(" · ".join(filter(None, notes)), "dim"),
        *(cell(notice, "yellow") for notice in answer.notices),
    )


@view_list.register
def _queries(first: QueryRecord, records: Sequence[QueryRecord]) -> RenderableType:
    return Text("\n").join(_logged(own, cell(own.timestamp).plain) for own in records)


@view_list.register
def _matches(first: QueryMatch, matches: Sequence[QueryMatch]) -> RenderableType:
    return Text("\n").join(_logged(own.query, f"{own.score:.2f}") for own in matches)


@view_list.register
def _trend(first: Activity, steps: Sequence[Activity]) -> RenderableType:
    busiest = max(step.total for step in steps)
    rows = (
        (
            step.start,
            step.total,
            "█" * round(_BAR * step.total / busiest),
            *(_rates(step) if step.total else [None] * 4),
        )
        for step in steps
    )
    return table(("from", "queries", "", "hits", "spikes", "p50 ms", "p95 ms"), rows)


@view_list.register
def _gaps(first: Gap, gaps: Sequence[Gap]) -> RenderableType:
    rows = ((gap.count, gap.topic, gap.last_asked, Text("\n").join(map(cell, gap.questions))) for gap in gaps)
    return table(("misses", "topic", "last asked", "questions"), rows)


@view_list.register
def _values(first: MemoryValue, values: Sequence[MemoryValue]) -> RenderableType:
    rows = (
        (
            own.id,
            own.value,
            own.retrieved,
            f"+{own.useful} -{own.not_useful}" * (own.useful + own.not_useful > 0),
            own.preview,
        )
        for own in values
    )
    return table(("id", "value", "retrieved", "rated", "memory"), rows)


@view_list.register
def _insights(first: Insight, insights: Sequence[Insight]) -> RenderableType:
    return table(("id", "when", "insight"), ((own.id, own.created_at, own.content) for own in insights))


@view.register
def _experiment(experiment: Experiment) -> RenderableType:
    arms = table(("arm", "assigned", "succeeded", "rate (95%)", "lift (95%)"), map(_arm, experiment.arms))
    return Group(cell(experiment.name, "bold"), arms)


@view_list.register
def _experiments(first: Experiment, experiments: Sequence[Experiment]) -> RenderableType:
    return Group(*map(_experiment, experiments))


def _arm(arm: Arm) -> tuple[object, ...]:
    rate = arm.interval and "{:.0%} ({:.0%} to {:.0%})".format(arm.success_rate or 0, *arm.interval)
    lift = arm.lift_interval and "{:+.0%} ({:+.0%} to {:+.0%})".format(arm.lift or 0, *arm.lift_interval)
    return arm.name, arm.assigned, f"{arm.successes} of {arm.trials}", rate, lift


def _rates(step: Activity) -> tuple[object, ...]:
    return f"{step.hit_rate:.0%}", f"{step.spike_rate:.0%}", step.p50_ms, step.p95_ms


def _logged(record: QueryRecord, lead: str) -> Text:
    """On two lines, because beside so long an id a terminal has no room for the question."""
    question = cell(f"{lead}  {_outcome(record):<6}  {' '.join(_short(record.text).split())}")
    return Text.assemble(question, "\n", cell(f"  {record.id} {record.kind} {record.agent or ''}".rstrip(), "dim"))


def _outcome(record: QueryRecord) -> str:
    return "spike" if record.has_spike else "bypass" if record.bypassed else record.outcome


def _short(text: str) -> str:
    return text if len(text) <= _PREVIEW else f"{text[:_PREVIEW]}…"
