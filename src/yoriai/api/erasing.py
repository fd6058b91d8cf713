"""Erasing memories, entities, queries and whole tenants."""

from collections.abc import Sequence

from yoriai.api.operations import operation
from yoriai.api.provided import Provided
from yoriai.ledger.tenant import Transaction
from yoriai.lifecycle.erasure import cascade, running, targets
from yoriai.lifecycle.erasure.cascade import Removal
from yoriai.model import checks, limits
from yoriai.model import filters as filter_language
from yoriai.model.erasure import Receipt
from yoriai.model.errors import InvalidInput
from yoriai.model.filters import Filters


class Erasing(Provided):
    @operation("write", destructive=True)
    def erase(
        self, id: str | None = None, *, ids: Sequence[str] = (), filters: Filters | None = None, dry_run: bool = False
    ) -> Receipt:
        """Erase one memory, several, or a filter's matches, with all that was derived from them.

        It cannot be undone. `dry_run` gives the receipt and erases nothing.
        """
        if (id is not None) + (ids not in ((), [])) + (filters is not None) != 1:
            raise InvalidInput("Say what to erase: give one of id, ids and filters.")
        if filters is not None:
            return self._erase_matches(filters, dry_run, all_agents=False)
        named = checks.names(ids, "ids", limits.FILTER_VALUES) if id is None else [checks.name(id, "id")]

        def work(transaction: Transaction) -> Removal:
            targets.require(transaction, named)
            return cascade.remove(transaction, named, self._cipher)

        return running.run(self._workspace, work, dry_run=checks.flag(dry_run, "dry_run"))

    def _erase_matches(self, filters: Filters, dry_run: bool, *, all_agents: bool) -> Receipt:
        workspace = self._workspace
        filter = filter_language.parse(filters, workspace.zone)
        if filter is None:
            raise InvalidInput("An empty filter matches everything. To erase it all, use erase_tenant.")
        matches = targets.Matches(workspace.ledger, filter)

        def work(transaction: Transaction) -> Removal:
            found = [r.id for r in matches.now(transaction) if all_agents or targets.may_erase(workspace.agent, r)]
            return cascade.remove(transaction, found, self._cipher)

        return running.run(workspace, work, dry_run=checks.flag(dry_run, "dry_run"))
