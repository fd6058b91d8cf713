"""Working, short-term and archived memory."""

from collections.abc import Sequence
from typing import ClassVar

from yoriai.api.lifecycle.sessions import Session, Sessions
from yoriai.api.lifecycle.working import Working
from yoriai.api.memories.searching import Searching
from yoriai.api.operations import namespace, operation
from yoriai.lifecycle import archiving, working
from yoriai.model import checks
from yoriai.model.clock import Duration
from yoriai.model.lifecycle import Moved, named_ids


class Tiers(Searching):
    _OPTIONS: ClassVar[tuple[str, ...]] = ("working_tokens",)

    def _start(self) -> None:
        super()._start()
        self._working_tokens = checks.whole(
            self._options.get("working_tokens", working.DEFAULT_TOKENS), "working_tokens"
        )

    @namespace
    def working(self) -> Working:
        return Working(self._workspace.ledger, self._working_tokens)

    @namespace
    def sessions(self) -> Sessions:
        return Sessions(self._workspace, self._cipher, self.search)

    def session(self, id: str, *, idle: Duration | None = None) -> Session:
        """Short-term memory for one conversation. It ends on `end()`, or once it has gone unused for `idle`."""
        if idle is not None:
            self.sessions.start(id, idle=idle)
        return Session(self.sessions, checks.name(id, "id"))

    @operation("write")
    def archive(self, ids: Sequence[str]) -> Moved:
        """Move memories out of ordinary search. `search(archive=True)` still finds them."""
        wanted = named_ids(ids)
        records = self._workspace.ledger.write(lambda transaction: archiving.archive(transaction, wanted))
        return Moved.of([record.id for record in records], "archived")

    @operation("write")
    def unarchive(self, ids: Sequence[str]) -> Moved:
        """Bring memories back from the archive. If one was merged, its summary is taken apart."""
        wanted = named_ids(ids)
        records = self._workspace.ledger.write(lambda transaction: archiving.unarchive(transaction, wanted))
        return Moved.of([record.id for record in records], "restored")

    def _working_notes(self) -> list[str]:
        return [*super()._working_notes(), *(note.line for note in working.notes(self._workspace.ledger))]
