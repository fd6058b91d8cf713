"""Checks on an export's header. A bad setting that reached the tenant would break every later call."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from yoriai.inquiry.log import settings as log_settings
from yoriai.ledger.tenant import Space
from yoriai.model import checks, clock, limits, policies
from yoriai.model.errors import InvalidInput
from yoriai.store import drafts, spaces


def checked_space(model: Any) -> Space | None:
    if not model:
        return None
    space = Space(**model)
    checks.name(space.model, "model")
    checks.whole(space.number, "number")
    checks.whole(space.dimensions, "dimensions", 1, limits.DIMENSIONS)
    checks.flag(space.automatic, "automatic")
    size = min(space.dimensions, spaces.PROBE_SIZE)
    if space.probe is not None and len(drafts.checked_vector(space.probe, "probe")) != size:
        raise InvalidInput(f"probe must have {size} numbers.")
    return space


def checked_settings(settings: Any) -> str:
    """As JSON. A part of the wrong shape raises TypeError."""
    text = checks.json_object(settings, "settings")
    checks.known_keys(settings, _CHECKS, "setting")
    for name, value in settings.items():
        _CHECKS[name](value)
    return text


def _synonyms(groups: Any) -> None:
    for group in _of(list, groups):
        checks.names(group, "A group of synonyms", limits.RESULTS)


def _retention(rules: Any) -> None:
    for rule in _of(list, rules):
        stored = policies.Rule(**rule)
        periods = {name: _period(getattr(stored, name), name) for name in ("ttl", "age")}
        policies.parse_retention(rule | periods)


def _consolidation(triggers: Any) -> None:
    stored = policies.Triggers(**triggers)
    policies.parse_triggers(_period(stored.every, "every"), stored.after_writes, stored.stale_share)


def _query_log(namespaces: Any) -> None:
    for policy in _of(dict, namespaces).values():
        log_settings.checked(_of(dict, policy))


def _period(seconds: Any, name: str) -> timedelta | None:
    return None if seconds is None else timedelta(seconds=clock.parse_duration(_of(int | float, seconds), name))


def _of(kind: Any, value: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"{checks.shown(value)} has the wrong type")
    return value


_CHECKS: dict[str, Callable[[Any], object]] = {
    "timezone": lambda name: clock.parse_zone(checks.name(name, "timezone")),
    "synonyms": _synonyms,
    "admission": lambda policy: policies.parse_admission(**policy),
    "retention": _retention,
    "consolidation": _consolidation,
    log_settings.SECTION: _query_log,
}
