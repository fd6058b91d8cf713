"""Pinecone's control plane and Documents API, with the limits on its "Operation limits" page."""

import re

import numpy as np

from support.standins.base import Refusal, StandIn


class PineconeStandIn(StandIn):
    def __init__(self):
        super().__init__()
        self.indexes = {}

    def route(self, method, path, body, size):
        match method, path:
            case "POST", ["indexes"]:
                self.require(re.fullmatch(r"[a-z0-9][a-z0-9-]{0,43}[a-z0-9]", body["name"]), "an index's name")
                if body["name"] in self.indexes:
                    raise Refusal(409, "the index exists")
                ready = {"status": {"ready": True, "state": "Ready"}, "deletion_protection": "disabled"}
                self.indexes[body["name"]] = {**body, **ready, "host": f"{self.url}/data/{body['name']}"}
                return self.indexes[body["name"]]
            case "GET", ["indexes", name] if name in self.indexes:
                return self.indexes[name]
            case "POST", ["data", name, "namespaces", namespace, "documents", action] if name in self.indexes:
                self.require(size <= 2 * 1024 * 1024, "2 MB a request")
                dimensions = self.indexes[name]["schema"]["fields"]["vector"]["dimension"]
                return getattr(self, f"_{action}")((name, namespace), body, dimensions)
            case "DELETE", ["data", name, "namespaces", namespace] if (name, namespace) in self.parts:
                del self.parts[name, namespace]
                return {}
        raise Refusal(404, "not found")

    def _upsert(self, part, body, dimensions):
        documents = body["documents"]
        self.require(len(documents) <= 1_000, "1,000 documents an upsert")
        new = {one["_id"]: (one["seq"], self._vector(one["vector"], dimensions)) for one in documents}
        records = self.parts.setdefault(part, {})
        self.apply(lambda: records.update(new))
        return {"upserted_count": len(documents)}

    def _delete(self, part, body, _):
        if part not in self.parts:
            raise Refusal(404, "namespace not found")
        records, seqs = self.parts[part], self._seqs(body)
        self.apply(lambda: [records.pop(key) for key, (seq, _) in list(records.items()) if seq in seqs])
        return {}

    def _search(self, part, body, dimensions):
        self.require(1 <= body["top_k"] <= 10_000, "top_k of 10,000")
        vector = self._vector(body["score_by"][0]["values"], dimensions)
        keys = self.nearest(self.parts.get(part, {}), vector, body["top_k"], self._seqs(body))
        return {
            "matches": [{"_id": key, "_score": 0.5} for key in keys],
            "namespace": part[1],
            "usage": {"read_units": 1},
        }

    def _seqs(self, body):
        seqs = body["filter"]["seq"]["$in"] if body.get("filter") else None
        self.require(seqs is None or len(seqs) <= 10_000, "10,000 values in $in")
        return seqs and set(seqs)

    def _vector(self, values, dimensions):
        self.require(len(values) == dimensions, "the index's dimension")
        self.require(any(values), "a vector must have a value other than zero")
        return np.array(values)
