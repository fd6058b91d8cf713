"""Access tokens. A secret names its tenant, so it can be looked up wherever that tenant is stored."""

import base64
import hashlib
import hmac
import re
import secrets
from dataclasses import replace

from yoriai.ledger.database import Row
from yoriai.ledger.tables.access import TOKENS
from yoriai.ledger.tenant import Transaction, View
from yoriai.model import checks, clock
from yoriai.model.access import Role, Token

_SECRET = re.compile(r"yoriai_([\w-]+)\.[\w-]{43}", re.ASCII)
_SELECT = f"SELECT {', '.join(TOKENS.columns)} FROM tokens WHERE tenant = ?"
_ID_CHARS = 16


def create(
    transaction: Transaction, role: Role, agent: str | None, label: str | None, seconds: float | None = None
) -> Token:
    tenant = base64.urlsafe_b64encode(transaction.tenant.encode()).decode().rstrip("=")
    secret = f"yoriai_{tenant}.{secrets.token_urlsafe(32)}"
    digest, expiry = _digest(secret), None if seconds is None else clock.now() + round(seconds * clock.SECOND)
    row = (digest[:_ID_CHARS], agent, role, label, transaction.now, expiry, None, digest)
    transaction.rows(TOKENS.insert, (transaction.tenant, *row))
    return replace(_token(transaction, row), secret=secret)


def tenant_of(secret: str) -> str | None:
    """The tenant that a secret claims, or None if it is not shaped like one."""
    try:
        match = _SECRET.fullmatch(secret)
        return checks.name(base64.urlsafe_b64decode(f"{match[1]}==").decode(), "tenant") if match else None
    except ValueError:
        return None


def valid(view: View, secret: str) -> Token | None:
    digest = _digest(secret)
    sql = f"{_SELECT} AND id = ? AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > ?)"
    rows = view.rows(sql, (view.tenant, digest[:_ID_CHARS], clock.now()))
    return _token(view, rows[0]) if rows and hmac.compare_digest(rows[0][-1], digest) else None


def managed_by(view: View) -> list[Token]:
    """An agent manages its own tokens. A handle with no agent manages them all."""
    tokens = (_token(view, row) for row in view.rows(f"{_SELECT} ORDER BY created_at", (view.tenant,)))
    return [token for token in tokens if view.agent in (None, token.agent)]


def revoke(transaction: Transaction, token: Token) -> Token:
    sql = "UPDATE tokens SET revoked_at = ? WHERE tenant = ? AND id = ?"
    transaction.rows(sql, (transaction.now, transaction.tenant, token.id))
    return replace(token, revoked_at=clock.to_datetime(transaction.now))


def _digest(secret: str) -> str:
    """A secret is 256 random bits, so a slow or salted hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


def _token(view: View, row: Row) -> Token:
    id, agent, role, label, created_at, expires_at, revoked_at, _ = row
    expiry, revocation = (moment and clock.to_datetime(moment) for moment in (expires_at, revoked_at))
    return Token(id, view.tenant, agent, role, label, clock.to_datetime(created_at), expiry, revocation)
