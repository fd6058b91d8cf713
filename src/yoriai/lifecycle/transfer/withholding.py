"""What a copy leaves out: whatever has expired, and for an agent's copy, whatever is another's alone."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import orjson

from yoriai.inquiry import forgetting
from yoriai.inquiry.log import packing
from yoriai.ledger import copying, memories, query_use
from yoriai.ledger.database import Row, rows_in
from yoriai.ledger.departures import FENCE
from yoriai.ledger.table import Table
from yoriai.ledger.tables.core import EVENTS, MEMORIES, TENANTS
from yoriai.ledger.tables.queries import ARCHIVED_QUERIES, QUERIES
from yoriai.ledger.tenant import TenantState, View
from yoriai.model import clock


class Withholding:
    """A sieve for the rows of one unchanging view."""

    def __init__(self, view: View, agent: str | None) -> None:
        self._view, self._agent = view, agent
        self._hidden: defaultdict[str, set[str]] = defaultdict(set)
        self._hidden["memories"] = self._hidden_memories()
        self._hidden["facts"] = self._hidden_facts()
        self._hidden["entities"] = self._hidden_entities()
        self._seqs = {record.seq for record in memories.versions(view, list(self._hidden["memories"]))}

    def __call__(self, table: Table, page: list[Row]) -> list[Row]:
        if table is TENANTS:
            return [tuple(without_fence(TenantState(*row))) for row in page]
        columns = list(table.columns)
        hidden = [(columns.index(column), self._hidden[parent]) for column, parent in table.belongs_to.items()]
        if "id" in columns:
            hidden.append((columns.index("id"), self._hidden["memories" if table.name == "citations" else table.name]))
        for position, ids in hidden:
            page = [row for row in page if row[position] not in ids] if ids else page
        if table.name == "vectors":
            page = [row for row in page if row[columns.index("seq")] not in self._seqs]
        if self._agent is not None and "owner" in columns:
            owner = columns.index("owner")
            page = [row for row in page if row[owner] in (None, self._agent)]
        if table in (QUERIES, ARCHIVED_QUERIES) and self._hidden["memories"]:
            page = [self._query(dict(zip(columns, row, strict=True))) for row in page]
        return page

    def _query(self, record: dict[str, Any]) -> Row:
        """Without what it has of hidden memories: no later purge of the copy would know to remove it."""
        hidden = self._hidden["memories"]
        if not hidden.isdisjoint(query_use.linked_ids(record["edges"])):
            record["edges"] = forgetting.edges_without(record["edges"], hidden)
        with suppress(*packing.CORRUPT):
            if not hidden.isdisjoint(orjson.loads(record["quoted"] or "[]")):
                record["response"] = record["quoted"] = None
        return tuple(record.values())

    def _hidden_memories(self) -> set[str]:
        select = "SELECT id FROM memories WHERE tenant = ? AND status <> 'deprecated'"
        hidden = self._ids(f"{select} AND expires_at <= ?", clock.now())
        if self._agent is not None:
            restricted = "owner <> ? OR (status <> 'active' AND coalesce(agent, '') <> ?)"
            hidden |= self._ids(f"{select} AND ({restricted})", self._agent, self._agent)
        return hidden

    def _hidden_facts(self) -> set[str]:
        hidden = self._ids_among("SELECT fact FROM fact_sources WHERE tenant = ? AND memory IN ({})", "memories")
        if self._agent is not None:
            hidden |= self._ids("SELECT id FROM facts WHERE tenant = ? AND owner <> ?", self._agent)
        return hidden

    def _hidden_entities(self) -> set[str]:
        """Those that were never declared, and that only hidden facts name."""
        doubtful: set[str] = set()
        for side in ("subject", "object"):
            doubtful |= self._ids_among(f"SELECT {side} FROM facts WHERE tenant = ? AND id IN ({{}})", "facts")
        hidden = set()
        for root in doubtful:
            naming = "SELECT id FROM facts WHERE tenant = ? AND subject = ? UNION "
            naming += "SELECT id FROM facts WHERE tenant = ? AND object = ?"
            undeclared = self._ids("SELECT id FROM entities WHERE tenant = ? AND id = ? AND declared = 0", root)
            if undeclared and self._ids(naming, root, self._view.tenant, root) <= self._hidden["facts"]:
                hidden.add(root)
        merged = "SELECT id, root FROM entities WHERE tenant = ? AND merged_into IS NOT NULL"
        return hidden | {id for id, root in self._view.rows(merged, (self._view.tenant,)) if root in hidden}

    def _ids(self, sql: str, *parameters: object) -> set[str]:
        return {id for (id,) in self._view.rows(sql, (self._view.tenant, *parameters))}

    def _ids_among(self, sql: str, table: str) -> set[str]:
        return {id for (id,) in rows_in(self._view, sql, (self._view.tenant,), list(self._hidden[table])) if id}


def without_fence(state: TenantState) -> TenantState:
    """A copy that is taken while its tenant is being moved must not refuse writes as the tenant does."""
    settings = {key: value for key, value in state.settings.items() if key != FENCE}
    return state._replace(settings_json=orjson.dumps(settings, option=orjson.OPT_SORT_KEYS).decode())


def has_private_rows(view: View, besides: str) -> bool:
    """Whether some agent other than this one has rows that only it may see."""
    tests = [(table, "owner <> ?") for table in copying.exported_tables() if "owner" in table.columns]
    tests.append((MEMORIES, "status IN ('pending', 'rejected') AND coalesce(agent, '') <> ?"))
    return any(
        view.rows(f"SELECT 1 FROM {table.name} WHERE tenant = ? AND {test} LIMIT 1", (view.tenant, besides))
        for table, test in tests
        if table is not EVENTS
    )
