"""Who may do what through a server."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, get_args

Role = Literal["read", "write", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that the ones before it may."""


@dataclass(frozen=True, slots=True)
class Token:
    id: str
    tenant: str
    agent: str | None
    role: Role
    label: str | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None
    secret: str | None = field(default=None, repr=False, compare=False)
    """What a client sends. It is set only when the token is made: the store keeps a hash."""
