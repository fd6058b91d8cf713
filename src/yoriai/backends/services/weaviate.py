"""Weaviate. One multi-tenant collection holds everything, and each partition is one of its tenants."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from yoriai.backends.services.adapter import Adapter, Point
from yoriai.index.arrays import Array
from yoriai.ledger.database import T
from yoriai.ledger.partitions import Partition
from yoriai.model.extras import needs_extra

with needs_extra("weaviate"):
    import weaviate
    from weaviate import exceptions
    from weaviate.classes.config import Configure, DataType, Property, VectorDistances
    from weaviate.classes.data import DataObject
    from weaviate.classes.init import Auth
    from weaviate.classes.query import Filter
    from weaviate.collections import Collection
    from weaviate.connect import ConnectionParams

_BATCH_BYTES = 4_000_000  # well under the 10 MB that older servers allow a gRPC message
_BATCH_OBJECTS = 500
_CLOUD_HOSTS = (".weaviate.cloud", ".weaviate.network")


class Weaviate(Adapter):
    lags = True  # with asynchronous indexing, or replicas
    refusals = (exceptions.AuthenticationFailedError, exceptions.InsufficientPermissionsError)

    def __init__(self, collection: str, url: str, grpc_port: int, api_key: str | None) -> None:
        self.name = f"Weaviate ({collection})"
        self._title = collection
        self._url = url
        self._grpc_port = grpc_port
        self._api_key = api_key

    def connect(self) -> None:
        # The checks that are skipped include a call to a package registry.
        if self._api_key and (urlsplit(self._url).hostname or "").endswith(_CLOUD_HOSTS):
            self._client = weaviate.connect_to_weaviate_cloud(self._url, self._api_key, skip_init_checks=True)
            return
        self._client = weaviate.WeaviateClient(
            ConnectionParams.from_url(self._url, self._grpc_port),
            auth_client_secret=Auth.api_key(self._api_key) if self._api_key else None,
            skip_init_checks=True,
        )
        try:
            self._client.connect()
        except BaseException:
            self._client.close()
            raise

    def batch_size(self, dimensions: int) -> int:
        return min(_BATCH_OBJECTS, _BATCH_BYTES // (4 * dimensions + 256))

    def upsert(self, partition: Partition, points: Sequence[Point]) -> None:
        if not self._client.collections.exists(self._title):
            self._client.collections.create(
                self._title,
                properties=[Property(name="seq", data_type=DataType.INT)],
                vector_config=Configure.Vectors.self_provided(
                    vector_index_config=Configure.VectorIndex.hnsw(distance_metric=VectorDistances.COSINE)
                ),
                multi_tenancy_config=Configure.multi_tenancy(auto_tenant_creation=True, auto_tenant_activation=True),
            )
        objects = [
            DataObject({"seq": point.seq}, _uuid(point), vector={"default": point.vector.tolist()}) for point in points
        ]
        if failures := self._part(partition).data.insert_many(objects).errors:
            raise exceptions.WeaviateBatchError(next(iter(failures.values())).message)

    def delete(self, partition: Partition, seqs: Sequence[int]) -> None:
        request = partial(self._part(partition).data.delete_many, _among(seqs))
        # One request deletes no more than the server's QUERY_MAXIMUM_RESULTS.
        while (result := self._unless_missing(partition, request)) and result.matches:
            if result.failed:
                raise exceptions.WeaviateDeleteManyError(f"{result.failed} objects were not deleted")

    def search(self, partition: Partition, vector: Array, count: int, only: int | None) -> list[int]:
        query, filters = self._part(partition).query, _among([only]) if only else None
        found = self._unless_missing(
            partition, lambda: query.near_vector(vector.tolist(), limit=count, filters=filters, return_properties=False)
        )
        return [item.uuid.int >> 64 for item in found.objects] if found else []

    def clear(self, partition: Partition) -> None:
        self._unless_missing(
            partition, partial(self._client.collections.use(self._title).tenants.remove, partition.name)
        )

    def close(self) -> None:
        self._client.close()

    def _part(self, partition: Partition) -> Collection[Any, Any]:
        return self._client.collections.use(self._title).with_tenant(partition.name)

    def _unless_missing(self, partition: Partition, request: Callable[[], T]) -> T | None:
        """The errors for a missing collection or tenant have no type of their own, so the server is asked."""
        try:
            return request()
        except (exceptions.WeaviateQueryError, exceptions.UnexpectedStatusCodeError):
            collections = self._client.collections
            if not (collections.exists(self._title) and collections.use(self._title).tenants.exists(partition.name)):
                return None
        return request()  # it may have been made just now


def _uuid(point: Point) -> UUID:
    return UUID(int=point.seq << 64 | point.passage)


def _among(seqs: Sequence[int]) -> Any:
    return Filter.by_property("seq").contains_any(list(seqs))
