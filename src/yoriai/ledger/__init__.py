"""The SQL ledger: the one source of truth, written once for SQLite and PostgreSQL."""
