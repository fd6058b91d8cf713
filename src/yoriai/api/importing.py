"""Importing files and rows."""

import codecs
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from yoriai.api.operations import operation
from yoriai.api.provided import Provided
from yoriai.importers.items import Options, Row
from yoriai.importers.survey import Survey, listed, survey
from yoriai.lifecycle.transfer.importing import Importer
from yoriai.model import checks
from yoriai.model.entry import Progress
from yoriai.model.errors import InvalidInput, NotFound
from yoriai.model.transfer import BadRows, ImportReport, Problem


class Importing(Provided):
    @property
    def agent(self) -> str | None:
        return self._workspace.agent

    @operation("write")
    def import_rows(
        self, rows: Iterable[dict[str, Any]], *, update: bool = False, progress: Progress | None = None
    ) -> ImportReport:
        """Add memories that may have been added before. Rows with no id are recognised by what they say.

        A bad row is listed in `problems`, and the rest are stored. With `update`, a row whose id
        the store has for a different memory becomes that memory's new version.
        """
        if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
            raise InvalidInput(f"rows must be an iterable of dicts, not {type(rows).__name__}.")
        return Importer(self._workspace, update=checks.flag(update, "update")).run(rows, progress)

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
        found = survey(files.read(source, options), self.agent, checks.optional_name(user, "user"))
        _check_users(found, user, checks.flag(mix_users, "mix_users"))
        if found.problems and not checks.flag(skip_bad, "skip_bad"):
            raise _refusal(found.problems, "Nothing was imported. Correct them, or give --skip-bad to import the rest.")
        places: list[str] = []

        def entries() -> Iterator[dict[str, Any]]:
            for position, item in enumerate(files.read(source, options)):
                if isinstance(item, Row) and position not in found.passed_over:
                    places.append(item.place)
                    yield item.entry

        counting = {"progress": lambda done, _: progress(done, found.rows)} if progress else {}
        report = self.import_rows(entries(), update=update, **counting)
        refused = [Problem(places[int(one.place.removeprefix("row "))], one.cause) for one in report.problems]
        report.problems = [*found.problems, *refused]
        report.skipped, report.notices = dict(found.skipped), found.notices
        if report.problems and not skip_bad:
            raise _refusal(report.problems, f"The others are stored: {report.added:,} were new.")
        return report


def checked_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InvalidInput(f"path must be text or a Path, not {type(path).__name__}.")
    return Path(checks.text(os.fspath(path), "path")).expanduser().absolute()


def existing_path(path: object) -> Path:
    if not (found := checked_path(path)).exists():
        raise NotFound(f"There is no file at {found}. Check the path.")
    return found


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
