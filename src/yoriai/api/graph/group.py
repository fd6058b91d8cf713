"""Entities, facts and walks, and settling conflicts."""

from collections.abc import Sequence

from yoriai.api.graph.entities import Entities
from yoriai.api.graph.facts import Facts
from yoriai.api.graph.walks import Walks
from yoriai.api.inquiry.logged import Logged
from yoriai.api.operations import namespace, operation
from yoriai.graph import conflicts
from yoriai.graph.lens import Lens, Pen
from yoriai.inquiry.writer import flush_tenant
from yoriai.model import checks, limits
from yoriai.model.errors import InvalidInput
from yoriai.model.graph import Disagreement, Resolution


class Graph(Logged):
    @namespace
    def facts(self) -> Facts:
        return Facts(self._workspace, self._cipher)

    @namespace
    def entities(self) -> Entities:
        return Entities(self._workspace, self._cipher)

    @namespace
    def graph(self) -> Walks:
        return Walks(self._workspace, self._cipher, self._log)

    @operation("read")
    def conflicts(self, *, limit: int = 100) -> list[Disagreement]:
        """List facts that claim the same time, and memories that differ only in a number, a date or a negation.

        Pairs that queries retrieve together come first. Settle each with `supersede` or `branch`.
        """
        checks.whole(limit, "limit", 1, limits.RESULTS)
        flush_tenant(self._workspace)
        return conflicts.find(Lens(self._workspace.ledger, self._cipher), limit)

    @operation("write")
    def supersede(self, old: str, new: str) -> Resolution:
        """Settle a conflict between two memories, or two facts, in favour of `new`. Nothing is deleted."""
        ids = checks.name(old, "old"), checks.name(new, "new")
        return self._workspace.ledger.write(lambda writing: conflicts.supersede(Pen(writing, self._cipher), *ids))

    @operation("write")
    def branch(self, first: str, second: str, *, contexts: Sequence[str] = ()) -> Resolution:
        """Settle a conflict by keeping both sides, each for its own context, such as "staging" and "production"."""
        ids, names = (checks.name(first, "first"), checks.name(second, "second")), checks.names(contexts, "contexts", 2)
        if contexts and len(names) != 2:
            raise InvalidInput("contexts must be two different names, one for each side.")
        return self._workspace.ledger.write(lambda writing: conflicts.branch(Pen(writing, self._cipher), *ids, names))
