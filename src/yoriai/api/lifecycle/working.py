"""`mem.working`: the agent's scratchpad, which leads every `context` block."""

from collections.abc import Callable

from yoriai.api.operations import operation
from yoriai.ledger.tenant import Ledger, Transaction
from yoriai.lifecycle import working
from yoriai.model import checks
from yoriai.model.errors import InvalidInput
from yoriai.model.lifecycle import Scratchpad


class Working:
    def __init__(self, ledger: Ledger, max_tokens: int) -> None:
        self._ledger, self._max_tokens = ledger, max_tokens

    @operation("read")
    def get(self) -> Scratchpad:
        """Show the scratchpad."""
        return working.scratchpad(self._ledger, self._max_tokens)

    @operation("write")
    def add(self, text: str, *, speaker: str | None = None) -> Scratchpad:
        """Add a turn. The oldest turns are folded into a summary to make room."""
        checks.text(text, "text")
        checks.optional_name(speaker, "speaker")
        return self._change(lambda transaction: working.add_turn(transaction, text, speaker, self._max_tokens))

    @operation("write")
    def set(self, key: str, value: str | None = None) -> Scratchpad:
        """Set one key of the task's state. With no value, remove it."""
        checks.name(key, "key")
        text = None if value is None else checks.text(value, "value")
        return self._change(lambda transaction: working.set_state(transaction, key, text, self._max_tokens))

    @operation("write")
    def pin(self, text: str | None = None, *, id: str | None = None) -> Scratchpad:
        """Pin a text, or the memory with this id. Pins are never evicted."""
        if (text is None) == (checks.optional_name(id, "id") is None):
            raise InvalidInput("Give either a text or the id of a memory.")
        if text is not None:
            checks.text(text, "text")
        return self._change(lambda transaction: working.pin(transaction, text, id, self._max_tokens))

    @operation("write")
    def unpin(self, id: str) -> Scratchpad:
        """Remove a pin, named by its key in the scratchpad's `pins`."""
        checks.name(id, "id")
        return self._change(lambda transaction: working.unpin(transaction, id))

    @operation("write", destructive=True)
    def clear(self, *, keep_pins: bool = False) -> Scratchpad:
        """Empty the scratchpad."""
        checks.flag(keep_pins, "keep_pins")
        return self._change(lambda transaction: working.clear(transaction, keep_pins))

    def _change(self, change: Callable[[Transaction], None]) -> Scratchpad:
        def work(transaction: Transaction) -> Scratchpad:
            change(transaction)
            return working.scratchpad(transaction, self._max_tokens)

        return self._ledger.write(work)
