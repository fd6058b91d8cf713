"""Erasing memories."""

from yoriai.api.handle import Handle
from yoriai.api.operations import operation
from yoriai.ledger import memories, mutations
from yoriai.ledger.tenant import Transaction
from yoriai.model import checks


class Erasing(Handle):
    @operation("write", destructive=True)
    def erase(self, id: str) -> int:
        """Erase a memory with all its versions."""

        def work(transaction: Transaction) -> int:
            return len(mutations.delete(transaction, [memories.require(transaction, checks.name(id, "id")).id]))

        versions = self._workspace.ledger.write(work)
        self._workspace.ledger.database.scrub()
        return versions
