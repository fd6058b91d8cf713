"""Removing memories with everything that was derived from them, inside one transaction."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import orjson

from yoriai.graph import forgetting as graph
from yoriai.inquiry import forgetting as log
from yoriai.inquiry import quoting
from yoriai.ledger import citations, erasures, mutations, replies
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Transaction, View
from yoriai.lifecycle import working
from yoriai.providers.cipher import HOW_TO_GIVE_A_KEY, Cipher

_PLURALS = {"memory": "memories", "summary": "summaries", "insight": "insights"}


@dataclass
class Removal:
    counts: Counter[str] = field(default_factory=Counter)
    removed: list[Record] = field(default_factory=list)
    """The last version of each memory that went."""
    restored: list[Record] = field(default_factory=list)
    unreached: list[str] = field(default_factory=list)

    def count(self, counts: Mapping[str, int]) -> None:
        self.counts.update({name: count for name, count in counts.items() if count})


def identity(first_version: Record) -> str:
    """Stands for a memory in the record of erasures. Another that has the same id was made at another time."""
    return erasures.fingerprint(first_version.id, first_version.created_at)


def remove(
    transaction: Transaction,
    ids: Sequence[str],
    cipher: Cipher | None = None,
    *,
    tainted: Sequence[str] = (),
    entity: graph.Forgotten | None = None,
    recorded: bool = True,
    all_agents: bool = True,
) -> Removal:
    """Remove these memories, whoever owns them.

    `tainted` ones go too, but only for something that they contain, so their other sources come
    back. `entity` is one that has just gone, whose name leaves other agents' scratchpads
    only with `all_agents`.

    `recorded` is off for memories that merely ran out of time: a restore may bring them back, and
    scratchpads keep their notes.
    """
    if not (ids or tainted or entity):
        return Removal()
    named, doomed = set(ids), with_derived(transaction, [*ids, *tainted])
    facts = [graph.forget_memories(transaction, doomed, cipher), *filter(None, [entity])]
    versions = mutations.delete(transaction, doomed)
    replies.forget(transaction)
    if recorded:
        erasures.record(transaction, "memory", (identity(r) for r in versions if r.version == 1 and r.id in named))

    removal = Removal(removed=[record for record in versions if record.status != "deprecated"])
    removal.count(Counter(_PLURALS[record.kind] for record in removal.removed))
    removal.count({"earlier_versions": len(versions) - len(removal.removed)})
    for forgotten in facts:
        removal.count(forgotten.counts)
    texts = [*map(all_words, versions), *(text for forgotten in facts for text in forgotten.texts)]
    names = entity.names if entity else []
    _withhold_quotes(transaction, removal, cipher, doomed, texts, names)
    if recorded:
        owners = {record.owner for record in versions}
        # Nobody else can have copied from a private memory, so a word in common with their notes is chance.
        notes = working.forget(transaction, texts, [], None if entity or None in owners else owners)
        if names:
            notes += working.forget(transaction, [], names, None if all_agents else [transaction.agent])
        removal.count({"working_notes": notes})
    _release_sources(transaction, removal, named)
    return removal


def with_derived(view: View, ids: Sequence[str]) -> list[str]:
    found, newest = dict.fromkeys(ids), list(ids)
    while newest := [record.id for record in citations.citing(view, newest) if record.id not in found]:
        found |= dict.fromkeys(newest)
    return list(found)


def all_words(record: Record) -> str:
    """Everything that the caller wrote. A bar keeps a name from running on from one field into the next."""
    values = () if record.metadata == "{}" else quoting.strings_in(orjson.loads(record.metadata))
    parts = (record.speaker, record.title, record.content, record.source, record.session, *values)
    return " | ".join(filter(None, parts))


def _withhold_quotes(
    transaction: Transaction,
    removal: Removal,
    cipher: Cipher | None,
    ids: list[str],
    texts: list[str],
    names: list[str],
) -> None:
    logged = log.forget(transaction, cipher, memory_ids=ids, texts=texts, names=names)
    removal.count({"questions": logged.questions, "responses": logged.responses, "query_edges": logged.edges})
    if logged.unreadable:
        removal.unreached.append(
            f"{logged.unreadable:,} logged queries are encrypted, and may quote it. "
            f"Erase them with erase_queries. To have them checked next time: {HOW_TO_GIVE_A_KEY}"
        )


def _release_sources(transaction: Transaction, removal: Removal, named: Collection[str]) -> None:
    """A summary's sources come back into search, unless it is what they say that was to be forgotten."""
    summaries = [record for record in removal.removed if record.kind == "summary"]
    buried = {id for summary in summaries if summary.id in named for id in summary.source_ids}
    unburied = [
        summary._replace(sources=orjson.dumps([id for id in summary.source_ids if id not in buried]).decode())
        for summary in summaries
    ]
    removal.restored = citations.release(transaction, unburied)
    if kept := buried - {record.id for record in removal.removed}:
        removal.unreached.append(
            f"The {len(kept):,} sources of the erased summaries still say what those said. Erase them too if need be."
        )
