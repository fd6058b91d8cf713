"""Backup, restore and export."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import orjson

from yoriai.api.lifecycle.importing import Importing
from yoriai.api.operations import operation
from yoriai.api.paths import checked_path, existing_path
from yoriai.inquiry.writer import flush_tenant
from yoriai.ledger.tenant import Ledger, View
from yoriai.lifecycle.transfer import backups, files, lines
from yoriai.lifecycle.transfer import folder as browsable
from yoriai.lifecycle.transfer.restoring import Restoration
from yoriai.model import checks, clock
from yoriai.model.entry import Progress
from yoriai.model.errors import Conflict, InvalidInput
from yoriai.model.transfer import Copy, Restored


class Transfer(Importing):
    @operation("read", local=True)
    def backup(
        self,
        path: str | os.PathLike[str],
        *,
        all_tenants: bool = False,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> Copy:
        """Copy this tenant to a SQLite file, and verify the copy. Others can go on writing meanwhile.

        An agent's handle leaves out other agents' private rows. `all_tenants` copies the whole store.
        """
        workspace, storage = self._workspace, self._workspace.storage
        flush_tenant(workspace)
        tenants = storage.tenants() if self._for_all_tenants(all_tenants) else [workspace.tenant]
        ledgers = [storage.ledger(tenant, workspace.agent) for tenant in tenants]
        return backups.write(ledgers, self._outside_the_store(path), checks.flag(overwrite, "overwrite"), progress)

    @operation("admin", local=True)
    def restore(
        self,
        path: str | os.PathLike[str],
        *,
        overwrite: bool = False,
        from_tenant: str | None = None,
        all_tenants: bool = False,
        undo_erasures: bool = False,
        progress: Progress | None = None,
    ) -> Restored:
        """Put this tenant back as a backup has it. What this store has erased since stays erased.

        A tenant that has data is replaced only with `overwrite`. `from_tenant` is its name in the
        backup, if that differs. `all_tenants` restores every tenant that the backup has.
        """
        source, workspace, storage = existing_path(path), self._workspace, self._workspace.storage
        flags = checks.flag(overwrite, "overwrite"), checks.flag(undo_erasures, "undo_erasures")
        flush_tenant(workspace)
        with files.scratch_store(source) as scratch:
            if self._for_all_tenants(all_tenants):
                names = {tenant: tenant for tenant in files.tenants_in(scratch)}
            else:
                names = {workspace.tenant: files.tenant_in(scratch, source, from_tenant or workspace.tenant)}
            steps = [
                Restoration(Ledger(scratch, theirs, None), storage.ledger(ours, None), source, *flags)
                for ours, theirs in names.items()
            ]
            erased_again = Counter(tenants=sum(step.is_erased for step in steps) if all_tenants else 0)
            taken_at = min((step.taken_at for step in steps), default=0)
            steps = [step for step in steps if not (all_tenants and step.is_erased)]
            for step in steps:
                step.check(step.target)
            rows = Counter[str]()
            for step in steps:
                rows.update(step.run(self._cipher, progress))
                erased_again += step.erased_again
                storage.erase_from_services(step.target)
        tenants = [step.target.tenant for step in steps]
        return Restored(tenants, clock.to_datetime(taken_at), dict(rows), dict(+erased_again))

    @operation("admin")
    def export_rows(self) -> Iterator[dict[str, Any]]:
        """Stream the lines of an export, which `merge_rows` reads. They show the tenant at one moment."""
        flush_tenant(self._workspace)
        return _unspooled(self._workspace.ledger.snapshot(_spool))

    @operation("admin", local=True)
    def export(
        self,
        path: str | os.PathLike[str],
        *,
        folder: str | None = None,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> Copy:
        """Write all that this tenant has as JSON Lines, which `import` reads into any back end.

        With `folder` set to "json" or "yaml", it writes a folder with a file for each session and
        entity. An agent's handle leaves out other agents' private rows.
        """
        target, counts = self._outside_the_store(path), Counter[str]()
        style = None if folder is None else checks.choice(folder, "folder", browsable.STYLES)

        def saved_in(file: Path) -> Iterator[dict[str, Any]]:
            file.touch(0o600)
            with file.open("wb") as output:
                for number, line in enumerate(self.export_rows()):
                    output.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
                    counts[line["table"]] += 1
                    if progress:
                        progress(number, None)
                    yield line

        with files.replacing(target, checks.flag(overwrite, "overwrite")) as draft:
            if style:
                draft.mkdir(0o700)
                browsable.write(saved_in(draft / browsable.WHOLE_EXPORT), draft, style)
            else:
                for _ in saved_in(draft):
                    pass
        del counts["header"], counts["end"]
        return Copy(
            str(target),
            clock.to_datetime(clock.now()),
            [self._whole.tenant],
            dict(counts),
            self._whole.agent is not None,
        )

    def _for_all_tenants(self, all_tenants: bool) -> bool:
        if checks.flag(all_tenants, "all_tenants") and self._whole.agent is not None:
            raise InvalidInput("The whole store is an administrator's to copy. Open it with no agent.")
        return all_tenants

    def _outside_the_store(self, path: object) -> Path:
        target, workspace = checked_path(path).resolve(), vars(self).get("_workspace")
        if workspace and target == Path(workspace.ledger.database.location).resolve():
            raise Conflict(f"{target} is the store itself. Choose another path.")
        return target


def _spool(view: View) -> IO[bytes]:
    """A slow reader would otherwise keep the snapshot open, and with it the old pages that an erasure must clear."""
    with files.scratch_errors():
        spool = tempfile.TemporaryFile()  # noqa: SIM115
        spool.writelines(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in lines.write(view))
        spool.seek(0)
    return spool


def _unspooled(spool: IO[bytes]) -> Iterator[dict[str, Any]]:
    with spool:
        yield from map(orjson.loads, spool)
