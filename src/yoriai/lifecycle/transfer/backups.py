"""Backups. Each is an ordinary SQLite store, whatever it was made from, with a manifest for each tenant."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import apsw

from yoriai.ledger import copying, erasures, schema
from yoriai.ledger.database import Connection
from yoriai.ledger.sqlite import SQLiteDatabase
from yoriai.ledger.tables import all_tables
from yoriai.ledger.tables.transfer import MANIFESTS
from yoriai.ledger.tenant import Ledger, Transaction, View
from yoriai.lifecycle.erasure import replay
from yoriai.lifecycle.erasure.cascade import Removal
from yoriai.lifecycle.transfer import files
from yoriai.lifecycle.transfer.withholding import Withholding
from yoriai.model import clock
from yoriai.model.entry import Progress
from yoriai.model.errors import Conflict, StorageError
from yoriai.model.transfer import Copy
from yoriai.providers.cipher import Cipher


class Manifest(NamedTuple):
    at: int
    clock: int
    format: int
    agent: str | None
    digest: str


def manifest_of(view: View) -> Manifest | None:
    rows = view.rows(f"SELECT {', '.join(MANIFESTS.columns)} FROM manifests WHERE tenant = ?", (view.tenant,))
    return Manifest(*rows[0]) if rows else None


def verify(view: View, name: Path) -> None:
    """SQLite's own check misses a changed byte in a text. A backup that was since used as a store has only that."""
    manifest = manifest_of(view)
    untouched = manifest and (manifest.clock, manifest.format) == (view.state().clock, schema.current_format())
    if manifest and untouched and copying.tally(view, copying.exported_tables()).digest != manifest.digest:
        raise StorageError(f"{name} is damaged: its rows are not those that were backed up. Use another backup.")


def write(ledgers: Sequence[Ledger], path: Path, overwrite: bool, progress: Progress | None) -> Copy:
    rows = Counter[str]()
    with files.replacing(path, overwrite) as draft:
        with closing(SQLiteDatabase(draft)) as backup:
            for ledger in ledgers:
                # Noted first, so that an erasure that runs meanwhile names this backup in its receipt.
                with suppress(StorageError):  # a full or read-only store is the one that most needs a backup
                    ledger.write(partial(erasures.note_backup, path=str(path)))
                rows.update(ledger.snapshot(partial(_copy, backup=backup, progress=progress)))
        files.seal(draft)
    tenants = [ledger.tenant for ledger in ledgers]
    return Copy(str(path), clock.to_datetime(clock.now()), tenants, dict(rows), any(one.agent for one in ledgers))


def _copy(source: View, backup: SQLiteDatabase, progress: Progress | None) -> dict[str, int]:
    def copy(connection: Connection) -> dict[str, int]:
        at = source.state().clock
        sieve = Withholding(source, source.agent)
        tally = copying.copy_rows(source, connection, source.tenant, copying.exported_tables(), sieve, progress)
        manifest = Manifest(at, at, schema.current_format(), source.agent, tally.digest)
        connection.rows(MANIFESTS.insert, (source.tenant, *manifest))
        return tally.rows

    return backup.write(copy)


def scrub_all(ledger: Ledger, cipher: Cipher | None, removal: Removal) -> None:
    """Apply the tenant's erasures to every backup of it that the store knows of."""
    recorded = erasures.recorded(ledger)
    paths = list(map(Path, erasures.backups(ledger)))
    files.remove_abandoned({path.parent for path in paths})
    for path in paths:
        forget = partial(erasures.forget_backup, tenant=ledger.tenant, path=str(path))
        try:
            if not path.is_file():
                removal.unreached.append(f"The backup {path.name} is gone. If it was moved, it may still hold data.")
                if path.parent.is_dir():  # otherwise it may be on another machine, or a disk that is not mounted
                    ledger.database.write(forget)
            elif not _scrub(path, ledger.tenant, recorded, cipher, removal):
                ledger.database.write(forget)
        except (StorageError, Conflict, apsw.Error) as error:
            removal.unreached.append(f"The backup {path.name} was not scrubbed: {error}")


def _scrub(path: Path, tenant: str, recorded: replay.Recorded, cipher: Cipher | None, removal: Removal) -> bool:
    """Returns whether the file is still a backup of the tenant."""
    with closing(SQLiteDatabase(path)) as database:
        backup = Ledger(database, tenant, None)
        if manifest := manifest_of(backup):
            verify(backup, path)  # a new digest must not vouch for old damage
            work = partial(_erase_from, manifest=manifest, recorded=recorded, cipher=cipher)
            removal.count(backup.write(work))
            if not database.scrub():
                raise Conflict("another process is reading it. Try again.")
        remains = manifest_of(backup) is not None
    with suppress(apsw.BusyError):  # whoever has it open keeps it in WAL mode
        files.seal(path)
    return remains


def _erase_from(
    copy: Transaction, manifest: Manifest, recorded: replay.Recorded, cipher: Cipher | None
) -> Counter[str]:
    if replay.tenant_erased_since(recorded, manifest.at):
        if copy.rows("SELECT 1 FROM memories WHERE tenant = ? AND created_at > ? LIMIT 1", (copy.tenant, manifest.at)):
            raise Conflict("it has been used as a store since. Erase the tenant there yourself.")
        copying.delete_rows(copy, copy.tenant, all_tables())
        return Counter(tenants=1)
    counts = replay.replay(copy, recorded, cipher)
    erasures.drop_ids(copy)  # nobody follows a backup's feed
    copy.save_state()
    digest = copying.tally(copy, copying.exported_tables()).digest
    sql = "UPDATE manifests SET clock = ?, format = ?, digest = ? WHERE tenant = ?"
    copy.rows(sql, (copy.state().clock, schema.current_format(), digest, copy.tenant))
    return counts
