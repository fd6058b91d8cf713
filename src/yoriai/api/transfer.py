"""Backup, export and import."""

from yoriai.api.handle import Handle


class Transfer(Handle):
    pass
