"""Storages beyond plain SQL, and the choice of one for a location."""
