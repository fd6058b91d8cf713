"""The `query_storage` settings, from arguments, a config file and the tenant."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import orjson

from yoriai.ledger.tenant import Ledger, TenantState, Transaction
from yoriai.model import checks
from yoriai.model.errors import InvalidInput

CONFIG_VARIABLE = "YORIAI_CONFIG"
SECTION = "query_storage"
BUFFER = 10_000
"""How many records can wait while the store is failing."""

# The tenant remembers these. Otherwise a handle on default settings, such as one command in a
# shell, would delete what another meant to keep, or log in the clear what another encrypts.
_POLICY = ("retention_days", "archive", "encryption")


@dataclass(frozen=True, slots=True)
class QueryStorage:
    enabled: bool = True
    namespace: str = "queries"
    retention_days: int | None = 90
    archive: bool = False
    compression: bool = True
    encryption: bool = False
    async_save: bool = True
    batch_size: int = 100

    def under(self, state: TenantState) -> "QueryStorage":
        """These settings, with the policy that the tenant has for their namespace."""
        policy = state.settings.get(SECTION, {}).get(self.namespace)
        return replace(self, **policy) if policy else self


def stated(arguments: object, config: object) -> dict[str, Any]:
    """The settings that the caller gave, checked. Arguments outrank the file."""
    config = config or os.environ.get(CONFIG_VARIABLE)
    return {**(checked(_read_section(config)) if config else {}), **checked(arguments)}


def remember_policy(ledger: Ledger, namespace: str, given: Mapping[str, Any]) -> None:
    policy = {name: given[name] for name in _POLICY if name in given}

    def save(transaction: Transaction) -> None:
        stored = transaction.state().settings.get(SECTION, {})
        transaction.save_setting(SECTION, {**stored, namespace: {**stored.get(namespace, {}), **policy}})

    if policy and not policy.items() <= ledger.state().settings.get(SECTION, {}).get(namespace, {}).items():
        ledger.write(save)


def checked(given: object) -> dict[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise InvalidInput(f'{SECTION} must be a dict, such as {{"retention_days": 30}}, not {checks.shown(given)}.')
    checks.known_keys(given, [field.name for field in fields(QueryStorage)], f"{SECTION} setting")
    for name, value in given.items():
        what = f"{SECTION}.{name}"
        if name == "namespace":
            checks.name(value, what)
        elif name == "batch_size":
            checks.whole(value, what, 1, BUFFER)
        elif name != "retention_days":
            checks.flag(value, what)
        elif value is not None:
            checks.whole(value, what, 1, 73_000)
    return dict(given)


def _read_section(config: object) -> object:
    import yaml

    if not isinstance(config, str | os.PathLike):
        raise InvalidInput(f"config must be the path of a YAML, TOML or JSON file, not {type(config).__name__}.")
    path = Path(config).expanduser()
    parse: Any = {".toml": tomllib.loads, ".json": orjson.loads}.get(path.suffix.lower(), yaml.safe_load)
    try:
        document = _lower_keys(parse(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InvalidInput(f"Cannot read the config file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"The config file {path} is not UTF-8. Save it as UTF-8.") from None
    except (ValueError, yaml.YAMLError) as error:
        raise InvalidInput(f"The config file {path} is malformed: {error}") from None
    if not isinstance(document, dict) or SECTION not in document:
        raise InvalidInput(f"The config file {path} has no {SECTION} section at its top level.")
    return _lower_keys(document[SECTION])


def _lower_keys(node: object) -> object:
    return {str(key).strip().lower(): value for key, value in node.items()} if isinstance(node, dict) else node
