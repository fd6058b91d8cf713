"""Reading the export format."""

import base64
from collections.abc import Iterable
from datetime import UTC
from itertools import islice
from typing import Any

import numpy as np

from yoriai.ledger import mutations, schema, vectors
from yoriai.ledger.tables.core import MEMORIES
from yoriai.ledger.tables.lifecycle import WORKING
from yoriai.ledger.tenant import Transaction
from yoriai.lifecycle import working
from yoriai.lifecycle.transfer import header
from yoriai.lifecycle.transfer.lines import AS_GIVEN, TIMES, Line, is_header, plain_tables
from yoriai.model import checks, clock
from yoriai.model.errors import FormatError, InvalidInput
from yoriai.store import drafts, spaces

_PYTHON_TYPES: dict[str, list[type]] = {"text": [str], "int": [int], "real": [int, float], "blob": [str]}


class Loader:
    """Checks an export's lines, and stores them in an empty tenant."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._tables = {table.name: table for table in plain_tables()}
        self._number = 1
        self._origins: dict[int, int] = {}
        self._last_versions: dict[str, tuple[int, str]] = {}

    def load(self, lines: Iterable[Line]) -> None:
        remaining = iter(lines)
        self._read_header(next(remaining, None))
        for line in remaining:
            self._number += 1
            try:
                if line["table"] == "end":
                    self._check_end(line, list(islice(remaining, 1)))
                    return
                self._read(line)
            except KeyError as error:
                raise self._refusal(f"{error} is missing.") from None
            except (TypeError, ValueError, OverflowError) as error:
                raise self._refusal(f"{error}".rstrip(".") + ".") from None
        raise self._refusal("The export is cut short here. Copy or export it again.")

    def _refusal(self, cause: str) -> InvalidInput:
        return InvalidInput(f"Line {self._number} of the export: {cause} Nothing was imported.")

    def _read_header(self, line: Line | None) -> None:
        if line is None or not is_header(line):
            raise self._refusal("It is not the header of a yoriai export. For plain memories, use import_rows.")
        if line.get("version") != schema.current_format():
            raise FormatError(f"This export has format {line.get('version')!r:.20}. Upgrade yoriai to read it.")
        try:
            space, settings = header.checked_space(line.get("model")), header.checked_settings(line.get("settings", {}))
            self._transaction.update_state(settings_json=settings, space_json=space and spaces.to_json(space))
        except (TypeError, InvalidInput) as error:
            raise self._refusal(f"Its model or its settings are not valid: {error}") from None

    def _check_end(self, line: Line, later: list[Line]) -> None:
        if later:
            raise InvalidInput("More lines follow the end mark. Import each export by itself.")
        if line["rows"] != self._number - 2:
            raise InvalidInput(f"It counts {line['rows']!r:.20} rows, but {self._number - 2} come before it.")
        for id, (_, status) in self._last_versions.items():
            if status == "deprecated":
                raise InvalidInput(f"The current version of {id!r} is missing.")

    def _read(self, line: Line) -> None:
        if line["table"] == MEMORIES.name:
            self._read_memory(line)
            return
        table = self._tables[checks.choice(line["table"], "table", self._tables)]
        checks.known_keys(line, ["table", *table.columns], "column")
        if table is WORKING:
            checks.choice(line.get("kind"), "kind", working.KINDS)
        row = [_decoded(line.get(column), column, kind) for column, kind in table.columns.items()]
        sql = f"{table.insert} ON CONFLICT DO NOTHING RETURNING 1"
        if not self._transaction.rows(sql, (self._transaction.tenant, *row)):
            raise InvalidInput("An earlier line has the same key.")

    def _read_memory(self, line: Line) -> None:
        transaction = self._transaction
        draft = drafts.draft({name: line.get(name) for name in AS_GIVEN} | {"id": line["id"]}, None, UTC)
        seq = transaction.take_seqs(1).start
        record = draft.record._replace(
            seq=seq,
            origin=self._origins.setdefault(checks.whole(line["position"], "position"), seq),
            owner=checks.optional_name(line.get("owner"), "owner"),
            version=checks.whole(line["version"], "version"),
            change=checks.name(line["change"], "change"),
            digest=int.from_bytes(bytes.fromhex(line["digest"])[:8], signed=True) if "digest" in line else None,
            status=checks.choice(line["status"], "status", ("active", "pending", "rejected", "deprecated")),
            kind=checks.choice(line["kind"], "kind", ("memory", "summary", "insight")),
            **{
                name: _moment(line[name], name)
                for name in TIMES
                if name in line or not MEMORIES.columns[name].endswith("?")
            },
        )
        if self._last_versions.get(record.id, (0, "deprecated")) != (record.version - 1, "deprecated"):
            raise InvalidInput(f"The versions of {record.id!r} are not in order from 1.")
        self._last_versions[record.id] = record.version, record.status
        mutations.insert(transaction, [record])
        if "vector" in line and (space := transaction.state().space):
            data = base64.b64decode(line["vector"], validate=True)
            if not data or len(data) % (4 * space.dimensions) or not np.isfinite(np.frombuffer(data, "<f4")).all():
                raise InvalidInput(f"Its vector is not made of {space.dimensions} finite numbers.")
            vectors.save(transaction, space.number, {seq: data})


def _moment(value: object, name: str) -> Any:
    return clock.to_micros(clock.parse_time(value, UTC, name))


def _decoded(value: Any, column: str, kind: str) -> Any:
    if value is None and kind.endswith("?"):
        return None
    kind = kind.rstrip("?")
    if type(value) not in _PYTHON_TYPES[kind]:
        raise InvalidInput(f"{column} must be {kind}, not {checks.shown(value)}.")
    return base64.b64decode(value, validate=True) if kind == "blob" else value
