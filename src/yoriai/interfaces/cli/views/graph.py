"""Facts, timelines, entities, walks and conflicts."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from yoriai.interfaces.cli.views.base import cell, table, view, view_list
from yoriai.model.facts import Entity, Fact, FactReport, MergeSuggestion
from yoriai.model.graph import Disagreement, GraphData, Matches, Neighbourhood, Path, Paths

_BAR = 24
_REFUSALS_SHOWN = 100


@view.register
def _fact(fact: Fact) -> RenderableType:
    return Text.assemble(cell(f"{fact.outcome} {fact.id}  " if fact.outcome else ""), cell(str(fact), "bold"))


@view_list.register
def _facts(first: Fact, facts: Sequence[Fact]) -> RenderableType:
    """A fact's versions share its id, and are told apart by when they were recorded."""
    versions = any(fact.retired_at for fact in facts) and len({fact.id for fact in facts}) == 1
    bar, grid = _bars(facts), Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for fact in facts:
        said = Text.assemble(cell(fact.subject), " ", cell(fact.predicate, "dim"), " ", cell(fact.object_text, "bold"))
        notes = [fact.when, *_notes(fact)]
        if versions:
            notes += [f"recorded {cell(fact.recorded_at)}", f"retired {cell(fact.retired_at)}" * bool(fact.retired_at)]
        details = cell(", ".join(filter(None, notes)), "dim")
        grid.add_row(
            *(Text("\n").join(filter(None, own)) for own in ((bar(fact), cell(fact.id, "dim")), (said, details)))
        )
    return grid


@view.register
def _entity(entity: Entity) -> RenderableType:
    lines = [
        Text.assemble(
            cell(f"{entity.outcome} " if entity.outcome else ""), _title(entity), cell(f"  {entity.id}", "dim")
        )
    ]
    lines += [
        cell(f"{label}: {', '.join(names)}")
        for label, names in (("also called", entity.aliases), ("merged", entity.merged))
        if names
    ]
    rows = [
        (
            key,
            "[encrypted]" if value is None else value,
            entity.properties_updated[key],
            "sensitive" * (key in entity.sensitive),
        )
        for key, value in entity.properties.items()
    ]
    return Group(*lines, *([table(("property", "value", "updated", ""), rows)] if rows else []))


@view_list.register
def _entities(first: Entity, entities: Sequence[Entity]) -> RenderableType:
    rows = ((one.id, one.name, one.type, ", ".join(one.aliases), ", ".join(one.properties)) for one in entities)
    return table(("id", "name", "type", "also called", "properties"), rows)


@view_list.register
def _suggestions(first: MergeSuggestion, suggestions: Sequence[MergeSuggestion]) -> RenderableType:
    rows = (
        (
            one.score,
            f"{one.source_name}\n{one.source}",
            f"{one.target_name}\n{one.target}",
            "\n".join(one.evidence),
            "\n".join(one.against),
        )
        for one in suggestions
    )
    return table(("score", "source", "target", "for", "against"), rows)


@view.register
def _report(report: FactReport) -> RenderableType:
    lines = [cell(f"{report.added:,} added, {report.unchanged:,} unchanged, {len(report.refused):,} refused")]
    lines += [cell(f"{one.row}: {one.reason}", "yellow") for one in report.refused[:_REFUSALS_SHOWN]]
    return _with_more(Group(*lines), len(report.refused) > _REFUSALS_SHOWN, "--json lists them all.")


@view.register
def _neighbourhood(found: Neighbourhood) -> RenderableType:
    root = Tree(cell(found.entities[0].name, "bold"))
    branches = {found.entities[0].id: root}
    for fact in found.facts:
        outward = fact.subject_id in branches
        here, there = (fact.subject_id, fact.object_id or "")[:: 1 if outward else -1]
        label = Text.assemble(
            _arrow(fact, outward), cell(fact.object if outward else fact.subject), cell(f"  {fact.when}", "dim")
        )
        branches.setdefault(there, branches[here].add(label))
    return _with_more(root, found.truncated)


@view.register
def _paths(found: Paths) -> RenderableType:
    return _with_more(Group(*map(_path, found.paths)) if found.paths else view([]), found.truncated)


@view.register
def _matches(found: Matches) -> RenderableType:
    return _with_more(view([match.values or {"holds": True} for match in found.matches]), found.truncated)


@view.register
def _graph(data: GraphData) -> RenderableType:
    return cell(f"{len(data.nodes):,} nodes and {len(data.edges):,} edges. Add --json to print them.")


@view_list.register
def _conflicts(first: Disagreement, conflicts: Sequence[Disagreement]) -> RenderableType:
    rows = (
        (
            f"{one.first}\n{one.second}",
            one.kind,
            "\n".join(map(_one_line, [str(fact) for fact in one.facts] or [entry.content for entry in one.memories])),
            one.retrieved_together or None,
        )
        for one in conflicts
    )
    listed = table(("id", "kind", "says", "retrieved together"), rows)
    listed.show_lines = True
    return Group(listed, cell("Settle each with `supersede OLD NEW` or `branch FIRST SECOND`.", "dim"))


def _bars(facts: Sequence[Fact]) -> Callable[[Fact], Text | None]:
    """Draws each fact's stretch on one scale, from the earliest date among them to now."""
    dates = [moment for fact in facts for moment in (fact.start, fact.end) if moment]
    if len(facts) < 2 or not dates:
        return lambda fact: None
    first, last = min(dates), max(*dates, datetime.now(UTC))

    def place(moment: datetime) -> int:
        return 1 + round((moment - first) / (last - first) * (_BAR - 3)) if last > first else 1

    def bar(fact: Fact) -> Text:
        start = place(fact.start) if fact.start else 0
        end = max(place(fact.end) if fact.end else _BAR, start + 1)
        line = "·" * start + "━" * (end - start) + "·" * (_BAR - end)
        return Text(
            f"{'━' if start == 0 else line[0]}{line[1:-1]}{line[-1] if fact.end else '▶'}",
            "dim" if fact.past else "green",
        )

    return bar


def _notes(fact: Fact) -> list[str]:
    notes = [name for name in ("past", "private", "sensitive") if getattr(fact, name)]
    notes += [f"for {fact.context}"] if fact.context else []
    notes += [f"confidence {fact.confidence:.2g}"] if fact.confidence < 1 else []
    return notes + ([f"{len(fact.sources)} source{'s' * (len(fact.sources) > 1)}"] if fact.sources else [])


def _title(entity: Entity) -> Text:
    return Text.assemble(cell(entity.name, "bold"), cell(f" ({entity.type})" if entity.type else ""))


def _path(path: Path) -> Text:
    line = cell(path.entities[0], "bold")
    for fact, here, there in zip(path.facts, path.entities, path.entities[1:], strict=False):
        line += Text.assemble(" ", _arrow(fact, fact.subject == here), cell(there, "bold"))
    return line


def _arrow(fact: Fact, outward: bool) -> Text:
    return cell(f"{fact.predicate} → " if outward else f"← {fact.predicate} ", "dim")


def _one_line(text: str) -> str:
    return " ".join(text.split())[:100]


def _with_more(
    shown: RenderableType, truncated: bool, how: str = "Raise --limit, or narrow the question."
) -> RenderableType:
    return Group(shown, cell(f"There may be more. {how}", "yellow")) if truncated else shown
