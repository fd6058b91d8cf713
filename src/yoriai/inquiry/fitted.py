"""The logistic models that judge spikes and bypasses. benchmarks/fit_asking.py makes weights.json."""

import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import orjson


class Model(NamedTuple):
    weights: dict[str, float]
    bias: float
    threshold: float

    def chance(self, signals: Mapping[str, float]) -> float:
        return 1 / (1 + math.exp(-self.bias - sum(weight * signals[name] for name, weight in self.weights.items())))


@cache
def model(name: str) -> Model:
    return Model(**orjson.loads(files("yoriai.inquiry").joinpath("weights.json").read_bytes())[name])
