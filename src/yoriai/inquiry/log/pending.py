"""A record on its way to the log. The search only notes what happened; the work is done here, later."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from yoriai.inquiry.log import packing
from yoriai.inquiry.log.settings import QueryStorage
from yoriai.ledger.database import Row
from yoriai.ledger.tenant import TenantState
from yoriai.model.queries import BYPASS, CONTEXT, MOST_EDGES, RETRIEVAL, SPIKE
from yoriai.model.results import Bridge
from yoriai.providers.cipher import Cipher

Used = tuple[str, float | None, float, Bridge | None]
"""A memory that was returned: its id, similarity, coverage and bridge."""
Edges = dict[str, list[tuple[Any, ...]]]

_WITHOUT_SPIKE = 0.7
_BYPASS_WEIGHT = 0.9
_TOO_WEAK = 0.2


def new_id(at: int) -> str:
    return f"{first_id_at(at)}_{uuid.uuid4().hex}"


def first_id_at(at: int) -> str:
    """Sorts after the id of every earlier query, and before all the rest."""
    return f"query_{max(at, 0):016d}"


@dataclass(slots=True)
class Pending:
    id: str
    at: int
    kind: str
    text: str | None
    """None once it has been withheld, which takes the vector and the metadata too."""
    state: TenantState
    """The tenant as it was before the question read anything."""
    metadata: dict[str, Any]
    outcome: str = "error"
    confidence: float = 0.0
    seconds: float = 0.0
    hits: int = 0
    attempts: int = 1
    private: bool = False
    has_spike: bool = False
    bypassed: bool = False
    vector: bytes | None = None
    response: str | None = None
    quoted: Sequence[str] = ()
    used: Sequence[Used] = ()
    insight_id: str | None = None
    edges: Edges | None = None

    def judged_edges(self) -> Edges:
        if self.edges is None:
            self.edges = _judge(self)
        return self.edges


def to_rows(
    records: Sequence[Pending], settings: QueryStorage, cipher: Cipher | None, tenant: str, agent: str | None
) -> list[Row]:
    """Rows for `QUERIES.insert`. Where the tenant encrypts and there is no key, wording is withheld."""
    worded, compress = cipher is not None or not settings.encryption, settings.compression
    cipher = cipher if settings.encryption else None
    rows = []
    for record, vector in zip(records, packing.pack_vectors([own.vector for own in records], compress), strict=True):
        id, question, response, space = record.id, None, None, record.state.space
        if worded and record.text is not None:
            asked = {"text": record.text, "metadata": record.metadata} if record.metadata else {"text": record.text}
            question = packing.pack_json(asked, id, "question", compress, cipher)
            if record.response is not None:
                response = packing.pack_json(record.response, id, "response", compress, cipher)
            if vector and cipher:
                vector = packing.seal_vector(vector, id, cipher)
        rows.append(
            (
                *(tenant, settings.namespace, id, record.at, record.kind, agent, agent if record.private else None),
                *(record.outcome, int(record.has_spike), int(record.bypassed), record.confidence, record.seconds),
                *(record.hits, record.attempts, question, response, vector if question else None),
                space.number if space and record.kind != "saved" else None,
                orjson.dumps(record.judged_edges()).decode(),
                orjson.dumps(record.quoted).decode() if response and record.quoted else None,
                *(None, None),
            )
        )
    return rows


def _judge(record: Pending) -> Edges:
    direct: list[tuple[Any, ...]] = []
    bridged: list[tuple[Any, ...]] = []
    # Weights are cut to thousandths, which prints in a few bytes.
    scale = 1_000 if record.has_spike else 1_000 * _WITHOUT_SPIKE
    for rank, (id, similarity, coverage, bridge) in enumerate(record.used, 1):
        if bridge:
            bridged.append((id, int(bridge.strength * 1_000) / 1_000, rank))
        elif similarity is not None and similarity >= _TOO_WEAK:
            direct.append((id, int(similarity * scale) / 1_000, rank))
        elif coverage >= _TOO_WEAK:  # there is no model, or it missed what the words found
            direct.append((id, int(coverage * scale) / 1_000, rank))
    edges: Edges = {SPIKE: [(record.insight_id, 1.0, None)]} if record.insight_id else {}
    if record.bypassed:
        confidence = round(record.confidence, 3)
        edges[BYPASS] = [(id, _BYPASS_WEIGHT, rank, confidence) for id, _, rank in direct[: MOST_EDGES[BYPASS]]]
    elif direct:
        edges[RETRIEVAL] = direct[: MOST_EDGES[RETRIEVAL]]
    if bridged:
        edges[CONTEXT] = bridged[: MOST_EDGES[CONTEXT]]
    return edges
