"""Builds an ONNX graph, with int8 weights, straight from a BERT model's tensors.

The graph takes embedded tokens and has no attention mask, because texts are never padded.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_FUSED = "com.microsoft"


class _Graph:
    def __init__(self, tensors: Mapping[str, NDArray[Any]], epsilon: float, largest_weight: int | None) -> None:
        self.tensors = tensors
        self.epsilon = epsilon
        self.largest_weight = largest_weight
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name

    def node(self, operator: str, inputs: list[str], domain: str = "", **attributes: Any) -> str:
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def split(self, source: str, count: int) -> list[str]:
        outputs = [f"n{len(self.nodes)}.{part}" for part in range(count)]
        self.nodes.append(helper.make_node("Split", [source], outputs, axis=-1))
        return outputs

    def linear(self, source: str, *layers: str) -> str:
        """Several layers that read the same input run as one, with their outputs side by side."""
        weight = np.concatenate([self.tensors[f"{layer}.weight"] for layer in layers]).T
        bias = self.constant(np.concatenate([self.tensors[f"{layer}.bias"] for layer in layers]))
        if self.largest_weight is None:
            return self.node("Add", [self.node("MatMul", [source, self.constant(weight)]), bias])
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-8) / self.largest_weight
        quantised = self.constant(np.rint(weight / scale).astype(np.int8))
        return self.node("DynamicQuantizeMatMul", [source, quantised, self.constant(scale), "", bias], _FUSED)

    def norm_parameters(self, layer: str) -> list[str]:
        return [self.constant(self.tensors[f"{layer}.LayerNorm.{part}"]) for part in ("weight", "bias")]

    def add_and_norm(self, source: str, residual: str, layer: str) -> str:
        # The fused SkipLayerNormalization takes three times as long as these two.
        added = self.node("Add", [self.linear(source, f"{layer}.dense"), residual])
        return self.node("LayerNormalization", [added, *self.norm_parameters(layer)], epsilon=self.epsilon)


def build(config: Mapping[str, Any], tensors: Mapping[str, NDArray[Any]], largest_weight: int | None) -> bytes:
    """Serialise the encoder. Weights are rounded to ±`largest_weight`, or left as floats for None."""
    graph = _Graph(tensors, config["layer_norm_eps"], largest_weight)
    hidden = graph.node("LayerNormalization", ["tokens", *graph.norm_parameters("embeddings")], epsilon=graph.epsilon)
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        projections = graph.split(
            graph.linear(hidden, *(f"{layer}.attention.self.{part}" for part in ("query", "key", "value"))), 3
        )
        attended = graph.node("MultiHeadAttention", projections, _FUSED, num_heads=config["num_attention_heads"])
        hidden = graph.add_and_norm(attended, hidden, f"{layer}.attention.output")
        widened = graph.node("Gelu", [graph.linear(hidden, f"{layer}.intermediate.dense")], _FUSED)
        hidden = graph.add_and_norm(widened, hidden, f"{layer}.output")

    def port(name: str) -> Any:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", "length", config["hidden_size"]])

    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", [port("tokens")], [port(hidden)], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())
