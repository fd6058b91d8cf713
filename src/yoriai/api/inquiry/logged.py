"""The one place that every question passes through."""

from typing import ClassVar

from yoriai.api.provided import Provided
from yoriai.inquiry.learning import Lessons
from yoriai.inquiry.log import settings
from yoriai.inquiry.log.reader import QueryLog
from yoriai.inquiry.tracking import Inquiry
from yoriai.inquiry.writer import Writer
from yoriai.model.errors import InvalidInput
from yoriai.providers.cipher import HOW_TO_GIVE_A_KEY


class Logged(Provided):
    _OPTIONS: ClassVar[tuple[str, ...]] = ("query_storage", "config")

    def _start(self) -> None:
        super()._start()
        workspace = self._workspace
        given = settings.stated(self._options.get("query_storage"), self._options.get("config"))
        chosen = settings.QueryStorage(**given)
        if chosen.encryption and self._cipher is None:
            raise InvalidInput(f"query_storage.encryption needs a key. {HOW_TO_GIVE_A_KEY}")
        settings.remember_policy(workspace.ledger, chosen.namespace, given)
        writer = Writer(workspace.ledger, chosen, self._cipher)
        self._log = QueryLog(workspace, writer)
        self._lessons = Lessons(self._log)
        # Whichever closes first, the handle or its storage, writes what is queued.
        workspace.storage.closers.add(writer.close)
        workspace.closers += [writer.close, lambda: workspace.storage.closers.discard(writer.close)]

    def _inquiry(self, kind: str, text: object) -> Inquiry:
        return Inquiry(self._log.writer, self._lessons, kind, text)
