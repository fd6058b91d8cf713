"""Putting a tenant back as a backup has it, less whatever has been erased since."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from yoriai.ledger import copying, erasures, replies, snapshots
from yoriai.ledger.tables.core import EVENTS, TENANTS
from yoriai.ledger.tenant import Ledger, Transaction, View, new_epoch
from yoriai.lifecycle.erasure import replay
from yoriai.lifecycle.transfer import backups, withholding
from yoriai.model.entry import Progress
from yoriai.model.errors import Conflict
from yoriai.providers.cipher import Cipher


@dataclass
class Restoration:
    """One tenant's, from a scratch copy of the backup. Erased text is removed there, and never reaches the store."""

    copy: Ledger
    target: Ledger
    name: Path
    overwrite: bool
    undo_erasures: bool

    def __post_init__(self) -> None:
        backups.verify(self.copy, self.name)
        manifest = backups.manifest_of(self.copy)
        self.taken_at = manifest.at if manifest else self.copy.state().clock
        self._made_by = manifest.agent if manifest else None
        self.erased_again = Counter[str]()

    @property
    def is_erased(self) -> bool:
        """Whether the whole tenant has been erased since the backup."""
        return replay.tenant_erased_since(self._erasures(self.target), self.taken_at)

    def check(self, target: View) -> None:
        if not self.overwrite and _has_data(target):
            raise Conflict(
                f"Tenant {target.tenant!r} has data, which a restore would replace. Give overwrite=True "
                "(--overwrite), restore into another store, or merge the backup in with import."
            )
        if self._made_by and withholding.has_private_rows(target, besides=self._made_by):
            raise Conflict(
                f"{self._made_by!r} made this backup, so it lacks other agents' private rows, which a restore "
                "would destroy. Merge it in with import, or use a backup made with no agent."
            )

    def run(self, cipher: Cipher | None, progress: Progress | None) -> dict[str, int]:
        while True:
            recorded = self._erasures(self.target)
            if replay.tenant_erased_since(recorded, self.taken_at):
                raise Conflict(
                    f"Tenant {self.copy.tenant!r} was erased after this backup was made. "
                    "To bring it back all the same, give undo_erasures=True (--undo-erasures)."
                )
            self.erased_again += self.copy.write(partial(replay.replay, recorded=recorded, cipher=cipher))
            rows = self.target.write(partial(self._replace, applied=recorded, progress=progress))
            if rows is not None:
                return rows

    def _erasures(self, target: View) -> replay.Recorded:
        if self.undo_erasures:
            return {}
        # Under another name, the tenant still must not get back what was erased under its first.
        found = [erasures.recorded(View(target, name, None)) for name in (self.copy.tenant, target.tenant)]
        return {kind: found[0].get(kind, {}) | found[1].get(kind, {}) for kind in found[0] | found[1]}

    def _replace(
        self, target: Transaction, applied: replay.Recorded, progress: Progress | None
    ) -> dict[str, int] | None:
        """None if more has been erased meanwhile."""
        if self._erasures(target) != applied:
            return None
        self.check(target)
        tables = [table for table in copying.exported_tables() if table is not TENANTS]
        drops_ids = erasures.has_dropped_ids(target)
        copying.delete_rows(target, target.tenant, tables)
        snapshots.discard_all(target)
        replies.forget(target)
        if self.undo_erasures:
            erasures.cancel_since(target, self.taken_at)
        rows = copying.copy_rows(self.copy, target, target.tenant, tables, progress=progress).rows
        if drops_ids:
            erasures.drop_ids(target)
        before, after = target.state(), self.copy.state()
        # Neither the feed nor the clock goes back, so cursors from before the restore still see what comes next.
        forward = {"seq": max(before.seq, after.seq), "clock": max(before.clock, after.clock), "epoch": new_epoch()}
        target.update_state(**after._asdict() | forward)
        return rows


def _has_data(view: View) -> bool:
    tables = (table for table in copying.exported_tables() if table not in (TENANTS, EVENTS))
    return any(view.rows(f"SELECT 1 FROM {table.name} WHERE tenant = ? LIMIT 1", (view.tenant,)) for table in tables)
