"""What the query log adds up to."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Activity:
    """Rates are shares of `total`, from 0 to 1."""

    start: datetime | None
    total: int
    spikes: int
    errors: int
    spike_rate: float
    hit_rate: float
    bypass_rate: float
    """The share of `ask` calls that skipped the graph."""
    p50_ms: float
    p95_ms: float


@dataclass(frozen=True, slots=True)
class QueryStats(Activity):
    rated: int
    success_rate: float | None
    """Among the queries whose task was marked a success or not."""
    bypass_accuracy: float | None
    """Among the bypassed questions with feedback, the share that it bears out."""
    queued: int
    """Records that this handle holds because the store would not take them."""
    dropped: int
    corrupt: int
    """Damaged records that this handle has skipped while reading."""
    failure: str | None


@dataclass(frozen=True, slots=True)
class Gap:
    """A topic that was asked about, and that the store could not answer."""

    topic: str
    count: int
    last_asked: datetime
    questions: list[str]
    query_ids: list[str] = field(repr=False)


@dataclass(frozen=True, slots=True)
class MemoryValue:
    id: str
    value: float
    """The summed weight of its edges, plus 2 for each useful rating and less 2 for each other one."""
    retrieved: int
    spikes: int
    useful: int
    not_useful: int
    last_retrieved: datetime | None
    preview: str


@dataclass(frozen=True, slots=True)
class SpikeChance:
    chance: float
    base_rate: float
    similar: int
    """How many similar past questions the estimate rests on."""


@dataclass(frozen=True, slots=True)
class Score:
    recall: float
    """The share of the memories marked useful that came back."""
    mrr: float
    not_useful: float
    """The share of the memories marked not useful that came back."""


@dataclass(frozen=True, slots=True)
class Shift:
    query_id: str
    text: str
    before: float
    after: float


@dataclass(frozen=True, slots=True)
class Replay:
    questions: int
    before: Score
    after: Score
    better: int
    worse: int
    shifts: list[Shift]
    """The questions whose recall changed most, the worst first."""


@dataclass(frozen=True, slots=True)
class Arm:
    """Intervals are at 95%. They are None until the arm has an outcome."""

    name: str
    assigned: int
    trials: int
    successes: int
    success_rate: float | None = None
    interval: tuple[float, float] | None = None
    lift: float | None = None
    """This arm's success rate, less the first arm's."""
    lift_interval: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class Experiment:
    name: str
    arms: list[Arm]
