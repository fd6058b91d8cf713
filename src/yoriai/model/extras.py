"""Importing optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from yoriai.model.errors import MissingExtra


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that fixes it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"This needs the '{extra}' extra ({error.name} is not installed). "
            f'In your clone of yoriai, run: pip install ".[{extra}]"'
        ) from error
