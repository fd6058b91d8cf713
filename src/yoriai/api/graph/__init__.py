"""Operations on entities, facts and the graph."""
