"""Weaviate's REST schema calls and gRPC data calls, with its default limits."""

import re
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import grpc
import numpy as np
from weaviate.proto.v1 import batch_delete_pb2, batch_pb2, search_get_pb2

from support.standins.base import Refusal, StandIn

MESSAGE_BYTES = 10_485_760
_CODES = {401: grpc.StatusCode.UNAUTHENTICATED, 429: grpc.StatusCode.RESOURCE_EXHAUSTED}


class WeaviateStandIn(StandIn):
    def __init__(self):
        super().__init__()
        calls = {
            "BatchObjects": self._unary(self._insert, batch_pb2.BatchObjectsRequest),
            "BatchDelete": self._unary(self._delete, batch_delete_pb2.BatchDeleteRequest),
            "Search": self._unary(self._search, search_get_pb2.SearchRequest),
        }
        self._grpc = grpc.server(
            ThreadPoolExecutor(4),
            [grpc.method_handlers_generic_handler("weaviate.v1.Weaviate", calls)],
            options=[("grpc.max_receive_message_length", MESSAGE_BYTES)],
        )
        self.grpc_port = self._grpc.add_insecure_port("127.0.0.1:0")
        self._grpc.start()
        self.classes = {}
        self.most_results = 10_000
        """The server's QUERY_MAXIMUM_RESULTS."""

    def close(self):
        self._grpc.stop(0).wait()
        super().close()

    def route(self, method, path, body, size):
        match method, path[1:]:
            case "GET", ["meta"]:
                return {"version": "1.34.0", "grpcMaxMessageSize": MESSAGE_BYTES}
            case "POST", ["schema"]:
                self.require(re.fullmatch(r"[A-Z][_0-9A-Za-z]*", body["class"]), "a collection's name")
                if body["class"] in self.classes:
                    raise Refusal(422, "the class exists")
                return self.classes.setdefault(body["class"], body)
            case "GET", ["schema", name] if name in self.classes:
                return self.classes[name]
            case "HEAD", ["schema", name, "tenants", tenant] if (name, tenant) in self.parts:
                return {}
            case "DELETE", ["schema", name, "tenants"] if name in self.classes:
                for tenant in body:
                    self.parts.pop((name, tenant), None)
                return {}
        raise Refusal(404, "not found")

    def _unary(self, answer, request_type):
        def call(data, context):
            try:
                with self.lock:
                    self.admit(data, dict(context.invocation_metadata())["authorization"].removeprefix("Bearer "))
                    return answer(request_type.FromString(data)).SerializeToString()
            except Refusal as refusal:
                context.abort(_CODES.get(refusal.status, grpc.StatusCode.UNKNOWN), str(refusal))

        return grpc.unary_unary_rpc_method_handler(call)

    def _insert(self, request):
        for item in request.objects:
            self.require(re.fullmatch(r"[\w-]{1,64}", item.tenant), "a tenant's name")
            schema = self.classes[item.collection]
            self.require(schema["multiTenancyConfig"]["autoTenantCreation"], "the tenant must exist")
            self.require(item.vectors[0].name in schema["vectorConfig"], "the vector must be in the schema")
            records = self.parts.setdefault((item.collection, item.tenant), {})
            vector = np.frombuffer(item.vectors[0].vector_bytes, "<f4")
            self.require(len(next(iter(records.values()), (0, vector))[1]) == len(vector), "one size a tenant")
            record = {item.uuid: (int(item.properties.non_ref_properties["seq"]), vector)}
            self.apply(lambda records=records, record=record: records.update(record))
        return batch_pb2.BatchObjectsReply()

    def _delete(self, request):
        """Only the vector index is asynchronous, so a delete also removes what is still queued for it."""
        records, seqs = self._records(request), set(request.filters.value_int_array.values)
        keys = [key for key, (seq, _) in records.items() if seq in seqs][: self.most_results]
        for key in keys:
            del records[key]
        if self._held is not None:
            self.apply(lambda: [records.pop(key) for key, (seq, _) in list(records.items()) if seq in seqs])
        return batch_delete_pb2.BatchDeleteReply(matches=len(keys), successful=len(keys))

    def _search(self, request):
        self.require(request.limit <= self.most_results, "QUERY_MAXIMUM_RESULTS")
        near = request.near_vector
        vector = np.frombuffer(near.vector_bytes or near.vectors[0].vector_bytes, "<f4")
        seqs = set(request.filters.value_int_array.values) or None
        reply = search_get_pb2.SearchReply()
        for key in self.nearest(self._records(request), vector, request.limit, seqs):
            reply.results.add().metadata.id_as_bytes = UUID(key).bytes
        return reply

    def _records(self, request):
        if (request.collection, request.tenant) not in self.parts:
            raise Refusal(404, "tenant not found")
        return self.parts[request.collection, request.tenant]
