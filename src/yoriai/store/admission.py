"""What a tenant asks of a memory before it is stored, and before other agents find it."""

import orjson

from yoriai.ledger.records import Record
from yoriai.ledger.tenant import TenantState
from yoriai.model.entry import MemoryEntry
from yoriai.model.errors import InvalidInput
from yoriai.model.filters import MISSING, field_value, identity
from yoriai.model.policies import Admission


def policy_of(state: TenantState) -> Admission | None:
    stored = state.settings.get("admission")
    return Admission(**stored) if stored else None


def admit(policy: Admission, record: Record) -> Record:
    """The row with the status that it starts in. Summaries and insights take theirs from their sources."""
    if record.kind == "memory" and record.tier != "short_term":
        check_metadata(policy, record)
    is_new_claim = record.kind == "memory" or record.version > 1
    return record._replace(status="pending") if policy.verify and is_new_claim and record.owner is None else record


def check_metadata(policy: Admission, record: Record) -> None:
    entry = MemoryEntry("", orjson.loads(record.metadata))
    for key in policy.required:
        if field_value(entry, f"metadata.{key}") in (MISSING, None):
            raise InvalidInput(f"This tenant requires the metadata key {key!r}.")
    for key, choices in policy.allowed.items():
        value, accepted = field_value(entry, f"metadata.{key}"), set(map(identity, choices))
        if value is MISSING or value is None or identity(value) in accepted:
            continue
        if not (isinstance(value, list) and accepted.issuperset(map(identity, value))):
            listed = ", ".join(map(repr, choices))
            raise InvalidInput(f"In this tenant, metadata {key!r} must be one of {listed:.400}; not {value!r:.80}.")
