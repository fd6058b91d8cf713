"""The handle that users hold."""

from types import TracebackType
from typing import Self

from yoriai.api.access import Access
from yoriai.api.graph.group import Graph
from yoriai.api.inquiry.asking import Asking
from yoriai.api.lifecycle.erasing import Erasing
from yoriai.api.lifecycle.group import Lifecycle
from yoriai.api.lifecycle.transfer import Transfer
from yoriai.api.memories.configuring import Configuring
from yoriai.api.memories.records import Records
from yoriai.api.operations import Operation, operations_of
from yoriai.store.storage import Storage


class Memory(Records, Asking, Graph, Lifecycle, Erasing, Transfer, Configuring, Access):
    """One agent's handle on one tenant. Make it with `yoriai.open`. It is safe to share between threads."""

    @property
    def tenant(self) -> str:
        return self._workspace.tenant

    @property
    def agent(self) -> str | None:
        return self._workspace.agent

    @property
    def storage(self) -> Storage:
        """Pass this to `yoriai.open` for another agent or tenant that shares the connections and indexes."""
        return self._workspace.storage

    def close(self) -> None:
        """Finish any queued work. A storage that was passed in stays open."""
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Memory {self._workspace.ledger.database.location} tenant={self.tenant!r} agent={self.agent!r}>"


def operations() -> dict[str, Operation]:
    return operations_of(Memory)
