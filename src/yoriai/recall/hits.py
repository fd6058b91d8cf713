"""From rows that an index proposes to hits that the ledger allows."""

from yoriai.ledger.records import Record
from yoriai.model import clock
from yoriai.model.results import Hit
from yoriai.recall.request import Request


def admit(request: Request, record: Record) -> Hit | None:
    """The hit for a readable record, unless the request excludes it."""
    if record.kind not in request.kinds or (record.tier == "archive") != request.archive:
        return None
    if request.as_of and record.time is not None and record.time > clock.to_micros(request.as_of):
        return None
    hit = record.to(Hit)
    hit.passage = hit.content
    return hit if request.filter is None or request.filter.matches(hit) else None
