"""Backup, restore and export."""

from yoriai.api.importing import Importing


class Transfer(Importing):
    pass
