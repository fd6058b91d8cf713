"""What a tenant admits, and the review of pending memories."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict
from itertools import islice
from typing import Any

from yoriai.api.handle import Handle
from yoriai.api.operations import namespace, operation
from yoriai.ledger import memories
from yoriai.ledger.tenant import Ledger
from yoriai.lifecycle import review
from yoriai.model import checks, limits, policies
from yoriai.model.entry import MemoryEntry
from yoriai.model.lifecycle import Moved, Verdict, named_ids
from yoriai.model.policies import Admission
from yoriai.store import admission


class AdmissionPolicy:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    @operation("read")
    def get(self) -> Admission:
        """Show what the tenant asks of new memories."""
        return deepcopy(admission.policy_of(self._ledger.state())) or Admission()

    @operation("admin")
    def set(
        self, *, required: Sequence[str] = (), allowed: dict[str, list[Any]] | None = None, verify: bool = False
    ) -> Admission:
        """Replace the policy. It applies to what is added, revised or promoted from now on.

        `required` lists metadata keys, and `allowed` gives the values that a key may take. With `verify`,
        only its author finds a memory until another agent has verified it.
        """
        policy = policies.parse_admission(required, {} if allowed is None else allowed, verify)
        stored = None if policy == Admission() else asdict(policy)
        self._ledger.write(lambda transaction: transaction.save_setting("admission", stored))
        return policy


class Admitting(Handle):
    @namespace
    def admission(self) -> AdmissionPolicy:
        return AdmissionPolicy(self._workspace.ledger)

    @operation("read")
    def pending(self, *, limit: int = 100) -> list[MemoryEntry]:
        """List the memories that wait to be verified, oldest first."""
        most = checks.whole(limit, "limit", 1, limits.RESULTS)
        return [record.entry() for record in islice(memories.pending(self._workspace.ledger), most)]

    @operation("write")
    def verify(self, ids: Sequence[str], *, expected_version: int | None = None) -> Moved:
        """Vouch for other agents' pending memories, so that everyone finds them.

        With `expected_version`, it raises Conflict if one has been revised since it was read.
        """
        wanted, version = named_ids(ids), _version(expected_version)
        records = self._workspace.ledger.write(lambda transaction: review.verify(transaction, wanted, version))
        return Moved.of([record.id for record in records], "verified")

    @operation("write")
    def reject(self, id: str, reason: str | None = None, *, expected_version: int | None = None) -> Moved:
        """Turn down a pending memory. If it was a revision, the version before it comes back."""
        if reason is not None:
            checks.text(reason, "reason", limits.TITLE_CHARS)
        changed = review.reject(self._workspace, checks.name(id, "id"), reason, _version(expected_version))
        return Moved.of([id] if changed else [], "rejected")

    @operation("read")
    def verdicts(self, id: str) -> list[Verdict]:
        """Show who verified or rejected a memory, and why."""
        return review.verdicts(self._workspace.ledger, checks.name(id, "id"))


def _version(expected: int | None) -> int | None:
    return None if expected is None else checks.whole(expected, "expected_version")
