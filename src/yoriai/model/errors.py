"""Every error that yoriai raises. Each message says what to do next."""


class YoriaiError(Exception):
    """The base of all yoriai errors."""


class InvalidInput(YoriaiError, ValueError):
    """An argument cannot be used. Nothing was changed."""


class NotFound(YoriaiError, LookupError):
    """The target does not exist, or this agent may not see it."""


class Conflict(YoriaiError):
    """The store has changed in a way that makes this write unsafe."""


class AccessDenied(YoriaiError):
    """A token is not valid, or does not allow this."""


class BatchError(InvalidInput):
    """A batch stopped at a bad row. Every row before it is stored, and none from it on."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row
        """The bad row's position, from 0, which is also the number of rows stored."""


class StorageError(YoriaiError):
    """The database could not be opened, read or written."""


class FormatError(StorageError):
    """The location holds something other than a store that this version can read."""


class ModelError(YoriaiError):
    """A model could not be loaded, or gave an unusable result."""


class ModelMismatch(YoriaiError):
    """The tenant's vectors were made by a different embedding model."""


class MissingExtra(YoriaiError, ImportError):
    """An optional dependency is not installed."""


class EmbeddingWarning(UserWarning):
    """Memories were stored without vectors. They get them once the model works again."""
