"""Tiers, admission, retention and consolidation."""

from yoriai.api.handle import Handle


class Lifecycle(Handle):
    pass
