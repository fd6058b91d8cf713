"""Operations on a memory's life: tiers, review, upkeep, erasure and copies."""
