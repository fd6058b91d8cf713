"""A/B assignment, and task success by arm."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace

import orjson

from yoriai.ledger.tables.queries import EXPERIMENTS, TRIALS
from yoriai.ledger.tenant import Transaction, View
from yoriai.model.analytics import Arm, Experiment
from yoriai.model.errors import Conflict, NotFound

DEFAULT_ARMS = ("without_memory", "with_memory")

_Z = 1.959964


def assign(transaction: Transaction, name: str, unit: str, arms: Sequence[str] | None) -> str:
    stored = _arms(transaction, name)
    if stored and arms and list(arms) != stored:
        raise Conflict(f"The experiment {name!r} has the arms {stored}. Use those, or start another experiment.")
    arms = stored or arms or DEFAULT_ARMS
    if not stored:
        transaction.rows(EXPERIMENTS.insert, (transaction.tenant, name, orjson.dumps(arms).decode()))
    key = _key(name, unit)
    arm = arms[int(key, 16) % len(arms)]
    transaction.rows(f"{TRIALS.insert} ON CONFLICT DO NOTHING", (transaction.tenant, name, key, arm, None))
    return arm


def record(transaction: Transaction, name: str, unit: str, success: bool) -> str:
    where, bound = "WHERE tenant = ? AND experiment = ? AND unit = ?", (transaction.tenant, name, _key(name, unit))
    if not (found := transaction.rows(f"SELECT success FROM experiment_trials {where}", bound)):
        raise NotFound(f"{unit!r} has no arm in the experiment {name!r}. Call assign first.")
    transaction.rows(f"UPDATE experiment_trials SET success = ? {where}", (int(success), *bound))
    return "unchanged" if found[0][0] == success else "recorded"


def names(view: View) -> list[str]:
    return [
        name for (name,) in view.rows("SELECT name FROM experiments WHERE tenant = ? ORDER BY name", (view.tenant,))
    ]


def report(view: View, name: str) -> Experiment:
    if not (arm_names := _arms(view, name)):
        raise NotFound(f"There is no experiment {name!r}. It starts with its first assign.")
    rows = view.rows(
        """SELECT arm, count(*), count(success), coalesce(sum(success), 0) FROM experiment_trials
            WHERE tenant = ? AND experiment = ? GROUP BY arm""",
        (view.tenant, name),
    )
    counts = {arm: tuple(map(int, numbers)) for arm, *numbers in rows}
    control, *others = (_arm(arm, *counts.get(arm, (0, 0, 0))) for arm in arm_names)
    return Experiment(name, [control, *(_against(arm, control) for arm in others)])


def _arms(view: View, name: str) -> list[str]:
    rows = view.rows("SELECT arms FROM experiments WHERE tenant = ? AND name = ?", (view.tenant, name))
    return list(orjson.loads(rows[0][0])) if rows else []


def _key(name: str, unit: str) -> str:
    """Stored in place of the unit. The name is mixed in, so that experiments split units independently."""
    return hashlib.blake2b(orjson.dumps([name, unit]), digest_size=12).hexdigest()


def _arm(name: str, assigned: int, trials: int, successes: int) -> Arm:
    """Wilson's interval, which holds up with few trials and at rates near 0 or 1."""
    if not trials:
        return Arm(name, assigned, 0, 0)
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return Arm(
        name, assigned, trials, successes, successes / trials, (max(centre - half, 0.0), min(centre + half, 1.0))
    )


def _against(arm: Arm, control: Arm) -> Arm:
    """Newcombe's interval for a difference, built from the two Wilson intervals."""
    if not (arm.interval and control.interval):
        return arm
    own, base = arm.successes / arm.trials, control.successes / control.trials
    below = math.hypot(own - arm.interval[0], control.interval[1] - base)
    above = math.hypot(arm.interval[1] - own, base - control.interval[0])
    return replace(arm, lift=own - base, lift_interval=(own - base - below, own - base + above))
