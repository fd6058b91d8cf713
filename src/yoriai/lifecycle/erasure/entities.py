"""Erasing an entity, and on request the memories that name it."""

from collections.abc import Iterable, Iterator, Sequence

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

# Kinds in the record of erasures. The last is followed by the agent's name.
FACT, PURGED, ERASED_BY = "fact", "entity", "entity by "


def remove(
    transaction: Transaction, reference: str, cipher: Cipher | None, *, mentions: bool | None, all_agents: bool = False
) -> Removal:
    if all_agents:
        reveal(transaction, reference)
    lens = Lens(transaction, cipher)
    family = identity.family(lens, identity.require(lens, reference).id)
    is_certain = _mentioning(lens, family, _memory_texts(lens))
    mentioning = memories.current(transaction, "id", list(is_certain))
    reached, unreached = targets.within_reach(transaction, mentioning, all_agents)
    facts = _mentioning(lens, family, forgetting.values_besides(lens, family[0], all_agents=all_agents))
    derived = [record.id for record in reached if record.kind != "memory"]
    written = [record for record in reached if record.kind == "memory"]
    if (written or facts) and mentions is None:
        counts = (f"{len(some):,} {what}" for some, what in ((written, "memories"), (facts, "other facts")) if some)
        raise InvalidInput(
            f"{' and '.join(counts)} mention {reference!r}. Say whether they go too, with mentions=True or False "
            "(--mentions or --no-mentions). Nothing was erased."
        )
    erased = sorted(record.id for record in written if mentions and is_certain[record.id])
    erased_facts = [id for id, certain in facts.items() if mentions and certain]
    kept = {
        "memories": sorted({record.id for record in written}.difference(erased)),
        "facts": sorted(facts.keys() - erased_facts),
    }

    forgotten = forgetting.forget_entity(transaction, reference, cipher, all_agents=all_agents)
    naming = forgetting.forget_facts(transaction, erased_facts, cipher)
    erasures.record(transaction, FACT, map(erasures.fingerprint, erased_facts))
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
    removal.count(naming.counts)
    why = "bear a name that another entity has too" if mentions else "mention it"
    removal.unreached += [f"These {what} {why}, and were kept: {listed(ids)}." for what, ids in kept.items() if ids]
    return removal


def reveal(transaction: Transaction, reference: str) -> None:
    """Let an entity be found although only agents' private facts name it. Use it only just before erasing."""
    candidates = [one._replace(known=True) for one in identity.candidates(Lens(transaction), reference)]
    if found := identity.choose(reference, candidates):
        transaction.rows("UPDATE entities SET declared = 1 WHERE tenant = ? AND id = ?", (transaction.tenant, found.id))


def _memory_texts(lens: Lens) -> Iterator[list[tuple[str, str]]]:
    """The index is not enough here: it lacks earlier versions, expired memories and metadata."""
    for page in copying.pages(lens.view, MEMORIES):
        yield [(record.id, cascade.all_words(record)) for record in map(Record._make, page)]


def _mentioning(lens: Lens, family: Sequence[str], pages: Iterable[list[tuple[str, str]]]) -> dict[str, bool]:
    """The id of each text that names the entity, and whether it cannot mean a namesake instead."""
    keys = map(names.key, identity.names_of(lens, family))
    longest_words = {max(key.split(" "), key=len) for key in keys}
    certain: dict[str, bool] = {}
    for page in pages:
        likely = [(id, text) for id, text in page if any(map(tokens.normalise(text).__contains__, longest_words))]
        for (id, _), found in zip(likely, names.mentioned(lens, [text for _, text in likely]), strict=True):
            if own := {names.key(mention.name) for mention in found if mention.entity == family[0]}:
                shared = {names.key(mention.name) for mention in found if mention.entity != family[0]}
                certain[id] = certain.get(id, False) or bool(own - shared)
    return certain
