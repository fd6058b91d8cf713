"""Moving a tenant's data in and out: backup, restore, export and import."""
