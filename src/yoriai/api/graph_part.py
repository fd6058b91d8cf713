"""What `mem.facts`, `mem.entities` and `mem.graph` share."""

from collections.abc import Callable
from pathlib import Path

from yoriai.graph import claims, identity
from yoriai.graph.lens import Lens, Pen
from yoriai.ledger.database import T
from yoriai.model import checks, validity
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
        return self._ledger.write(lambda transaction: work(Pen(transaction, self._cipher)))

    @staticmethod
    def _path(path: object) -> Path:
        return Path(checks.text(str(path) if isinstance(path, Path) else path, "path")).expanduser()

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
