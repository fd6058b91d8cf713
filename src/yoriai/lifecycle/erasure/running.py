"""Running an erasure: its transaction, the clearing of files and services after it, and its receipt."""

from collections.abc import Callable
from pathlib import Path

from yoriai.inquiry.writer import flush_tenant
from yoriai.ledger import erasures
from yoriai.ledger.tenant import Transaction
from yoriai.lifecycle.erasure.cascade import Removal
from yoriai.model import clock
from yoriai.model.erasure import Receipt
from yoriai.model.wording import listed
from yoriai.store.workspace import Workspace

_RETRY = "Run `yoriai scrub` later."
_UNSCRUBBED = {
    "sqlite": f"The store's log still holds it, because a long read is using it or the disk is full. {_RETRY}",
    "postgres": "PostgreSQL keeps dead rows until VACUUM FULL, and its WAL, replicas and base backups hold them too.",
}


class _Rehearsed(Exception):
    """Undoes a dry run's transaction, and carries out what it did."""


def run(workspace: Workspace, work: Callable[[Transaction], Removal], *, dry_run: bool = False) -> Receipt:
    def attempt(transaction: Transaction) -> Removal:
        removal = work(transaction)
        if dry_run:
            raise _Rehearsed(removal)
        return removal

    flush_tenant(workspace)
    try:
        removal = workspace.ledger.write(attempt)
    except _Rehearsed as rehearsal:
        return receipt(workspace, rehearsal.args[0], "dry run")
    if removal.counts:
        removal.unreached += [*clear(workspace), *unscrubbed_backups(workspace)]
    return receipt(workspace, removal, "erased" if removal.counts else "unchanged")


def clear(workspace: Workspace) -> list[str]:
    """Take what was deleted out of vector services and the files, and name what still has it."""
    ledger = workspace.ledger
    services = workspace.storage.erase_from_services(ledger)
    unreached = [f"{service} was not reached, and still holds vectors. {_RETRY}" for service in services]
    if workspace.storage.vector_service:
        unreached.append("The search service keeps deleted embeddings, though no text, until it compacts its files.")
    if not ledger.database.scrub():
        unreached.append(_UNSCRUBBED[ledger.database.dialect])
    return unreached


def unscrubbed_backups(workspace: Workspace) -> list[str]:
    names = [Path(path).name for path in reversed(erasures.backups(workspace.ledger))]
    return [f"These backups may hold it: {listed(names)}. Run `yoriai scrub --backups`."] if names else []


def receipt(workspace: Workspace, removal: Removal, outcome: str) -> Receipt:
    return Receipt(
        outcome,
        clock.to_datetime(clock.now()),
        dict(removal.counts),
        [record.id for record in removal.removed if record.is_readable_by(workspace.agent)],
        [record.id for record in removal.restored if record.is_readable_by(workspace.agent)],
        removal.unreached,
    )
