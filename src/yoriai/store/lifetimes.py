"""When a memory expires: by its own ttl, its session, its sources, or the tenant's retention policy."""

from collections.abc import Sequence
from datetime import tzinfo
from functools import lru_cache

from yoriai.ledger import citations, memories, mutations
from yoriai.ledger.records import Record
from yoriai.ledger.tables.lifecycle import SESSIONS
from yoriai.ledger.tenant import TenantState, Transaction, View
from yoriai.model import clock
from yoriai.model import filters as filter_language
from yoriai.model.filters import Filter
from yoriai.model.policies import Rule

Rules = list[tuple[Rule, Filter | None]]

DEFAULT_IDLE = 86_400.0

# Renewing a session rewrites its rows, so it is given this much more than it asks for, and renewed seldom.
_SLACK = 1 / 16


def rules_of(state: TenantState) -> Rules:
    return _parsed_rules(state.settings_json)


@lru_cache(maxsize=256)
def _parsed_rules(settings_json: str) -> Rules:
    state = TenantState(settings_json=settings_json)
    return with_filters([Rule(**stored) for stored in state.settings.get("retention", ())], state.zone)


def with_filters(rules: Sequence[Rule], zone: tzinfo) -> Rules:
    return [(rule, filter_language.parse(rule.filters, zone)) for rule in rules]


def after(seconds: float, start: int | None = None) -> int:
    return (clock.now() if start is None else start) + round(seconds * clock.SECOND)


def earliest(*deadlines: int | None) -> int | None:
    return min(filter(None, deadlines), default=None)


def own_expiry(transaction: Transaction, record: Record) -> int | None:
    """When a row that is written now ends, leaving its sources aside."""
    if record.ttl is not None:
        return after(record.ttl)
    if record.tier == "short_term":
        return after(DEFAULT_IDLE) if record.session is None else keep_alive(transaction, record.session)
    return by_policy(rules_of(transaction.state()), record)


def by_policy(rules: Rules, record: Record) -> int | None:
    return earliest(
        *(
            after(rule.ttl, record.written_at)
            for rule, filter in rules
            if rule.ttl and rule.is_deadline and (filter is None or filter.matches(record.entry()))
        )
    )


def session_lease(view: View, session: str) -> tuple[float, int] | None:
    """The session's idle time, and when it ends."""
    rows = view.rows("SELECT idle, expires_at FROM sessions WHERE tenant = ? AND id = ?", (view.tenant, session))
    return rows[0] if rows else None


def needs_renewal(lease: tuple[float, int], idle: float | None = None) -> bool:
    return idle not in (None, lease[0]) or lease[1] < after(lease[0])


def keep_alive(transaction: Transaction, session: str, idle: float | None = None) -> int:
    """Start a session or note that it is in use, and return when it ends."""
    lease = session_lease(transaction, session)
    if lease and not needs_renewal(lease, idle):
        return lease[1]
    idle = idle or (lease[0] if lease else DEFAULT_IDLE)
    expires_at = after(idle * (1 + _SLACK))
    upsert = f"{SESSIONS.insert} ON CONFLICT (tenant, id) DO UPDATE SET idle = ?, expires_at = ?"
    transaction.rows(upsert, (transaction.tenant, session, idle, expires_at, idle, expires_at))
    held = [record for record in memories.short_term(transaction, session) if record.ttl is None and not record.sources]
    pass_on(transaction, mutations.reschedule(transaction, dict.fromkeys(held, expires_at)))
    return expires_at


def pass_on(transaction: Transaction, changed: Sequence[Record]) -> None:
    """Carry a change of expiry to all that was derived from these rows."""
    now = clock.now()
    while changed:
        derived = citations.citing(transaction, [record.id for record in changed])
        expiries = {record: _derived_expiry(transaction, record) for record in derived if not record.has_expired(now)}
        changed = mutations.reschedule(transaction, expiries)


def follow_policy(transaction: Transaction, records: Sequence[Record]) -> None:
    """Give long-term rows the expiry that the retention policy now sets."""
    rules, now = rules_of(transaction.state()), clock.now()
    expiries = {
        record: _derived_expiry(transaction, record) if record.sources else by_policy(rules, record)
        for record in records
        if record.ttl is None and not record.has_expired(now)
    }
    pass_on(transaction, mutations.reschedule(transaction, expiries))


def _derived_expiry(view: View, record: Record) -> int | None:
    if record.ttl is None and record.tier != "short_term":
        own = by_policy(rules_of(view.state()), record)
    elif record.ttl is None and record.session and (lease := session_lease(view, record.session)):
        own = lease[1]
    else:
        own = after(record.ttl or DEFAULT_IDLE, record.created_at)
    return earliest(own, *(source.expires_at for source in memories.current(view, "id", record.source_ids)))
