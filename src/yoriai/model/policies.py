"""A tenant's policies: what it admits, how long it keeps it, and when it consolidates."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, timedelta
from typing import Any

from yoriai.model import checks, clock, limits
from yoriai.model import filters as filter_language
from yoriai.model.errors import InvalidInput
from yoriai.model.filters import Filters

FOREVER = "forever"

RetentionLike = str | float | timedelta | dict[str, Any] | list[dict[str, Any]]
""""forever", a time to live, a rule, or a list of rules."""

_TESTS = ("ttl", "age", "importance_below")
_RULES = 32
_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))


@dataclass(frozen=True, slots=True)
class Admission:
    required: list[str] = field(default_factory=list)
    """Metadata keys that every long-term memory must have."""
    allowed: dict[str, list[Any]] = field(default_factory=dict)
    """The only values that these keys may take."""
    verify: bool = False
    """Other agents find a memory only once one of them has verified it."""


@dataclass(frozen=True, slots=True)
class Rule:
    """It applies to a long-term memory that passes every test that is set."""

    action: str
    """"archive" or "delete"."""
    ttl: float | None = None
    """Seconds since it was written."""
    age: float | None = None
    """Seconds since it happened."""
    importance_below: float | None = None
    filters: Filters | None = None

    @property
    def is_deadline(self) -> bool:
        """Its time is known at writing, so it takes effect without a sweep."""
        return self.action == "delete" and self.age is None and self.importance_below is None

    def __str__(self) -> str:
        tests = [
            self.ttl and f"was written over {_in_words(self.ttl)} ago",
            self.age and f"happened over {_in_words(self.age)} ago",
            self.importance_below is not None and f"has an importance below {self.importance_below:g}",
            self.filters and f"matches {checks.json_text(self.filters, 'filters')}",
        ]
        return f"{self.action} what {' and '.join(test for test in tests if isinstance(test, str))}"


@dataclass(frozen=True, slots=True)
class Triggers:
    """When consolidation starts by itself. With none set, it never does."""

    every: float | None = None
    after_writes: int | None = None
    stale_share: float | None = None


def parse_admission(required: object, allowed: object, verify: object) -> Admission:
    checks.json_object(allowed, "allowed")
    values = checks.json_value(allowed, "allowed")
    for key, choices in values.items():
        if not isinstance(choices, list) or not choices:
            raise InvalidInput(f"allowed[{checks.name(key, 'A key of allowed')!r}] must be a non-empty list of values.")
    return Admission(checks.names(required, "required", limits.RESULTS), values, checks.flag(verify, "verify"))


def parse_triggers(every: object, after_writes: object, stale_share: object) -> Triggers:
    return Triggers(
        None if every is None else clock.parse_duration(every, "every"),
        None if after_writes is None else checks.whole(after_writes, "after_writes"),
        None if stale_share is None else checks.fraction(stale_share, "stale_share"),
    )


def parse_retention(policy: object) -> list[Rule]:
    """There are no rules for "forever"."""
    if isinstance(policy, str) and policy == FOREVER:
        return []
    if not isinstance(policy, Mapping | list | tuple):
        return [Rule("delete", _period(policy, f'Unless it is "{FOREVER}" or a rule, retention'))]
    rules = [policy] if isinstance(policy, Mapping) else policy
    if not 0 < len(rules) <= _RULES:
        raise InvalidInput(f'A retention policy has 1 to {_RULES} rules. To keep everything, use "{FOREVER}".')
    return [_parse_rule(rule) for rule in rules]


def _parse_rule(rule: object) -> Rule:
    if not isinstance(rule, Mapping):
        raise InvalidInput(f'A retention rule is a dict such as {{"age": "180d"}}, not {rule!r:.80}.')
    checks.known_keys(rule, (*_TESTS, "action", "filters"), "key of a retention rule")
    ttl, age, floor = (rule.get(test) for test in _TESTS)
    if ttl is None and age is None and floor is None:
        raise InvalidInput(f"A retention rule needs at least one of {', '.join(_TESTS)}.")
    has_filter = filter_language.parse(rule.get("filters"), UTC) is not None
    usual = "delete" if age is None and floor is None else "archive"
    return Rule(
        checks.choice(rule.get("action", usual), "action", ("archive", "delete")),
        None if ttl is None else _period(ttl, "ttl"),
        None if age is None else _period(age, "age"),
        None if floor is None else checks.fraction(floor, "importance_below"),
        checks.json_value(rule["filters"], "filters") if has_filter else None,
    )


def _period(value: object, name: str) -> float:
    """Someone who writes 90 or "6m" here probably means days or months, and would lose everything within minutes."""
    seconds = clock.parse_duration(value, name)
    has_plain_unit = isinstance(value, timedelta) or (isinstance(value, str) and value.strip()[-1] in "shdwy")
    if seconds < 86_400 and not has_plain_unit:
        raise InvalidInput(
            f"A retention period of {value!r} would be {_in_words(seconds)}. "
            f"Write days as '90d', or, if you do mean that, '{seconds:g}s'."
        )
    return seconds


def _in_words(seconds: float) -> str:
    unit, size = next((unit, size) for unit, size in _UNITS if seconds >= size or size == 1)
    return f"{seconds / size:g} {unit}{'' if seconds == size else 's'}"
