"""`yoriai doctor`, which fails when it finds a problem, so that a script can act on it."""

import click

from yoriai.api.memory import operations
from yoriai.interfaces.cli.context import Target, json_option
from yoriai.interfaces.cli.terminal import show


@click.command("doctor", help=operations()["doctor"].description)
@click.option("--repair", is_flag=True)
@json_option
@click.pass_obj
def command(target: Target, repair: bool, as_json: bool) -> None:
    with target.open(create=False) as memory:
        checkup = memory.doctor(repair=repair)
    show(checkup, as_json)
    if not checkup.healthy:
        raise click.exceptions.Exit(1)
