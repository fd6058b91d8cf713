"""A move between stores that are given by their locations."""

from contextlib import ExitStack

from yoriai.backends import locations
from yoriai.backends.sharding import moving
from yoriai.backends.sharding.moving import Moved
from yoriai.backends.sharding.storage import ShardedStorage
from yoriai.model import checks
from yoriai.model.entry import Progress
from yoriai.model.errors import InvalidInput, NotFound
from yoriai.store.storage import Location, SingleStore, checked_location


def move_tenant(where: Location, tenant: str, to: Location, *, progress: Progress | None = None) -> Moved:
    """Move a tenant out of the store at `where`, and verify the copy.

    `to` is another store's location or, when `where` lists several stores, one of their names.
    """
    checks.name(tenant, "tenant")
    origin, destination = checked_location(where), checked_location(to)
    if not locations.exists(origin):
        raise NotFound(f"There is no store at {origin}.")
    with ExitStack() as opened:
        source = opened.enter_context(locations.storage_for(origin, None))
        if isinstance(source, ShardedStorage):
            return source.move(tenant, destination, progress=progress)
        target = opened.enter_context(locations.storage_for(destination, None))
        if not (isinstance(source, SingleStore) and isinstance(target, SingleStore)) or destination == ":memory:":
            raise InvalidInput("The destination must be one store: a file's path or a postgresql:// URL.")
        if source.database.location == target.database.location:
            return moving.stay(tenant, source.database, [])
        return moving.move(tenant, source, target, progress)
