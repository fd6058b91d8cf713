"""What `mem.facts`, `mem.entities` and `mem.graph` share."""

from collections.abc import Callable

from yoriai.graph import claims, identity
from yoriai.graph.lens import Lens, Pen
from yoriai.inquiry import forgetting
from yoriai.ledger.database import T
from yoriai.ledger.tenant import Transaction
from yoriai.model import validity
from yoriai.model.errors import InvalidInput
from yoriai.model.validity import Moment, Span
from yoriai.providers.cipher import Cipher
from yoriai.store.workspace import Workspace


class GraphPart:
    def __init__(self, workspace: Workspace, cipher: Cipher | None) -> None:
        self._workspace = workspace
        self._ledger = workspace.ledger
        self._cipher = cipher

    def _lens(self, known_at: Moment | None = None) -> Lens:
        lens = Lens(self._ledger, self._cipher)
        if known_at is not None:
            lens.rewind(validity.bound(known_at, lens.zone, "known_at").start)
        return lens

    def _write(self, work: Callable[[Pen], T]) -> T:
        """A value that has just become sensitive also leaves the query log, and the files' old pages."""

        def attempt(transaction: Transaction) -> tuple[T, bool]:
            pen = Pen(transaction, self._cipher)
            result = work(pen)
            if pen.concealed:
                values, phrases = [value for _, value in pen.concealed], set(map(" ".join, pen.concealed))
                forgetting.forget(transaction, self._cipher, texts=values, names=phrases)
            return result, bool(pen.concealed)

        result, concealed = self._ledger.write(attempt)
        if concealed:
            self._ledger.database.scrub()
        return result

    @staticmethod
    def _entity(lens: Lens, reference: str, what: str = "entity") -> str:
        return identity.require(lens, claims.entity_name(reference, what)).id

    @staticmethod
    def _span(lens: Lens, as_of: Moment | None, since: Moment | None = None, until: Moment | None = None) -> Span:
        if since is None and until is None:
            return Span.at(lens.now if as_of is None else validity.bound(as_of, lens.zone, "as_of").start)
        if as_of is not None:
            raise InvalidInput("Give either as_of, or since and until.")
        return validity.between(
            validity.start_bound(since, lens.zone, "since"), validity.end_bound(until, lens.zone, "until")
        )
