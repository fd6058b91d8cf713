import pytest

BACKGROUND = [
    "The office printer is on the second floor.",
    "Lunch is served at noon in the canteen.",
    "Expense reports go to the finance inbox.",
    "The fire drill takes about twenty minutes.",
    "Visitors need a badge from reception.",
    "The design system uses a grid of eight pixels.",
    "Backups are copied to cold storage.",
    "The coffee machine needs descaling.",
]


@pytest.fixture(params=["auto", None], ids=["model", "keywords"])
def office(request, open_at):
    """A small store of unrelated notes, with the default model and without one."""
    mem = open_at(":memory:", embedder=request.param)
    mem.add_many({"content": content, "time": "2023-06-01"} for content in BACKGROUND)
    return mem
