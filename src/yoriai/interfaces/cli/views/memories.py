"""Memories and search results."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.segment import Segment, Segments
from rich.text import Text

from yoriai.interfaces.cli.terminal import printable, warn
from yoriai.interfaces.cli.views.base import cell, table, view, view_list
from yoriai.model.entry import MemoryEntry
from yoriai.model.results import Context, Found, Hit

_PREVIEW = 300


@view.register
def _entry(entry: MemoryEntry) -> RenderableType:
    if entry.outcome:
        return cell(f"{entry.outcome} {entry.id}" + (f" (version {entry.version})" if entry.version > 1 else ""))
    return view.dispatch(object)(entry)


@view_list.register
def _entries(first: MemoryEntry, entries: Sequence[MemoryEntry]) -> RenderableType:
    revised = any(entry.version > 1 for entry in entries)
    return table(
        ("id", "version", "when", "agent", "memory"),
        (
            (
                entry.id,
                entry.version if revised else None,
                entry.time or entry.created_at,
                entry.agent,
                _said(entry, entry.content),
            )
            for entry in entries
        ),
    )


@view.register
def _found(found: Found) -> RenderableType:
    rows = ((hit.id, f"{hit.score:.2f}", Text("\n").join((_said(hit, hit.passage), _reasons(hit)))) for hit in found)
    notes = [f"confidence {found.confidence:.2f}" + (": probably not in memory" if found.is_miss else "")]
    if found.period:
        notes.append(f'"{found.period.phrase}" read as {cell(found.period.start)} to {cell(found.period.end)}')
    if found.query_id:
        notes.append(found.query_id)
    parts = [view(found.facts)] if found.facts else []
    parts.append(table(("id", "score", "memory"), rows) if found else view([]))
    return Group(*parts, cell(" · ".join(notes), "dim"), *(cell(notice, "yellow") for notice in found.notices))


@view.register
def _context(context: Context) -> RenderableType:
    """The block alone and unwrapped, so that it can be piped into a prompt."""
    for notice in context.notices:
        warn(notice)
    return Segments([Segment(printable(context.text)), Segment.line()])


def _said(entry: MemoryEntry, text: str) -> Text:
    label = entry.speaker or entry.title
    shown = text if len(text) <= _PREVIEW or isinstance(entry, Hit) else f"{text[:_PREVIEW]}…"
    return Text.assemble(cell(f"{label}: " if label else "", "bold"), cell(shown))


def _reasons(hit: Hit) -> Text:
    parts = ["past"] if hit.past else []
    parts.append(cell(hit.time or hit.created_at).plain[:10] + (f" by {hit.agent}" if hit.agent else ""))
    parts.append(", ".join(f"{name} {share:.0%}" for name, share in hit.why.signals.items() if share >= 0.05))
    if hit.why.words:
        parts.append(f"matched {' '.join(hit.why.words[:8])}")
    if hit.why.bridge:
        parts.append(f'via "{hit.why.bridge.link}" in {hit.why.bridge.source}')
    return cell(" · ".join(filter(None, parts)), "dim")
