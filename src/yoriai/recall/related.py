"""English words of related meaning, so that "pets" gives some credit to a memory about a dog.

benchmarks/related_words.py makes the table.
"""

from functools import cache, lru_cache
from importlib.resources import files

import numpy as np

from yoriai.index.arrays import Array
from yoriai.recall.field import Field

CLOSEST = 63


@cache
def _table() -> tuple[list[str], dict[str, int], Array, Array]:
    with files("yoriai.recall").joinpath("related_words.npz").open("rb") as file, np.load(file) as table:
        terms = table["terms"].tobytes().decode().split()
        return terms, {term: number for number, term in enumerate(terms)}, table["neighbours"], table["closeness"]


@lru_cache(maxsize=8_192)
def _related_to(term: str) -> tuple[list[str], list[float]]:
    """The least close come first."""
    terms, numbers, neighbours, closeness = _table()
    if term not in numbers:
        return [], []
    count = np.count_nonzero(closeness[numbers[term]])
    others = [terms[number] for number in neighbours[numbers[term], :count].tolist()]
    return others[::-1], (closeness[numbers[term], :count] / CLOSEST).tolist()[::-1]


def closeness(field: Field, rows: Array) -> Array:
    """For each row and each of the question's terms, how close the row's closest other word is."""
    others: list[str] = []
    weights: list[float] = []
    counts = []
    for term in field.terms:
        words, closenesses = _related_to(term)
        others += words
        weights += closenesses
        counts.append(len(words))
    found, numbers = field.catalog.keywords.rows_of_any(others)
    places = field.catalog.positions(rows, found)
    numbers = numbers[kept := (places >= 0).nonzero()[0]]
    table = np.zeros((len(rows), len(counts)), np.float32)
    np.maximum.at(
        table, (places[kept], np.arange(len(counts)).repeat(counts)[numbers]), np.array(weights, np.float32)[numbers]
    )
    return table
