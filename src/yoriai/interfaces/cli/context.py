"""The store that the global options name."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from yoriai.model.errors import NotFound

if TYPE_CHECKING:
    from yoriai.api.memory import Memory

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

_OPTIONS = {
    "db": ("yoriai.db", "A file or a URL. [default: yoriai.db]"),
    "tenant": ("default", "Whose memories to use."),
    "agent": (None, "Who is reading and writing."),
    "embedder": ("auto", 'A model\'s name or folder, "auto", or "none" for keywords only.'),
}


@dataclass
class Target:
    db: str
    tenant: str
    agent: str | None
    model: str

    @property
    def embedder(self) -> str | None:
        return None if self.model.lower() == "none" else self.model

    def open(self, *, create: bool = True, **options: Any) -> "Memory":
        """Reading with `create` off keeps a mistyped path from looking like an empty store."""
        from yoriai.api import opening
        from yoriai.backends import locations

        if not create and not locations.exists(self.db):
            raise NotFound(f"There is no store at {self.db}. Name one with --db, or start one with `yoriai add TEXT`.")
        return opening.open(
            self.db, **{"tenant": self.tenant, "agent": self.agent, "embedder": self.embedder, **options}
        )


def target_options() -> list[click.Parameter]:
    return [
        click.Option([f"--{name}"], envvar=f"YORIAI_{name.upper()}", default=default, show_envvar=True, help=help)
        for name, (default, help) in _OPTIONS.items()
    ]


def accept_target_options(command: click.Command) -> click.Command:
    """Let the global options follow the command too, unless it has its own of that name."""

    def retarget(context: click.Context, option: click.Parameter, value: str | None) -> None:
        if value is not None:
            setattr(context.obj, "model" if option.name == "embedder" else str(option.name), value)

    own = {parameter.name for parameter in command.params}
    command.params += [
        click.Option([f"--{name}"], hidden=True, expose_value=False, callback=retarget)
        for name in _OPTIONS
        if name not in own
    ]
    return command
