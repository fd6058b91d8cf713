"""Pieces of messages."""

from collections.abc import Sequence

_NAMED = 10


def listed(things: Sequence[object], separator: str = ", ") -> str:
    more = f"{separator}and {len(things) - _NAMED:,} more" if len(things) > _NAMED else ""
    return separator.join(map(str, things[:_NAMED])) + more
