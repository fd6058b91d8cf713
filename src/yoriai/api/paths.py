"""Checks on arguments that name a file."""

import os
from pathlib import Path

from yoriai.model import checks
from yoriai.model.errors import InvalidInput, NotFound


def checked_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InvalidInput(f"path must be text or a Path, not {type(path).__name__}.")
    return Path(checks.text(os.fspath(path), "path")).expanduser().absolute()


def existing_path(path: object) -> Path:
    if not (found := checked_path(path)).exists():
        raise NotFound(f"There is no file at {found}. Check the path.")
    return found
