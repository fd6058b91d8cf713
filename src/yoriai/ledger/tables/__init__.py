"""The schema. Each module declares one feature's tables."""

from importlib import import_module
from pkgutil import iter_modules

from yoriai.ledger.table import Table


def all_tables() -> list[Table]:
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    tables = {value.name: value for module in modules for value in vars(module).values() if isinstance(value, Table)}
    return list(tables.values())
