"""An exported graph in other tools' forms."""

import re
from pathlib import Path
from typing import Any

from yoriai.model.extras import needs_extra
from yoriai.model.graph import GraphData

with needs_extra("networkx"):
    import networkx

# XML has no way to write these, and a reader turns a bare carriage return into a newline.
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def to_networkx(data: GraphData) -> "networkx.MultiDiGraph[str]":
    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    graph.add_nodes_from((node["id"], _without(node, "id")) for node in data.nodes)
    # GraphML takes an edge's key for its id, which must be unique in the file.
    for number, edge in enumerate(data.edges):
        graph.add_edge(edge["source"], edge["target"], number, **_without(edge, "source", "target"))
    return graph


def write_graphml(data: GraphData, path: Path) -> None:
    graph = to_networkx(GraphData(list(map(_writable, data.nodes)), list(map(_writable, data.edges))))
    with path.open("wb") as file:
        networkx.write_graphml_xml(graph, file)


def _without(attributes: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if name not in names}


def _writable(attributes: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], value) if isinstance(value, str) else value
        for name, value in attributes.items()
    }
