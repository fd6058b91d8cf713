"""The JSON Lines ledger: a readable journal of row changes, replayed into SQLite in memory."""
