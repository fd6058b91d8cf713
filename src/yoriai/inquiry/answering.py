"""`ask`, in four layers: judge the uncertainty, search, reason over the graph, and answer."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from yoriai.inquiry import insights, loop, responses
from yoriai.inquiry.loop import Bounds, Outcome, Patterns
from yoriai.inquiry.tracking import Inquiry, describe
from yoriai.model import clock
from yoriai.model.answers import Answer
from yoriai.model.errors import ModelError, YoriaiError
from yoriai.model.results import Found
from yoriai.providers.llms import LLM
from yoriai.recall.request import Request
from yoriai.store.workspace import Workspace


@dataclass(frozen=True)
class Plan:
    strategy: str
    attempts: int
    start: Bounds | None
    """None lets past questions choose."""
    bypass: bool
    llm: LLM | None


def answer(
    workspace: Workspace,
    inquiry: Inquiry,
    request: Request,
    retrieve: Callable[[Request], Found],
    patterns: Patterns,
    plan: Plan,
) -> Answer:
    started = time.perf_counter()
    inquiry.prepare(request)
    learned = None if plan.start else patterns.start_for(request.text, inquiry.state)
    tries = islice(loop.schedule(plan.start or learned or Bounds(), plan.strategy), plan.attempts)
    outcome = loop.run(request, retrieve, tries, plan.bypass)
    report = _report(outcome, plan, learned, time.perf_counter() - started)
    if report["worked"]:
        patterns.note(request.text, Bounds(*report["worked"]))

    found = outcome.found
    result = Answer(
        response=responses.UNKNOWN,
        sources=found.hits,
        confidence=found.confidence,
        is_miss=found.is_miss and not found.facts_answer,
        facts=found.facts,
        has_spike=found.has_spike,
        spike=outcome.spike if found.has_spike else None,
        bypassed=outcome.stopped == "bypass",
        attempts=outcome.attempts,
        notices=found.notices,
    )
    if result.spike:
        try:
            result.spike_episode_id = insights.keep(workspace, result.spike)
        except YoriaiError as error:  # the answer does not depend on it
            result.notices.append(f"The insight was not stored. {error}")
    metadata = inquiry.record.metadata
    if not result.is_miss:
        result.response = responses.from_passages(result, found.facts_answer)
    # A model can tell whether facts that share no word with the question answer it.
    if plan.llm and (result.facts or not result.is_miss):
        metadata["llm_provider"], report["llm_calls"] = plan.llm.name, 1
        try:
            now = request.now or clock.to_datetime(clock.now())
            result.response = responses.from_model(plan.llm, request.text, result, now, inquiry.state.zone)
            result.llm, result.is_miss = plan.llm.name, responses.declines(result.response)
        except ModelError as error:
            metadata["error_state"] = describe(error)
            result.notices.append(f"Answered with the passages themselves. {error}")
    if result.is_miss:
        result.sources, result.nearest = [], result.sources

    found.is_miss = result.is_miss
    inquiry.note(request, found)
    result.query_id = found.query_id
    metadata["adaptive_loop"] = report
    _note_answer(inquiry, result, outcome)
    return result


def _report(outcome: Outcome, plan: Plan, learned: Bounds | None, seconds: float) -> dict[str, Any]:
    chosen = outcome.attempts[outcome.chosen]
    worked = outcome.chosen and outcome.stopped in ("bypass", "spike", "confident")
    return {
        "strategy": plan.strategy,
        "learned_start": learned is not None,
        "attempts": outcome.attempts[:],
        "stopped": outcome.stopped,
        "worked": [chosen.top_k, chosen.radius] if worked else None,
        "llm_calls": 0,
        "seconds": round(seconds, 6),
    }


def _note_answer(inquiry: Inquiry, result: Answer, outcome: Outcome) -> None:
    record = inquiry.record
    record.attempts, record.bypassed, record.insight_id = (
        len(outcome.attempts),
        result.bypassed,
        result.spike_episode_id,
    )
    if spike := outcome.spike:
        metrics = {name: round(getattr(spike, name), 3) for name in ("delta_ig", "delta_ged", "link_cost", "score")}
        record.metadata["graph_metrics"] = metrics
    if result.is_miss and not result.has_spike:
        record.used = ()
    # The log is not the place for a value that the graph keeps out of sight.
    if not any(fact.sensitive for fact in result.facts):
        record.response = result.response
        record.quoted = [*(hit.id for hit in result.sources), *(id for fact in result.facts for id in fact.sources)]
