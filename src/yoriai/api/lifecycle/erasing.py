"""Erasing memories, entities, queries and whole tenants."""

from collections.abc import Callable, Sequence
from contextvars import Context
from functools import partial

from yoriai.api.operations import operation
from yoriai.api.provided import Provided
from yoriai.ledger import erasures
from yoriai.ledger.tenant import Transaction
from yoriai.lifecycle.erasure import entities, running, targets, wholes
from yoriai.lifecycle.erasure.cascade import Removal
from yoriai.lifecycle.transfer import backups as backup_files
from yoriai.model import checks, clock, limits
from yoriai.model import filters as filter_language
from yoriai.model.clock import When
from yoriai.model.erasure import Receipt
from yoriai.model.errors import InvalidInput, NotFound
from yoriai.model.filters import Filters


class Erasing(Provided):
    @operation("write", destructive=True)
    def erase(
        self, id: str | None = None, *, ids: Sequence[str] = (), filters: Filters | None = None, dry_run: bool = False
    ) -> Receipt:
        """Erase one memory, several, or a filter's matches, with all that was derived from them.

        It cannot be undone. `dry_run` gives the receipt and erases nothing.
        """
        named = checks.names(ids, "ids", limits.FILTER_VALUES)
        _one_of(id=id is not None, ids=bool(named), filters=filters is not None)
        if filters is not None:
            return self._erase(partial(self._matches(filters).remove, cipher=self._cipher, all_agents=False), dry_run)
        named = named or [checks.name(id, "id")]
        return self._erase(partial(targets.remove_named, ids=named, cipher=self._cipher), dry_run)

    @operation("write", destructive=True)
    def erase_entity(self, entity: str, *, mentions: bool | None = None, dry_run: bool = False) -> Receipt:
        """Erase an entity with its names, properties and facts, and the logged questions that name it.

        If memories mention it, `mentions` must say whether they are erased too.
        """
        reference, choice = (
            checks.name(entity, "entity"),
            None if mentions is None else checks.flag(mentions, "mentions"),
        )
        return self._erase(partial(entities.remove, reference=reference, cipher=self._cipher, mentions=choice), dry_run)

    @operation("write", destructive=True)
    def erase_queries(
        self, *, ids: Sequence[str] = (), before: When | None = None, all: bool = False, dry_run: bool = False
    ) -> Receipt:
        """Erase logged queries with their responses and ratings: some, those before a time, or all."""
        named = checks.names(ids, "ids", limits.FILTER_VALUES)
        _one_of(ids=bool(named), before=before is not None, all=checks.flag(all, "all"))
        moment = None if before is None else clock.to_micros(clock.parse_time(before, self._workspace.zone, "before"))
        return self._erase(partial(wholes.remove_queries, ids=named or None, before=moment), dry_run)

    @operation("admin", destructive=True)
    def purge(self, *, filters: Filters | None = None, entity: str | None = None, dry_run: bool = False) -> Receipt:
        """Erase a filter's matches, or an entity and its mentions, from every agent's private memories too."""
        if self._workspace.agent is not None:
            raise InvalidInput("purge reaches other agents' private memories, so it needs a handle with no agent.")
        _one_of(filters=filters is not None, entity=entity is not None)
        if filters is not None:
            return self._erase(partial(self._matches(filters).remove, cipher=self._cipher, all_agents=True), dry_run)
        work = partial(entities.remove, reference=checks.name(entity, "entity"), mentions=True, all_agents=True)
        return self._erase(partial(work, cipher=self._cipher), dry_run)

    @operation("admin", destructive=True)
    def erase_tenant(self, confirm: str, *, dry_run: bool = False) -> Receipt:
        """Erase all that this tenant has, settings and tokens included. `confirm` must be its name."""
        workspace = self._workspace
        if confirm != workspace.tenant:
            raise InvalidInput(
                f"This handle's tenant is {workspace.tenant!r}, not {checks.shown(confirm)}. Nothing was erased."
            )
        if not workspace.storage.has_tenant(confirm):
            raise NotFound(f"There is no tenant {confirm!r} in this store. Check its name.")
        # With no context there is no rider, which would write the tenant back into being.
        receipt = Context().run(self._erase, wholes.remove_tenant, dry_run)
        if not dry_run:
            workspace.cache.hot.reset()
            workspace.cache.archive.reset()
        return receipt

    @operation("admin", destructive=True)
    def scrub(self, *, backups: bool = False, ids: bool = False) -> Receipt:
        """Finish earlier erasures, in the places that their receipts named.

        `backups` also erases from the backups that this store made. `ids` drops erased memories'
        ids from the change feed, so run it once the feed's readers have caught up.
        """
        workspace, removal = self._workspace, Removal()
        checks.flag(backups, "backups")
        if checks.flag(ids, "ids") and workspace.storage.has_tenant(workspace.tenant):
            removal.count({"ids": workspace.ledger.write(erasures.drop_ids)})
        if backups:
            Context().run(backup_files.scrub_all, workspace.ledger, self._cipher, removal)
        removal.unreached += running.clear(workspace)
        return running.receipt(workspace, removal, "erased" if removal.counts else "unchanged")

    def _matches(self, filters: Filters) -> targets.Matches:
        filter = filter_language.parse(filters, self._workspace.zone)
        if filter is None:
            raise InvalidInput("An empty filter matches everything. To erase it all, use erase_tenant.")
        return targets.Matches(self._workspace.ledger, filter)

    def _erase(self, work: Callable[[Transaction], Removal], dry_run: bool) -> Receipt:
        return running.run(self._workspace, work, dry_run=checks.flag(dry_run, "dry_run"))


def _one_of(**given: bool) -> None:
    if sum(given.values()) != 1:
        raise InvalidInput(f"Say what to erase, with just one of: {', '.join(given)}.")
