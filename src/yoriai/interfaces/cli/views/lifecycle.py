"""Statistics, check-ups, policies and consolidation."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.filesize import decimal

from yoriai.interfaces.cli.views.base import cell, table, view, view_list
from yoriai.model.health import Checkup, Stats
from yoriai.model.lifecycle import Consolidation, Moved, Scratchpad
from yoriai.model.policies import Rule

_STYLES = {"ok": "green", "repaired": "green", "notice": "yellow", "problem": "bold red"}
_BARS = " ▁▂▃▄▅▆▇█"
_SUMMARIES_SHOWN = 20
_PREVIEW = 300


@view.register
def _stats(stats: Stats) -> RenderableType:
    sizes = table(("tier", "memories", "size"), ((t.tier, f"{t.memories:,}", decimal(t.bytes)) for t in stats.tiers))
    growth, lines = stats.growth, {}
    if growth.per_day is not None:
        peak = max(day.added for day in growth.days) or 1
        bars = "".join(_BARS[-(-day.added * (len(_BARS) - 1) // peak)] for day in growth.days)
        lines["growth"] = f"{growth.per_day:,.1f} a day {bars}"
        lines |= {f"in {one.days} days": f"{one.memories:,} memories, {decimal(one.bytes)}" for one in growth.forecast}
    if stats.hit_rate is not None:
        lines["queries"] = f"{stats.queries:,} in 30 days, {stats.hit_rate:.0%} hits"
        lines["latency"] = f"p50 {stats.latency_p50_ms:.1f} ms, p95 {stats.latency_p95_ms:.1f} ms"
    lines["index lag"] = f"{stats.index_lag:,} changes, {stats.unembedded:,} memories without a vector"
    lines |= {"pending": f"{stats.pending:,}", "retention": stats.retention}
    lines["due for review"] = f"{stats.due_for_review:,}"
    return Group(sizes, "", view(lines), *(cell(notice, "yellow") for notice in stats.notices))


@view.register
def _checkup(checkup: Checkup) -> RenderableType:
    rows = ((one.check, cell(one.status, _STYLES[one.status]), one.detail) for one in checkup.findings)
    return table(("check", "status", "detail"), rows)


@view.register
def _consolidation(report: Consolidation) -> RenderableType:
    shown = report.summaries[:_SUMMARIES_SHOWN]
    parts = [table(("id", "sources", "summary"), ((s.id, len(s.sources), s.content[:_PREVIEW]) for s in shown))]
    outcome = (
        f"{report.outcome}: {report.hot_before:,} memories to {report.hot_after:,}. {report.merged:,} merged, "
        f"{report.shortened:,} shortened, {len(report.outdated):,} out of date, "
        f"{len(report.closed_facts):,} facts closed."
    )
    undo = [cell(f"To undo it: yoriai consolidations undo {report.id}", "dim")] if report.id else []
    return Group(*parts[: len(shown)], cell(outcome), *undo, *(cell(notice, "yellow") for notice in report.notices))


@view.register
def _scratchpad(pad: Scratchpad) -> RenderableType:
    rows = [*((f"pin {id}", text) for id, text in pad.pins.items()), *pad.state.items()]
    rows += [("earlier", line) for line in pad.earlier.splitlines()] + [("turn", turn) for turn in pad.turns]
    budget = cell(f"{pad.tokens} of {pad.max_tokens} tokens", "dim")
    return Group(table(("item", "text"), rows), budget) if rows else budget


@view.register
def _moved(moved: Moved) -> RenderableType:
    return cell(" ".join((moved.outcome, *moved.ids)))


@view_list.register
def _rules(first: Rule, rules: Sequence[Rule]) -> RenderableType:
    return cell("\n".join(map(str, rules)))
