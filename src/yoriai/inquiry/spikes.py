"""Scoring bridges as insights."""

from yoriai.model.answers import Spike
from yoriai.model.results import Found


def strongest(found: Found) -> Spike | None:
    spikes = []
    for rank, hit in enumerate(found.hits, 1):
        if bridge := hit.why.bridge:
            delta_ged = min(rank / bridge.direct_rank, 1) - 1 if bridge.direct_rank else -1.0
            score = (bridge.coverage_gain - delta_ged + bridge.rarity) / 3
            spikes.append(
                Spike(bridge.source, hit.id, bridge.link, bridge.coverage_gain, delta_ged, 1 - bridge.rarity, score)
            )
    return max(spikes, key=lambda spike: spike.score, default=None)


def fired(spike: Spike | None) -> bool:
    return spike is not None and spike.score >= 0.5
