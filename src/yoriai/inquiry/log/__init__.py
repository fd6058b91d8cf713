"""The query log: its settings, its rows, and how they are written and read."""
