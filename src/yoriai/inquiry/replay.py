"""Asking rated questions again, under two sets of settings."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from yoriai.inquiry import feedback
from yoriai.inquiry.log.reader import QueryLog
from yoriai.model.analytics import Replay, Score, Shift
from yoriai.model.errors import NotFound
from yoriai.model.queries import ENCRYPTED, WITHHELD, QueryRecord

Rerun = Callable[[QueryRecord], Sequence[str]]
"""Gives the ids that a logged question finds now."""

_SHIFTS = 20


def compare(log: QueryLog, before: Rerun, after: Rerun, most: int) -> Replay:
    log.flush()
    records = log.records(log.rated(0, most))
    ratings = feedback.ratings_of(log.workspace.ledger, [record.id for record in records])
    readable = log.readable(list({id for own in ratings.values() for id in own}))
    old, new, shifts = [], [], []
    for record in records:
        rated = {id: useful for id, useful in ratings[record.id].items() if id in readable}
        if any(rated.values()) and record.text not in (WITHHELD, ENCRYPTED):
            old.append(_score(before(record), rated))
            new.append(_score(after(record), rated))
            if old[-1][0] != new[-1][0]:
                shifts.append(Shift(record.id, record.text, old[-1][0], new[-1][0]))
    if not old:
        raise NotFound("No logged question has a memory marked useful. Give some feedback first.")
    better = sum(shift.after > shift.before for shift in shifts)
    largest = sorted(shifts, key=lambda shift: -abs(shift.after - shift.before))[:_SHIFTS]
    largest.sort(key=lambda shift: shift.after - shift.before)
    return Replay(len(old), _mean(old), _mean(new), better, len(shifts) - better, largest)


def _score(ids: Sequence[str], rated: Mapping[str, bool]) -> tuple[float, float, float | None]:
    useful = [rank for rank, id in enumerate(ids, 1) if rated.get(id)]
    unwanted = [id in ids for id, verdict in rated.items() if not verdict]
    return len(useful) / sum(rated.values()), 1 / useful[0] if useful else 0.0, fmean(unwanted) if unwanted else None


def _mean(scores: Sequence[tuple[float, float, float | None]]) -> Score:
    return Score(
        *(fmean([value for value in column if value is not None] or [0.0]) for column in zip(*scores, strict=True))
    )
