"""A first reading of a file, which finds what is wrong with it before anything is stored."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC

from yoriai.importers.items import Entity, Item, Notice, Relation, Row, Skipped
from yoriai.model.errors import InvalidInput
from yoriai.model.transfer import Problem
from yoriai.store import drafts

# Columns that other products use for other things.
_LOOKALIKES = ("tier", "confidence", "sources", "private", "ttl", "embedding")


@dataclass
class Survey:
    """Everything in a file but its memories, which are read again when they are stored."""

    users: Counter[str] = field(default_factory=Counter)
    rows: int = 0
    entities: list[Entity] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    notices: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    passed_over: set[int] = field(default_factory=set)
    """The positions among the items of the rows that are not to be stored."""


def survey(items: Iterable[Item], agent: str | None, user: str | None) -> Survey:
    found = Survey()
    for position, item in enumerate(items):
        match item:
            case Row():
                if item.user is not None:
                    found.users[item.user] += 1
                if user not in (None, item.user):
                    found.skipped["rows of other users"] += 1
                elif cause := _fault(item, agent):
                    found.problems.append(Problem(item.place, cause))
                else:
                    found.rows += 1
                    continue
                found.passed_over.add(position)
            case Entity():
                found.entities.append(item)
            case Relation():
                found.relations.append(item)
            case Skipped():
                found.skipped[item.reason] += item.number
            case Notice():
                found.notices.append(item.text)
            case Problem():
                found.problems.append(item)
    if user is not None and len(found.users) > 1 and (unowned := len(found.entities) + len(found.relations)):
        found.skipped["entities and relations, which name no user"] = unowned
        found.entities, found.relations = [], []
    return found


def _fault(row: Row, agent: str | None) -> str | None:
    try:
        author = drafts.draft(row.entry, agent, UTC).record.agent
    except InvalidInput as error:
        name = next((name for name in _LOOKALIKES if str(error).startswith(name)), None)
        return f"{error} If it means something else, give --column {name}=metadata." if name else str(error)
    if agent not in (None, author):
        return f"It is by {author!r}, and this handle writes as {agent!r}. Import with no agent."
    return None
