"""The command's entry point. Subcommands come from the operations table and from `commands/`."""

import io
import sys
import warnings
from importlib import import_module
from pkgutil import iter_modules

import click

import yoriai
from yoriai.api.memory import operations
from yoriai.interfaces.cli import commands, derived
from yoriai.interfaces.cli.context import Target
from yoriai.interfaces.cli.terminal import warn
from yoriai.model import errors

_EXIT_CODES = ((errors.InvalidInput, 2), (errors.NotFound, 3), (errors.Conflict, 4), (errors.YoriaiError, 1))


class Commands(click.Group):
    """Builds a command only when it is asked for. A module in `commands/` replaces a derived one."""

    def __init__(self, *arguments: object, prefix: str = "", **keywords: object) -> None:
        super().__init__(*arguments, **keywords)  # type: ignore[arg-type]
        self._prefix = prefix

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = {
            name.removeprefix(self._prefix).partition(".")[0] for name in operations() if name.startswith(self._prefix)
        }
        return sorted({name.rstrip("_").replace("_", "-") for name in names} | self._written().keys())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if module := self._written().get(cmd_name):
            command: click.Command = import_module(f"{commands.__name__}.{module}").command
            return command
        name = self._prefix + cmd_name.replace("-", "_")
        if name in operations():
            return derived.command(cmd_name, operations()[name])
        inside = [other.removeprefix(f"{name}.") for other in operations() if other.startswith(f"{name}.")]
        return Commands(cmd_name, prefix=f"{name}.", help=", ".join(inside).replace("_", "-")) if inside else None

    def _written(self) -> dict[str, str]:
        modules = () if self._prefix else iter_modules(commands.__path__)
        return {module.name.rstrip("_").replace("_", "-"): module.name for module in modules}


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option(
    "--db", envvar="YORIAI_DB", default="yoriai.db", show_envvar=True, help="A file or a URL. [default: yoriai.db]"
)
@click.option("--tenant", envvar="YORIAI_TENANT", default="default", show_envvar=True, help="Whose memories to use.")
@click.option("--agent", envvar="YORIAI_AGENT", show_envvar=True, help="Who is reading and writing.")
@click.option(
    "--embedder",
    envvar="YORIAI_EMBEDDER",
    default="auto",
    show_envvar=True,
    help='A model\'s name or folder, "auto", or "none" for keywords only.',
)
@click.version_option(yoriai.__version__, prog_name="yoriai")
@click.pass_context
def cli(context: click.Context, db: str, tenant: str, agent: str | None, embedder: str) -> None:
    """The memory that a team of AI agents shares."""
    context.obj = Target(db, tenant, agent, None if embedder.lower() == "none" else embedder)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    warnings.showwarning = lambda message, *_, **__: warn(f"Warning: {message}")
    try:
        cli(prog_name="yoriai")
    except errors.YoriaiError as error:
        warn(f"Error: {error}")
        sys.exit(next(code for kind, code in _EXIT_CODES if isinstance(error, kind)))
    except OSError as error:
        warn(f"Error: {error.filename or 'A file'}: {error.strerror or error}.")
        sys.exit(1)
