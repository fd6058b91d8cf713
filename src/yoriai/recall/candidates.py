"""The rows worth weighing: the best by keywords, the nearest by meaning, and those from the date asked about."""

from collections.abc import Callable

import numpy as np

from yoriai.index.arrays import Array, distinct
from yoriai.recall import timing
from yoriai.recall.field import Field

Nearest = Callable[[Field, int, Array], Array]


def nearest_here(field: Field, count: int, allowed: Array) -> Array:
    assert field.probe is not None
    population = field.population if allowed is field.allowed else int(np.count_nonzero(allowed))
    return field.catalog.vectors.nearest(field.probe, count, allowed, population)


def propose(field: Field, count: int, nearest: Nearest = nearest_here) -> Array:
    """Distinct rows, sorted."""
    found = [field.best_by_keywords(count)]
    if field.probe:
        found.append(nearest(field, count, field.allowed))
    date = field.question.date
    if date and (then := field.allowed & timing.soon_after_or_in(date, timing.times_for(field, date))).any():
        found.append(field.best_by_keywords(count // 2, then))
        found.append(nearest_here(field, count // 2, then) if field.probe else then.nonzero()[0][:count])
    if field.speakers and not len(found[0]):  # "What did Aiko say?"
        theirs = field.allowed & np.isin(field.catalog.speakers.values, field.speakers)
        found.append(theirs.nonzero()[0][-count:])
    return distinct(np.concatenate(found))
