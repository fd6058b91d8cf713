"""The small fitted models that weigh signals. benchmarks/fit.py makes weights.json."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import orjson

from yoriai.index.arrays import Array


class Network:
    """A linear term, plus one tanh layer for how signals combine. A signal that is not given is 0."""

    def __init__(self, fitted: Mapping[str, Any]) -> None:
        self._weights = {name: np.array(row, np.float32) for name, row in fitted["signals"].items()}
        self._bias = np.array(fitted["bias"], np.float32)
        self._output = np.array(fitted["output"], np.float32)
        self._matrices: dict[tuple[str, ...], Array] = {}

    def score(self, signals: Mapping[str, Any]) -> "Scored":
        names = tuple(signals)
        if names not in self._matrices:
            unused = np.zeros_like(self._bias)
            self._matrices[names] = np.array([self._weights.get(name, unused) for name in names]).T.copy()
        return Scored(
            names, np.array(list(signals.values()), np.float32), self._matrices[names], self._bias, self._output
        )


class Scored:
    def __init__(self, names: tuple[str, ...], values: Array, matrix: Array, bias: Array, output: Array) -> None:
        self.names = names
        self._values, self._matrix, self._output = values.reshape(len(names), -1), matrix, output
        sums = matrix @ self._values + bias[:, None]
        self._hidden = np.tanh(sums[1:])
        self.scores: Array = sums[0] + output @ self._hidden

    def lifts(self, places: Array) -> Array:
        """For each of these candidates, how far each signal raises it over none of that signal, to first order."""
        slopes = self._matrix[0] + ((1 - self._hidden[:, places].T ** 2) * self._output) @ self._matrix[1:]
        return slopes * self._values[:, places].T  # type: ignore[no-any-return]


@cache
def networks() -> dict[str, Network]:
    fitted = orjson.loads(files("yoriai.recall").joinpath("weights.json").read_bytes())
    return {name: Network(weights) for name, weights in fitted.items()}


def log_shares(scores: Array) -> Array:
    shifted = scores - scores.max()
    return shifted - np.log(np.exp(shifted).sum())  # type: ignore[no-any-return]
