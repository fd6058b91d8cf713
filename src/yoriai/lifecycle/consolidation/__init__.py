"""Consolidation: fewer memories in the hot set, which say everything that the many did."""
