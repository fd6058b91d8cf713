"""Short-term memory: what a conversation needs while it lasts."""

from collections.abc import Sequence
from typing import Any

import orjson

from yoriai.ledger import memories, mutations
from yoriai.ledger.records import Record
from yoriai.ledger.tenant import Ledger, Transaction, View
from yoriai.lifecycle import revising
from yoriai.lifecycle.erasure import cascade
from yoriai.lifecycle.erasure.cascade import Removal
from yoriai.model import checks, clock
from yoriai.model.entry import MemoryEntry
from yoriai.model.errors import InvalidInput, NotFound
from yoriai.model.lifecycle import SessionInfo
from yoriai.providers.cipher import Cipher
from yoriai.store import admission, drafts, lifetimes, writing
from yoriai.store.batches import Stored
from yoriai.store.workspace import Workspace

ITEM = "session_item"
"""The metadata key that marks a memory as "state", a "task" or a "tool_result"."""


def as_text(value: object, name: str) -> str:
    return value if isinstance(value, str) and value.strip() else checks.json_text(value, name)


def held(view: View, session: str) -> list[Record]:
    return [record for record in memories.short_term(view, session) if record.is_readable_by(view.agent)]


def items(view: View, session: str, item: str) -> dict[str, tuple[Record, Any]]:
    """The session's state or tasks by key, each with its value."""
    parsed = ((record, orjson.loads(record.metadata)) for record in held(view, session) if ITEM in record.metadata)
    return {str(own.get("key")): (record, own.get("value")) for record, own in parsed if own.get(ITEM) == item}


def put(workspace: Workspace, session: str, item: str, key: str, value: Any, content: str) -> MemoryEntry:
    """Add an item, or revise the one with this key. Two agents that add it at once make one."""
    metadata = {ITEM: item, "key": key, "value": value}
    while key not in (existing := items(workspace.ledger, session, item)):
        entry = MemoryEntry(content, metadata, session=session, tier="short_term")
        batch = writing.prepare(workspace, [drafts.draft(entry, workspace.agent, workspace.zone)])

        def add(transaction: Transaction, batch: writing.Batch = batch) -> Stored | None:
            return None if key in items(transaction, session, item) else writing.store(transaction, batch)

        if stored := workspace.ledger.write(add):
            writing.finish(workspace, batch, stored)
            return stored.only_entry()
    touch(workspace.ledger, session)
    return revising.revise(workspace, existing[key][0].id, {"content": content, "metadata": metadata}, None)


def touch(ledger: Ledger, session: str) -> None:
    """Reading a session keeps it alive, but starts none."""
    lease = lifetimes.session_lease(ledger, session)
    if lease and lease[1] > clock.now() and lifetimes.needs_renewal(lease):
        ledger.write(lambda transaction: lifetimes.keep_alive(transaction, session))


def start(ledger: Ledger, session: str, idle: float | None) -> SessionInfo:
    lease = lifetimes.session_lease(ledger, session)
    if lease is None or lifetimes.needs_renewal(lease, idle):
        ledger.write(lambda transaction: lifetimes.keep_alive(transaction, session, idle))
    return _described(ledger, "AND s.id = ?", session)[0]


def live(view: View) -> list[SessionInfo]:
    """A session that holds nothing for this agent is left out, because even its name may be private."""
    return [info for info in _described(view, "AND s.expires_at > ?", clock.now()) if info.memories]


def promote(transaction: Transaction, session: str, ids: Sequence[str], metadata: dict[str, Any]) -> list[Record]:
    records = memories.require_all(transaction, ids)
    for record in records:
        if record.session != session:
            raise NotFound(f"Memory {record.id!r} is not in session {session!r}.")
    for source in memories.current(transaction, "id", [id for record in records for id in record.source_ids]):
        if source.tier == "short_term" and source.id not in ids:
            raise InvalidInput(
                f"What you promote would end with its short-term source {source.id!r}. Promote that too."
            )
    policy, promoted = admission.policy_of(transaction.state()), []
    for record in (record for record in records if record.tier == "short_term"):
        merged = checks.json_object({**orjson.loads(record.metadata), **metadata}, "metadata")
        if policy:
            admission.check_metadata(policy, record._replace(metadata=merged))
        changes = {"tier": "long_term", "metadata": merged, "ttl": None, "expires_at": None}
        promoted += mutations.restate(transaction, [record], "promoted", **changes)
    lifetimes.follow_policy(transaction, promoted)
    lifetimes.pass_on(transaction, promoted)
    return promoted


def end(transaction: Transaction, session: str, cipher: Cipher | None) -> Removal:
    """What is private to other agents stays until the session's idle time runs out."""
    records = memories.short_term(transaction, session)
    own = [record.id for record in records if record.owner in (None, transaction.agent)]
    if not own and lifetimes.session_lease(transaction, session) is None:
        raise NotFound(f"There is no session {session!r} in tenant {transaction.tenant!r}.")
    if len(own) == len(records):
        transaction.rows("DELETE FROM sessions WHERE tenant = ? AND id = ?", (transaction.tenant, session))
    return cascade.remove(transaction, own, cipher, recorded=False)


def _described(view: View, condition: str, value: object) -> list[SessionInfo]:
    rows = view.rows(
        f"""SELECT s.id, s.idle, s.expires_at, (
                SELECT count(*) FROM memories AS m
                WHERE m.tenant = s.tenant AND tier = 'short_term' AND session = s.id AND {memories.VISIBLE}
            ) FROM sessions AS s WHERE s.tenant = ? {condition} ORDER BY s.id""",
        (*memories.visible(view), view.tenant, value),
    )
    return [SessionInfo(id, idle, clock.to_datetime(expires_at), count) for id, idle, expires_at, count in rows]
