import pytest

from yoriai.model import clock


@pytest.fixture
def travel(monkeypatch):
    """Moves this process's clock forward by a duration such as "3d"."""
    real, ahead = clock.now, [0]
    monkeypatch.setattr(clock, "now", lambda: real() + ahead[0])

    def forward(duration):
        ahead[0] += round(clock.parse_duration(duration, "duration") * clock.SECOND)

    return forward


@pytest.fixture
def local(open_at):
    """One store in memory, for behaviour that does not depend on the ledger."""
    return open_at(":memory:")
