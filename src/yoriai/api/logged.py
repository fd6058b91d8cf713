"""The one place that every question passes through."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from yoriai.api.provided import Provided
from yoriai.model.results import Found
from yoriai.recall.request import Request


class Inquiry:
    def run(self, request: Request, retrieve: Callable[[Request], Found]) -> Found:
        return retrieve(request)


class Logged(Provided):
    @contextmanager
    def _inquiry(self, kind: str, text: object) -> Iterator[Inquiry]:
        """Spans one `search`, `context` or `ask`, from before its arguments are checked."""
        yield Inquiry()
