"""Entities, facts and walks."""

from yoriai.api.handle import Handle


class Graph(Handle):
    pass
