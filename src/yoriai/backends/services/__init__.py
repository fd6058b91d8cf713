"""Vector databases as indexes beside the ledger. They are sent vectors and opaque keys, never text."""
