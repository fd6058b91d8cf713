"""The store that the global options name."""

from dataclasses import dataclass
from typing import Any

import click

from yoriai.api import opening
from yoriai.api.memory import Memory
from yoriai.backends import locations
from yoriai.model.errors import NotFound

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@dataclass
class Target:
    db: str
    tenant: str
    agent: str | None
    embedder: str | None

    def open(self, *, create: bool = True, **options: Any) -> Memory:
        """Reading with `create` off keeps a mistyped path from looking like an empty store."""
        if not create and not locations.exists(self.db):
            raise NotFound(f"There is no store at {self.db}. Name one with --db, or start one with `yoriai add TEXT`.")
        return opening.open(
            self.db, **{"tenant": self.tenant, "agent": self.agent, "embedder": self.embedder, **options}
        )
