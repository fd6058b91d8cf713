"""`mem.experiments`: finding out whether memory, or a retriever, helps."""

from collections.abc import Sequence

from yoriai.api.operations import operation
from yoriai.inquiry import experiments
from yoriai.ledger.tenant import Ledger
from yoriai.model import checks
from yoriai.model.analytics import Experiment
from yoriai.model.errors import InvalidInput

_MOST_ARMS = 20


class Experiments:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    @operation("write")
    def assign(self, experiment: str, unit: str, *, arms: Sequence[str] | None = None) -> str:
        """Give the arm for a task or a user, which is the same every time.

        The first call fixes the arms, by default "without_memory" and "with_memory". The first is the control.
        """
        name, unit = checks.name(experiment, "experiment"), checks.name(unit, "unit")
        if arms is not None and len(arms := checks.names(arms, "arms", _MOST_ARMS)) < 2:
            raise InvalidInput("An experiment needs at least two different arms.")
        return self._ledger.write(lambda transaction: experiments.assign(transaction, name, unit, arms))

    @operation("write")
    def record(self, experiment: str, unit: str, *, success: bool) -> str:
        """Say whether an assigned unit's task succeeded. Returns "recorded" or "unchanged"."""
        given = checks.name(experiment, "experiment"), checks.name(unit, "unit"), checks.flag(success, "success")
        return self._ledger.write(lambda transaction: experiments.record(transaction, *given))

    @operation("read")
    def report(self, experiment: str) -> Experiment:
        """Show each arm's success rate, and its lift over the control, with 95% intervals."""
        return experiments.report(self._ledger, checks.name(experiment, "experiment"))

    @operation("read")
    def list(self) -> Sequence[Experiment]:
        """Report on every experiment."""
        return [experiments.report(self._ledger, name) for name in experiments.names(self._ledger)]
