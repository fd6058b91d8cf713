"""The memory that a team of AI agents shares. Start with `yoriai.open`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from yoriai.model.answers import Answer
from yoriai.model.entry import Change, MemoryEntry, WriteReport
from yoriai.model.erasure import Receipt
from yoriai.model.errors import (
    AccessDenied,
    BatchError,
    Conflict,
    EmbeddingWarning,
    FormatError,
    InvalidInput,
    MissingExtra,
    ModelError,
    ModelMismatch,
    NotFound,
    StorageError,
    YoriaiError,
)
from yoriai.model.facts import AmbiguousName, Entity, Fact
from yoriai.model.results import Context, Found, Hit
from yoriai.model.transfer import BadRows, ImportReport
from yoriai.providers.cipher import Tampered, WrongKey

if TYPE_CHECKING:
    from yoriai.api.manager import MemoryManager
    from yoriai.api.memory import Memory
    from yoriai.api.opening import open

__version__ = "0.1.0"

__all__ = [
    "AccessDenied",
    "AmbiguousName",
    "Answer",
    "BadRows",
    "BatchError",
    "Change",
    "Conflict",
    "Context",
    "EmbeddingWarning",
    "Entity",
    "Fact",
    "FormatError",
    "Found",
    "Hit",
    "ImportReport",
    "InvalidInput",
    "Memory",
    "MemoryEntry",
    "MemoryManager",
    "MissingExtra",
    "ModelError",
    "ModelMismatch",
    "NotFound",
    "Receipt",
    "StorageError",
    "Tampered",
    "WriteReport",
    "WrongKey",
    "YoriaiError",
    "open",
]

# These need NumPy, which takes longer to import than all the rest.
_ON_FIRST_USE = {"open": "yoriai.api.opening", "Memory": "yoriai.api.memory", "MemoryManager": "yoriai.api.manager"}


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module 'yoriai' has no attribute {name!r}")
    return getattr(import_module(_ON_FIRST_USE[name]), name)
