"""PostgreSQL, through psycopg 3. The tables live in the schema `yoriai`."""

from yoriai.model.extras import needs_extra

with needs_extra("postgres"):
    from yoriai.ledger.postgres.database import PostgresDatabase

__all__ = ["PostgresDatabase"]
