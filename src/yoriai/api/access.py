"""Tokens and tenants, for serving a store to others."""

import builtins
from dataclasses import asdict

from yoriai.api.handle import Handle
from yoriai.api.operations import namespace, operation
from yoriai.ledger import tokens
from yoriai.ledger.tenant import Transaction
from yoriai.lifecycle.chores import RETENTION
from yoriai.model import checks, clock, policies
from yoriai.model.access import ROLES, Role, Token
from yoriai.model.clock import Duration
from yoriai.model.errors import AccessDenied, Conflict, NotFound
from yoriai.model.policies import RetentionLike
from yoriai.store.workspace import Workspace


class Tokens:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @operation("admin")
    def create(
        self, role: Role, *, agent: str | None = None, label: str | None = None, ttl: Duration | None = None
    ) -> Token:
        """Make a token for this tenant. Its `secret` is shown this once.

        A handle that has an agent makes tokens for that agent only.
        """
        workspace = self._workspace
        checks.choice(role, "role", ROLES)
        holder, label = checks.optional_name(agent, "agent") or workspace.agent, checks.optional_name(label, "label")
        seconds = None if ttl is None else clock.parse_duration(ttl, "ttl")
        if workspace.agent not in (None, holder):
            raise AccessDenied(
                f"Agent {workspace.agent!r} cannot make a token for {holder!r}, which would open that agent's "
                "private memories. Use a handle or an admin token that has no agent."
            )
        if not workspace.storage.has_tenant(workspace.tenant):
            raise NotFound(
                f"There is no tenant {workspace.tenant!r}. Create it with "
                '`yoriai tenants create NAME --retention PERIOD`, where the period may be "forever".'
            )
        return workspace.ledger.write(lambda transaction: tokens.create(transaction, role, holder, label, seconds))

    @operation("admin")
    def list(self) -> builtins.list[Token]:
        """List the tokens, oldest first, without their secrets."""
        return tokens.managed_by(self._workspace.ledger)

    @operation("admin")
    def revoke(self, id: str) -> Token:
        """End a token. Every server refuses it from its next request on."""
        checks.name(id, "id")

        def work(transaction: Transaction) -> Token:
            token = next((token for token in tokens.managed_by(transaction) if token.id == id), None)
            if token is None:  # the id is not repeated, in case it is a secret
                raise NotFound("There is no token with that id. `yoriai tokens list` shows the ids.")
            return token if token.revoked_at else tokens.revoke(transaction, token)

        return self._workspace.ledger.write(work)


class Tenants:
    def __init__(self, workspace: Workspace) -> None:
        self._storage = workspace.storage

    @operation("operator")
    def create(self, name: str, *, retention: RetentionLike) -> Token:
        """Start a tenant, and return its first admin token.

        `retention` is how long it keeps memories: a period such as "90d", "forever", or the rules
        that `retention.set` takes.
        """
        rules = [asdict(rule) for rule in policies.parse_retention(retention)]

        def work(transaction: Transaction) -> Token:
            if not transaction.is_first:
                raise Conflict(f"The tenant {name!r} exists already. Choose another name.")
            transaction.save_setting(RETENTION, rules)
            return tokens.create(transaction, "admin", None, "made with the tenant")

        return self._storage.ledger(checks.name(name, "name"), None).write(work)

    @operation("operator")
    def list(self) -> builtins.list[str]:
        """Name every tenant in the store."""
        return self._storage.tenants()


class Access(Handle):
    @namespace
    def tokens(self) -> Tokens:
        return Tokens(self._workspace)

    @namespace
    def tenants(self) -> Tenants:
        return Tenants(self._workspace)
