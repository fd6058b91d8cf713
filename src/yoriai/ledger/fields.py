"""One filterable field of many memories, read without the rest of their rows."""

from typing import Any

from yoriai.ledger.tenant import View
from yoriai.model.filters import BUILT_IN


def between(view: View, key: str, first: int, last: int) -> dict[int, tuple[Any, str]]:
    """For each seq from `first` to `last`: the built-in field of this name, if there is one, and the metadata."""
    column = key if key in BUILT_IN else "NULL"
    sql = f"SELECT seq, {column}, metadata FROM memories WHERE tenant = ? AND seq >= ? AND seq <= ?"
    return {seq: (built_in, metadata) for seq, built_in, metadata in view.rows(sql, (view.tenant, first, last))}
