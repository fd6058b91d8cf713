"""Entities, facts and walks."""

from yoriai.api.entities import Entities
from yoriai.api.facts import Facts
from yoriai.api.operations import namespace
from yoriai.api.provided import Provided


class Graph(Provided):
    @namespace
    def facts(self) -> Facts:
        return Facts(self._workspace, self._cipher)

    @namespace
    def entities(self) -> Entities:
        return Entities(self._workspace, self._cipher)
