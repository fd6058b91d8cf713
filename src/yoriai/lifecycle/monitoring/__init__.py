"""How a store is doing: its statistics, and a check of its integrity."""
