"""The life of a memory, and the health of its store."""

from yoriai.api.lifecycle.admitting import Admitting
from yoriai.api.lifecycle.tiers import Tiers
from yoriai.api.lifecycle.upkeep import Upkeep
from yoriai.api.operations import operation
from yoriai.inquiry import analytics
from yoriai.lifecycle.monitoring import doctor, stats
from yoriai.model import checks, clock
from yoriai.model.health import Checkup, Stats

_RECENT = 30 * clock.DAY


class Lifecycle(Tiers, Upkeep, Admitting):
    @operation("read")
    def stats(self) -> Stats:
        """Show size by tier, growth and a forecast, the last 30 days' hit rate and latency, and index lag."""
        return stats.collect(self._workspace, analytics.stats(self._log, clock.now() - _RECENT))

    @operation("admin")
    def doctor(self, *, repair: bool = False) -> Checkup:
        """Check the store's integrity, and whether the model suits its language.

        With `repair`, rebuild the indexes and mend whatever can be derived again. No memory is changed.
        """
        return doctor.examine(self._workspace, repair=checks.flag(repair, "repair"), chore_failure=self._chores.failure)
