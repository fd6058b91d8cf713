"""The command's entry point. Subcommands come from the operations table and from `commands/`."""

import io
import sys
import warnings
from difflib import get_close_matches
from importlib import import_module
from pkgutil import iter_modules

import click

import yoriai
from yoriai.interfaces.cli import commands, overview
from yoriai.interfaces.cli.context import Target, accept_target_options, target_options
from yoriai.interfaces.cli.terminal import warn
from yoriai.model import errors

_EXIT_CODES = ((errors.InvalidInput, 2), (errors.NotFound, 3), (errors.Conflict, 4), (errors.YoriaiError, 1))


class Operations(click.Group):
    """The operations whose names have a prefix. Each command is built only when it is asked for."""

    prefix = ""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from yoriai.api.memory import operations

        names = (name.removeprefix(self.prefix) for name in operations() if name.startswith(self.prefix))
        return sorted(name.replace("_", "-") for name in names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        from yoriai.api.memory import operations
        from yoriai.interfaces.cli import derived

        operation = operations().get(self.prefix + cmd_name.replace("-", "_"))
        return accept_target_options(derived.command(cmd_name, operation)) if operation else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0].replace("_", "-") not in names and not ctx.resilient_parsing:
            advice = "".join(f" Did you mean {name!r}?" for name in get_close_matches(args[0], names, 1))
            ctx.fail(f"No such command {args[0]!r}.{advice}")
        return super().resolve_command(ctx, args)


class Root(Operations):
    """A module in `commands/` adds a command, or replaces a derived one."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return overview.NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in overview.GROUPS:
            group = Operations(cmd_name, help=overview.GROUPS[cmd_name])
            group.prefix = f"{cmd_name}."
            return group
        for module in iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name.replace("-", "_"):
                return accept_target_options(import_module(f"{commands.__name__}.{module.name}").command)
        return super().get_command(ctx, cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(overview.EVERYDAY.items()))
        with formatter.section("More commands"):
            formatter.write_dl([(topic, names.replace(" ", ", ")) for topic, names in overview.OTHERS.items()])


@click.group(
    cls=Root,
    params=target_options(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="`yoriai COMMAND --help` explains each. Add --json to any that prints results.",
)
@click.version_option(yoriai.__version__, prog_name="yoriai")
@click.pass_context
def cli(context: click.Context, db: str, tenant: str, agent: str | None, embedder: str) -> None:
    """The memory that a team of AI agents shares."""
    context.obj = Target(db, tenant, agent, embedder)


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
