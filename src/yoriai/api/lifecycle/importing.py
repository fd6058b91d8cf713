"""Importing files and rows."""

import codecs
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

from yoriai.api.operations import operation
from yoriai.api.paths import existing_path
from yoriai.api.provided import Provided
from yoriai.importers.items import Item, Options, Row
from yoriai.importers.survey import Survey, survey
from yoriai.ledger.tenant import Ledger
from yoriai.lifecycle.transfer import backups, lines, merging
from yoriai.lifecycle.transfer import files as stores
from yoriai.lifecycle.transfer.editions import Edition
from yoriai.lifecycle.transfer.folder import WHOLE_EXPORT
from yoriai.lifecycle.transfer.importing import Importer
from yoriai.lifecycle.transfer.loading import Loader
from yoriai.model import checks, limits
from yoriai.model.entry import Progress
from yoriai.model.errors import InvalidInput
from yoriai.model.transfer import BadRows, ImportReport, Problem
from yoriai.model.wording import listed

if TYPE_CHECKING:
    from yoriai.api.memory import Memory


class Importing(Provided):
    """Files are read and written through operations alone, so that it all works on a remote handle too."""

    @property
    def _whole(self) -> "Memory":
        return cast("Memory", self)

    @operation("write")
    def import_rows(
        self, rows: Iterable[dict[str, Any]], *, update: bool = False, progress: Progress | None = None
    ) -> ImportReport:
        """Add memories that may have been added before. Rows with no id are recognised by what they say.

        A bad row is listed in `problems`, and the rest are stored. With `update`, a row whose id
        the store has for a different memory becomes that memory's new version.
        """
        return Importer(self._workspace, update=checks.flag(update, "update")).run(_checked_rows(rows), progress)

    @operation("admin")
    def merge_rows(
        self, rows: Iterable[dict[str, Any]], *, skip_bad: bool = False, progress: Progress | None = None
    ) -> ImportReport:
        """Merge in the lines of an export, all or nothing. What the tenant already has stays as it is."""
        checks.flag(skip_bad, "skip_bad")
        with stores.scratch_store() as scratch:
            copy = Ledger(scratch, self._whole.tenant, None)
            copy.write(lambda transaction: Loader(transaction).load(_checked_rows(rows)))
            return merging.merge(self._workspace, copy, self._cipher, skip_bad=skip_bad, progress=progress)

    @operation("write", local=True)
    def import_(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        encoding: str = "utf-8",
        date_order: str | None = None,
        columns: dict[str, str] | None = None,
        user: str | None = None,
        mix_users: bool = False,
        from_tenant: str | None = None,
        update: bool = False,
        skip_bad: bool = False,
        progress: Progress | None = None,
    ) -> ImportReport:
        """Import a file or a folder. Importing it again adds nothing.

        It reads yoriai's exports and backups, JSON and JSON Lines, CSV, Markdown, text, mem0's
        get_all() output, the MCP memory server's file, and ChatGPT's conversations.json.
        """
        from yoriai.importers import files

        source = existing_path(path)
        options = reading_options(format, encoding, date_order, columns)
        if source.is_file() and stores.is_database(source):
            with stores.scratch_store(source) as scratch:
                copy = Ledger(scratch, stores.tenant_in(scratch, source, from_tenant or self._whole.tenant), None)
                backups.verify(copy, source)
                return self.merge_rows(lines.write(copy), skip_bad=skip_bad, progress=progress)
        if exported := files.read_export(source / WHOLE_EXPORT if source.is_dir() else source, options):
            return self.merge_rows(exported, skip_bad=skip_bad, progress=progress)
        found = survey(files.read(source, options), self._whole.agent, checks.optional_name(user, "user"))
        _check_users(found, user, checks.flag(mix_users, "mix_users"))
        if found.problems and not checks.flag(skip_bad, "skip_bad"):
            raise _refusal(found.problems, "Nothing was imported. Correct them, or give --skip-bad to import the rest.")
        report = self._import_memories(files.read(source, options), found, update, progress)
        self._import_graph(found, report)
        if report.problems and not skip_bad:
            raise _refusal(report.problems, f"The others are stored, and {report.added:,} memories were new.")
        return report

    def _import_memories(
        self, items: Iterable[Item], found: Survey, update: bool, progress: Progress | None
    ) -> ImportReport:
        places: list[str] = []
        edition = Edition()

        def entries() -> Iterator[dict[str, Any]]:
            for position, item in enumerate(items):
                if isinstance(item, Row) and position not in found.passed_over:
                    places.append(item.place)
                    if item.place.startswith(f"{item.entry.get('source')}, line ") and "title" in item.entry:
                        edition.note(item.entry)
                    yield item.entry

        report = self.import_rows(
            entries(), update=update, progress=progress and (lambda n, _: progress(n, found.rows))
        )
        refused = [Problem(places[int(one.place.removeprefix("row "))], one.cause) for one in report.problems]
        report.problems = [*found.problems, *refused]
        report.skipped, report.notices = dict(found.skipped), found.notices
        self._retire_earlier_editions(edition, report)
        return report

    def _retire_earlier_editions(self, edition: Edition, report: ImportReport) -> None:
        sources, dropped = edition.sources, []
        for start in range(0, len(sources), limits.FILTER_VALUES):
            stored = self._whole.entries({"source": {"$in": sources[start : start + limits.FILTER_VALUES]}})
            for old, new in edition.successions(stored):
                if new is None:
                    dropped.append(str(old.id))
                    continue
                with suppress(InvalidInput):  # someone has settled these two another way
                    report.superseded += self._whole.supersede(str(old.id), str(new.id)).outcome == "added"
        if dropped:
            report.notices.append(
                f"These memories came from a file of the same name, which does not have them now: {listed(dropped)}. "
                "If they are out of date, archive or erase them."
            )

    def _import_graph(self, found: Survey, report: ImportReport) -> None:
        added = Counter[str]()
        for entity in found.entities:
            try:
                stored = self._whole.entities.remember(entity.name, entity.properties, type=entity.type)
                added["entities"] += stored.outcome == "added"
            except InvalidInput as error:
                report.problems.append(Problem(entity.place, str(error)))
        if found.relations:
            stated = self._whole.facts.add_many(
                {"subject": one.subject, "predicate": one.predicate, "object": one.object} for one in found.relations
            )
            added["facts"] = stated.added
            report.problems += [Problem(found.relations[one.row].place, one.reason) for one in stated.refused]
        report.others = dict(+added)


