"""How well each memory's time, and the dates that it speaks of, fit the date in a question."""

import numpy as np

from yoriai.index import traits
from yoriai.index.arrays import Array, top
from yoriai.model.clock import DAY, to_datetime, to_micros
from yoriai.model.results import Period
from yoriai.recall import dates
from yoriai.recall.dates import Mention
from yoriai.recall.field import Field
from yoriai.recall.question import Question

_RETOLD_WITHIN = 10 * DAY
_READ_ROWS = 24
_READ_CHARS = 2_000
_REMEMBERED = 50_000
_MOST_YEARS = 150


def period(question: Question) -> Period | None:
    if question.date is None:
        return None
    phrase, start, end, _, side = question.date
    if side > 0:
        return Period(f"since {phrase}", start, max(end, question.now))
    return Period(f"until {phrase}", start.replace(year=2, month=1, day=1), end) if side else Period(phrase, start, end)


def soon_after_or_in(date: Mention, times: Array) -> Array:
    """Which times are from then, or from soon after, when it may have been retold."""
    return (times >= to_micros(date.start)) & (times < to_micros(date.end) + _RETOLD_WITHIN)


def times_for(field: Field, date: Mention) -> Array:
    return field.catalog.times_in(field.view, to_micros(date.start), to_micros(date.end))


def signals(field: Field, rows: Array, promise: Array) -> dict[str, Array]:
    """Only the rows of most `promise` have their text read for dates."""
    date = field.question.date
    assert date is not None
    start, end = to_micros(date.start), to_micros(date.end)
    times = times_for(field, date)[rows]
    inside = (times >= start) & (times < end)
    # The fewer memories a period holds, the more it says.
    sample = field.catalog.times.values[:: max(1, len(field.catalog) // 1_024)]
    narrowness = 1 - np.count_nonzero((sample >= start) & (sample < end)) / (len(sample) + 1)
    days_after, days_before = np.maximum(times - end, 0) / DAY, np.maximum(start - times, 0) / DAY
    found = {
        "time.inside": inside * narrowness,
        "time.that_day": inside * (narrowness * (end - start <= 2 * DAY)),
        "time.soon_after": (times >= end) * np.exp(-days_after / 7),
        "time.soon_before": (times < start) * np.exp(-days_before / 7),
    }
    if date.side:
        found["time.side"] = (times >= start if date.side > 0 else times < end) * 1.0
    found["time.mentioned"] = _mentioned(
        field, rows, top(promise + soon_after_or_in(date, times), _READ_ROWS), start, end
    )
    if not date.is_relative and end - start >= 27 * DAY:
        found |= _years(field, rows, date.start.year, to_datetime(end - DAY).year)
    return found


def _mentioned(field: Field, rows: Array, promising: Array, start: int, end: int) -> Array:
    """How far a date in the text, read as of when it was said, overlaps the one asked about."""
    catalog, zone = field.catalog, field.question.now.tzinfo
    # A document names the year outright, and `_years` finds that without reading it.
    wanted = traits.TELLS_TIME | (traits.SPOKEN if end - start > 360 * DAY else 0)
    places = promising[catalog.traits.values[rows[promising]] & wanted == wanted]
    if len(catalog.mentions) > _REMEMBERED:
        catalog.mentions.clear()
    known = catalog.mentions.setdefault(zone, {})
    unread = [row for row in rows[places].tolist() if row not in known]
    for row, record in zip(unread, field.records(unread), strict=True):
        said = (
            dates.read(record.content[:_READ_CHARS], to_datetime(record.happened_at).astimezone(zone)) if record else ()
        )
        known[row] = [(to_micros(mention.start), to_micros(mention.end)) for mention in said]
    fit = np.zeros(len(rows))
    for place, row in zip(places.tolist(), rows[places].tolist(), strict=True):
        for first, last in known[row]:
            fit[place] = max(fit[place], (min(last, end) - max(first, start)) / (last - first))
    return np.sqrt(fit)


def _years(field: Field, rows: Array, first: int, last: int) -> dict[str, Array]:
    """Documents date themselves with years, and "from 1990 to 1995" covers a 1992 that it never names."""
    years = np.arange(first - 20, min(last, first + _MOST_YEARS) + 21)
    found, numbers = field.catalog.keywords.rows_of_any([str(year) for year in years.tolist()])
    places = field.catalog.positions(rows, found)
    named = np.zeros((len(rows) + 1, len(years)), bool)
    named[places, numbers] = True
    named = named[:-1]
    distance = np.maximum(np.maximum(first - years, years - last), 0)
    return {
        "time.year_first": named[:, 20] * 1.0,
        "time.year_near": (named * np.exp(-distance / 3)).max(axis=1),
        "time.year_spanned": (named[:, years <= last].any(axis=1) & named[:, years >= first].any(axis=1)) * 1.0,
    }
