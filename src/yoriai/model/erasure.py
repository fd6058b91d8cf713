"""What an erasure reports."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(slots=True)
class Receipt:
    """What went, and what could not be reached. It holds none of the erased text."""

    outcome: str
    """"erased", "unchanged" if nothing matched, or "dry run"."""
    at: datetime
    erased: dict[str, int] = field(default_factory=dict)
    """How many went of each kind of thing: memories, versions, summaries, facts, responses and so on."""
    ids: list[str] = field(default_factory=list)
    """The memories that went, derived ones included, unless they were private to another agent."""
    restored: list[str] = field(default_factory=list)
    """Memories that came back from the archive, because the summary that stood for them went."""
    unreached: list[str] = field(default_factory=list)
    """Each place known to the store that may still hold the data, with what to do about it."""
    beyond: str = (
        "The change feed keeps erased ids, until `yoriai scrub --ids`. "
        "Exports, other copies, the disk's free blocks and whatever agents have read are outside the store."
    )
    """What no erasure reaches."""
