"""A ledger, its indexes and its embedder, joined into one tenant's workspace."""
