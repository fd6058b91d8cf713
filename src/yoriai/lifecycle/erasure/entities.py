"""Erasing an entity, and on request the memories that name it."""

from collections.abc import Sequence

from yoriai.graph import forgetting, identity, names
from yoriai.graph.lens import Lens
from yoriai.index import tokens
from yoriai.ledger import copying, erasures, memories
from yoriai.ledger.database import rows_in
from yoriai.ledger.records import Record
from yoriai.ledger.tables.core import MEMORIES
from yoriai.ledger.tenant import Transaction
from yoriai.lifecycle.erasure import cascade, targets
from yoriai.lifecycle.erasure.cascade import Removal
from yoriai.model.errors import InvalidInput
from yoriai.model.wording import listed
from yoriai.providers.cipher import Cipher

# Kinds in the record of erasures. The second is followed by the agent's name.
PURGED, ERASED_BY = "entity", "entity by "


def remove(
    transaction: Transaction, reference: str, cipher: Cipher | None, *, mentions: bool | None, all_agents: bool = False
) -> Removal:
    if all_agents:
        reveal(transaction, reference)
    lens = Lens(transaction)
    family = identity.family(lens, identity.require(lens, reference).id)
    mentioning, doubtful = _mentioning(lens, family)
    reached, unreached = targets.within_reach(transaction, mentioning, all_agents)
    derived = [record.id for record in reached if record.kind != "memory"]
    written = [record for record in reached if record.kind == "memory"]
    if written and mentions is None:
        raise InvalidInput(
            f"{len(written):,} memories mention {reference!r}. Say whether they go too, with mentions=True or False "
            "(--mentions or --no-mentions). Nothing was erased."
        )
    if mentions:
        kept = [record.id for record in written if record.id in doubtful]
        why = "bear a name that another entity has too"
    else:
        kept, why = [record.id for record in written], "mention it"
    erased = sorted({record.id for record in written}.difference(kept))

    forgotten = forgetting.forget_entity(transaction, reference, cipher, all_agents=all_agents)
    kind = PURGED if all_agents else f"{ERASED_BY}{transaction.agent or ''}"
    erasures.record(transaction, kind, map(erasures.fingerprint, family))
    # What lives on for other agents is newer than the erasure, so that a restore does not erase it again.
    transaction.update_state(clock=transaction.state().clock + 1)
    touch = "UPDATE entities SET updated_at = ? WHERE tenant = ? AND id IN ({}) RETURNING id"
    lives_on = list(rows_in(transaction, touch, (transaction.state().clock, transaction.tenant), family))
    if lives_on and transaction.agent is None:
        unreached.append("Agents have private facts about it. Use purge to reach them.")
    removal = cascade.remove(transaction, erased, cipher, tainted=derived, entity=forgotten, all_agents=all_agents)
    removal.unreached += unreached
    if kept:
        removal.unreached.append(f"These memories {why}, and were kept: {listed(kept)}.")
    return removal


def reveal(transaction: Transaction, reference: str) -> None:
    """Let an entity be found although only agents' private facts name it. Use it only just before erasing."""
    candidates = [one._replace(known=True) for one in identity.candidates(Lens(transaction), reference)]
    if found := identity.choose(reference, candidates):
        transaction.rows("UPDATE entities SET declared = 1 WHERE tenant = ? AND id = ?", (transaction.tenant, found.id))


def _mentioning(lens: Lens, family: Sequence[str]) -> tuple[list[Record], set[str]]:
    """The memories that name the entity, and the ids of those that may mean a namesake.

    The index is not enough here: it lacks earlier versions, expired memories and metadata.
    """
    keys = map(names.key, identity.names_of(lens, family))
    longest_words = {max(key.split(" "), key=len) for key in keys}
    certain: dict[str, bool] = {}
    for page in copying.pages(lens.view, MEMORIES):
        worded = [(record.id, cascade.all_words(record)) for record in map(Record._make, page)]
        likely = [(id, text) for id, text in worded if any(map(tokens.normalise(text).__contains__, longest_words))]
        for (id, _), found in zip(likely, names.mentioned(lens, [text for _, text in likely]), strict=True):
            if own := {names.key(mention.name) for mention in found if mention.entity == family[0]}:
                shared = {names.key(mention.name) for mention in found if mention.entity != family[0]}
                certain[id] = certain.get(id, False) or bool(own - shared)
    return memories.current(lens.view, "id", list(certain)), {id for id, sure in certain.items() if not sure}
