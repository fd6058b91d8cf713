"""What happens to memories over time: tiers, review, retention, consolidation, erasure and transfer."""
