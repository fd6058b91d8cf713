"""A cross-encoder, which reads a question and a text together. It knows English only."""

from collections.abc import Sequence

import numpy as np

from yoriai.providers import encoder
from yoriai.providers.encoder import Floats

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"


def relevance(pairs: Sequence[tuple[str, str]]) -> Floats:
    """A logit for each pair of a question and a text."""
    model = encoder.load(MODEL)
    tensors = model.tensors
    first_tokens = model.pooled(pairs, lambda states: states[0])
    pooled = np.tanh(first_tokens @ tensors["pooler.dense.weight"].T + tensors["pooler.dense.bias"])
    return pooled @ tensors["classifier.weight"][0] + tensors["classifier.bias"][0]  # type: ignore[no-any-return]
