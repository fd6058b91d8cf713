"""Running an erasure: its transaction, the clearing of files and services after it, and its receipt."""

from collections.abc import Callable
from pathlib import Path

from yoriai.ledger import erasures
from yoriai.ledger.tenant import Transaction
from yoriai.lifecycle.erasure.cascade import Removal
from yoriai.lifecycle.erasure.targets import may_erase
from yoriai.model import clock
from yoriai.model.erasure import Receipt
from yoriai.store.workspace import Workspace

_RETRY = "Run `yoriai scrub` again later."
_UNSCRUBBED = {
    "sqlite": f"The store's log still holds old pages, because a long read elsewhere is using them. {_RETRY}",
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

    try:
        removal = workspace.ledger.write(attempt)
    except _Rehearsed as rehearsal:
        return receipt(workspace, rehearsal.args[0], "dry run")
    if removal.counts:
        removal.unreached += [*clear(workspace), *unscrubbed_backups(workspace)]
    return receipt(workspace, removal, "erased" if removal.counts else "unchanged")


def clear(workspace: Workspace) -> list[str]:
    """Take what was deleted out of the vector service and the files, and name what still has it."""
    unreached = []
    service, database = workspace.storage.vector_service, workspace.ledger.database
    if service and not service.catch_up(workspace.ledger):
        unreached.append(f"The vector service is down, and still holds vectors. {_RETRY}")
    if not database.scrub():
        unreached.append(_UNSCRUBBED[database.dialect])
    return unreached


def unscrubbed_backups(workspace: Workspace) -> list[str]:
    return [
        f"The backup {Path(path).name} may hold it. Run `yoriai scrub --backups`."
        for path in erasures.backups(workspace.ledger)
    ]


def receipt(workspace: Workspace, removal: Removal, outcome: str) -> Receipt:
    return Receipt(
        outcome,
        clock.to_datetime(clock.now()),
        dict(removal.counts),
        [record.id for record in removal.removed if may_erase(workspace.agent, record)],
        [record.id for record in removal.restored if may_erase(workspace.agent, record)],
        removal.unreached,
    )
