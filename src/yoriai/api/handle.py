"""What every group of operations shares."""

from typing import Any, ClassVar

from yoriai.store.workspace import Workspace


class Handle:
    _OPTIONS: ClassVar[tuple[str, ...]] = ()
    """The arguments of `open` that this group of operations reads from `_options`."""

    def __init__(self, workspace: Workspace, options: dict[str, Any]) -> None:
        self._workspace = workspace
        self._options = options
        self._start()

    def _start(self) -> None:
        """Each group of operations extends this to check and apply its own options."""

    def _working_notes(self) -> list[str]:
        """Lines that lead every `context` block."""
        return []
