"""Spikes: bridges that join two memories which direct search did not."""

from collections.abc import Iterator

from yoriai.inquiry.fitted import model
from yoriai.model.answers import Spike
from yoriai.model.results import Found, Hit

REACH = 5
"""Direct search is taken to have found a memory if it ranked it this high. A bridge must lift one this far."""


def crossings(found: Found) -> Iterator[tuple[Hit, dict[str, float]]]:
    """Each hit that only a bridge brought within reach, with what that gained and cost."""
    for rank, hit in enumerate(found.hits[:REACH], 1):
        bridge = hit.why.bridge
        if bridge and (bridge.direct_rank is None or bridge.direct_rank > REACH):
            saved = 1 - rank / bridge.direct_rank if bridge.direct_rank else 1.0
            yield (
                hit,
                {
                    "delta_ig": bridge.coverage_gain,
                    "delta_ged": -bridge.strength * saved,
                    "link_cost": 1 - bridge.rarity,
                },
            )


def strongest(found: Found) -> Spike | None:
    best = None
    for hit, signals in crossings(found):
        score = model("spike").chance(signals)
        if hit.why.bridge and (best is None or score > best.score):
            best = Spike(hit.why.bridge.source, hit.id, hit.why.bridge.link, **signals, score=score)
    return best


def fired(spike: Spike | None) -> bool:
    return spike is not None and spike.score >= model("spike").threshold
