"""The graph as one agent sees it, at one moment of record time. Who may see what is decided here."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import Any

from yoriai.ledger import memories
from yoriai.ledger.database import Row, rows_in
from yoriai.ledger.tenant import Transaction, View
from yoriai.model import clock
from yoriai.model.validity import FOREVER
from yoriai.providers.cipher import Cipher

_PARAMETER = re.compile(r":([a-z][a-z0-9_]*)")
_NOBODY = " "  # no agent can have this name
_numbers = count()
_READABLE = re.sub(r"\?", lambda _: f":reader{next(_numbers)}", memories.VISIBLE)


def readable(memory_id: str) -> str:
    return f"EXISTS (SELECT 1 FROM memories WHERE tenant = :tenant AND id = {memory_id} AND {_READABLE})"


def visible(statement: str) -> str:
    """Sources are judged on each read, so a fact follows them as they expire, are verified or are renewed."""
    return f"""({statement}.owner IS NULL OR {statement}.owner = :agent)
        AND ({statement}.sources IS NULL OR NOT EXISTS (
            SELECT 1 FROM fact_sources cited WHERE cited.tenant = {statement}.tenant AND cited.fact = {statement}.id
                AND NOT {readable("cited.memory")}))"""


def recorded(statement: str) -> str:
    return f"{statement}.recorded_at <= :known_at AND {statement}.retired_at > :known_at"


def believed(statement: str) -> str:
    return f"{recorded(statement)} AND {visible(statement)}"


def known(entity: str) -> str:
    """An entity that only facts name is hidden from whoever can see none of them."""
    named = "EXISTS (SELECT 1 FROM facts said WHERE said.tenant = {0}.tenant AND said.{1} = {0}.id AND {2})"
    as_subject, as_object = (named.format(entity, side, visible("said")) for side in ("subject", "object"))
    return f"({entity}.declared = 1 OR {as_subject} OR {as_object})"


class Lens:
    """Runs SQL with `:named` parameters, supplying those that the conditions above use."""

    def __init__(self, view: View, cipher: Cipher | None = None) -> None:
        state = view.state()
        self.view = view
        self.cipher = cipher
        self.zone = state.zone
        # A fact that was set a moment ago holds now, even if the clock has stepped back since.
        self.now = max(clock.now(), state.clock)
        self._parameters = {
            "tenant": view.tenant,
            "agent": view.agent or "",
            "known_at": FOREVER - 1,
            **{f"reader{number}": value for number, value in enumerate(memories.visible(view))},
        }

    def rows(self, sql: str, **values: Any) -> list[Row]:
        return self.view.rows(*self._bind(sql, values))

    def rows_in(self, sql: str, among: Sequence[Any], /, **values: Any) -> Iterator[Row]:
        """The last parameter of `sql` is written `IN ({})`."""
        return rows_in(self.view, *self._bind(sql, values), among)

    def public(self) -> "Lens":
        """What every agent sees."""
        return Lens(View(self.view, self.view.tenant, _NOBODY), self.cipher)

    def rewind(self, known_at: int) -> None:
        """See what the store believed at that time."""
        self._parameters["known_at"] = known_at

    def _bind(self, sql: str, values: dict[str, Any]) -> tuple[str, list[Any]]:
        positional, names = _compile(sql)
        return positional, list(map((self._parameters | values).__getitem__, names))


class Pen(Lens):
    """A lens that also writes."""

    def __init__(self, transaction: Transaction, cipher: Cipher | None = None) -> None:
        super().__init__(transaction, cipher)
        self.transaction = transaction
        self.now = transaction.state().clock
        self.concealed: list[tuple[str, str]] = []
        """Each predicate and value that was stored openly, and that this pen has made sensitive."""

    def tick(self) -> int:
        """Move to the next instant of record time, so that statements in one transaction keep their order."""
        self.now = self.transaction.state().clock + 1
        self.transaction.update_state(clock=self.now)
        return self.now


@lru_cache(maxsize=1024)
def _compile(sql: str) -> tuple[str, list[str]]:
    # SQLite plans a statement anew each time that a bare parameter is bound as its limit.
    sql = sql.replace("LIMIT :most", "LIMIT :most + 0")
    return " ".join(_PARAMETER.sub("?", sql).split()), _PARAMETER.findall(sql)
