"""Tenants that have been moved to another store."""

from yoriai.ledger.table import Table

# Kept under a hash of the tenant's name, so that a process which still looks here gets an error
# instead of an empty tenant.
DEPARTURES = Table("departures", {"destination": "text"}, key=(), narrow=True, exported=False)
