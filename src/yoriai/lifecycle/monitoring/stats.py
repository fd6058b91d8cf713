"""Size, growth, and what needs attention. Every figure is over what the agent may read."""

from collections import Counter
from datetime import date, timedelta

from yoriai.ledger import memories, partitions
from yoriai.ledger.tenant import TenantState, View
from yoriai.lifecycle import importance, working
from yoriai.model import clock
from yoriai.model.analytics import QueryStats
from yoriai.model.health import Day, Forecast, Growth, Stats, TierSize
from yoriai.model.lifecycle import Importance
from yoriai.store import lifetimes
from yoriai.store.workspace import Workspace

_DAYS = 30
_FEWEST_DAYS = 3
_HORIZONS = (30, 90, 365)
_LISTED = 10
_SLOT = 900 * clock.SECOND  # every time zone's midnight falls on a quarter of an hour

_SIZES = f"""SELECT tier, kind, CASE WHEN created_at < ? THEN 0 ELSE created_at / {_SLOT} END,
        count(*), count(v.seq),
        sum(octet_length(content) + octet_length(metadata) + coalesce(octet_length(v.data), 0))
    FROM memories AS m LEFT JOIN vectors AS v ON v.tenant = m.tenant AND v.space = ? AND v.seq = m.seq
    WHERE m.tenant = ? AND {memories.VISIBLE} AND kind <> 'insight' GROUP BY 1, 2, 3"""


def collect(workspace: Workspace, queries: QueryStats) -> Stats:
    ledger, state = workspace.ledger, workspace.ledger.state()
    since = clock.now() - _DAYS * clock.DAY
    counts, sizes, added, unembedded = Counter[str](), Counter[str](), Counter[date](), 0
    bound = (since, state.space.number if state.space else 0, ledger.tenant, *memories.visible(ledger))
    for tier, kind, slot, count, embedded, size in ledger.rows(_SIZES, bound):
        counts[tier] += count
        sizes[tier] += int(size)
        unembedded += count - embedded if state.space else 0
        if kind == "memory" and tier != "short_term":
            added[_date(slot * _SLOT, state) if slot else date.min] += count
    notes = working.notes(ledger)
    tiers = [TierSize("working", len(notes), sum(len(note.line.encode()) for note in notes))]
    tiers += [TierSize(tier, counts[tier], sizes[tier]) for tier in ("short_term", "long_term", "archive")]
    due = sorted(importance.due_for_review(workspace), key=lambda weighed: weighed.score)
    return Stats(
        tiers,
        _growth(added, _date(clock.now(), state), counts.total(), sizes.total()),
        queries.total,
        hit_rate=queries.hit_rate if queries.total else None,
        latency_p50_ms=queries.p50_ms if queries.total else None,
        latency_p95_ms=queries.p95_ms if queries.total else None,
        index_lag=_index_lag(workspace, state),
        unembedded=unembedded,
        pending=memories.count_pending(ledger),
        retention=retention_in_words(state),
        due_for_review=len(due),
        least_important=due[:_LISTED],
        notices=[] if "retention" in state.settings else [no_policy_notice(due)],
    )


def retention_in_words(state: TenantState) -> str:
    if "retention" not in state.settings:
        return "none"
    return "; ".join(str(rule) for rule, _ in lifetimes.rules_of(state)) or "keep forever"


def no_policy_notice(due: list[Importance]) -> str:
    return (
        "No retention policy is set, so long-term memories are kept for ever. "
        f"Due for review: {len(due):,}{' (see `yoriai due-for-review`)' if due else ''}. "
        "Set a policy with `yoriai retention set`."
    )


def _growth(added: Counter[date], today: date, total: int, size: int) -> Growth:
    first = max(min(added, default=today), today - timedelta(_DAYS - 1))
    days = [Day(day := first + timedelta(number), added[day]) for number in range((today - first).days + 1)]
    if len(days) < _FEWEST_DAYS:
        return Growth(days, None, [])
    # The busiest day is left out, because it is often an import that will not recur.
    counts = sorted(day.added for day in days)[:-1]
    per_day, each = sum(counts) / len(counts), size / max(total, 1)
    ahead = [(horizon, total + round(per_day * horizon)) for horizon in _HORIZONS]
    return Growth(days, per_day, [Forecast(horizon, count, round(count * each)) for horizon, count in ahead])


def _index_lag(workspace: Workspace, state: TenantState) -> int:
    return max(workspace.cache.hot.lag(state), service_lag(workspace.ledger, state))


def service_lag(view: View, state: TenantState) -> int:
    following = (
        position.sent
        for partition, position in partitions.positions(view).items()
        if partition == partitions.Partition.current(view.tenant, partition.service, state)
    )
    return state.seq - min(following, default=state.seq)


def _date(micros: int, state: TenantState) -> date:
    return clock.to_datetime(micros).astimezone(state.zone).date()