def _checked_rows(rows: Iterable[dict[str, Any]]) -> Iterable[dict[str, Any]]:
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise InvalidInput(f"rows must be an iterable of dicts, not {type(rows).__name__}.")
    return rows


def reading_options(
    format: str | None, encoding: str, date_order: str | None, columns: Mapping[str, str] | None
) -> Options:
    from yoriai.importers import dates, fields, files

    try:
        "".encode(checks.name(encoding, "encoding"))
    except LookupError:
        raise InvalidInput(f"There is no encoding {encoding!r}. Use a name such as utf-8, cp1252 or cp932.") from None
    checks.json_object(columns or {}, "columns")
    return Options(
        format and checks.choice(format, "format", files.READERS),
        "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding,
        date_order and checks.choice(date_order, "date_order", dates.ORDERS),
        {name: checks.choice(role, f"The field for {name!r}", fields.ROLES) for name, role in (columns or {}).items()},
    )


def _check_users(found: Survey, user: str | None, mix_users: bool) -> None:
    users = list(map(repr, found.users))
    if user is not None and user not in found.users:
        raise InvalidInput(f"No row belongs to the user {user!r}. The users are: {listed(users) or 'none'}.")
    if len(users) > 1 and user is None and not mix_users:
        raise InvalidInput(
            f"The rows belong to {len(users):,} users: {listed(users)}. Nothing was imported. Give --user NAME to "
            "take one, --tenant-per-user to keep them apart, or --mix-users to put them all in this tenant."
        )


def _refusal(problems: list[Problem], outcome: str) -> BadRows:
    rows = "1 row" if len(problems) == 1 else f"{len(problems):,} rows"
    return BadRows(f"{rows} cannot be imported:\n  " + listed(problems, "\n  ") + f"\n{outcome}")
