"""Runs a BERT model on ONNX Runtime."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from yoriai.model.errors import ModelError
from yoriai.providers import model_cache

Floats = NDArray[np.float32]
Text = str | tuple[str, str]

_RETRY_SECONDS = 30
_PARALLEL_FROM = 4

_loaded: dict[tuple[str, bool], "Encoder"] = {}
_failed: dict[str, tuple[float, str]] = {}
_loading = threading.Lock()


class Encoder:
    """Each text runs alone, on one core.

    int8 activations are scaled over a whole batch, so batching would make a text's vector depend
    on its neighbours. Running texts side by side on threads is as fast, and needs no padding.
    """

    def __init__(self, model: str, int8: bool) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        folder = model_cache.prepared(model, int8)
        self.settings: dict[str, Any] = orjson.loads((folder / "settings.json").read_bytes())
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding = None
        tokenizer.truncation = Truncation(self.settings["length"])
        self._tokenizer = tokenizer.compile()
        self._words = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
        with np.load(folder / "small.npz") as small:
            self.tensors: dict[str, Floats] = dict(small)
        self._positions = self.tensors["embeddings.position_embeddings.weight"]
        self._segments = self.tensors["embeddings.token_type_embeddings.weight"]
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(folder / "encoder.onnx"), options, ["CPUExecutionProvider"])

    def token_states(self, text: Text) -> Floats:
        encoding = self._tokenizer.encode(text)
        ids = encoding.ids
        tokens = self._positions[: len(ids)] + self._words[ids]
        tokens += self._segments[0] if isinstance(text, str) else self._segments[encoding.type_ids]
        states: Floats = self._session.run(None, {"tokens": tokens[None]})[0][0]
        return states

    def pooled(self, texts: Sequence[Text], pool: Callable[[Floats], Floats]) -> Floats:
        def run(some: Sequence[Text]) -> list[Floats]:
            return [pool(self.token_states(text)) for text in some]

        if len(texts) < _PARALLEL_FROM:
            return np.array(run(texts))
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        step = max(1, min(16, len(texts) // (4 * cores)))
        with ThreadPoolExecutor(cores) as workers:
            parts = workers.map(run, [texts[start : start + step] for start in range(0, len(texts), step)])
            return np.array([vector for part in parts for vector in part])


def load(model: str, int8: bool = True) -> Encoder:
    """The process's one copy of a model."""
    if encoder := _loaded.get((model, int8)):
        return encoder
    with _loading:
        if (model, int8) not in _loaded:
            # A machine that is offline should not wait for the network on every call.
            retry_at, message = _failed.get(model, (0.0, ""))
            if time.monotonic() < retry_at:
                raise ModelError(message)
            started = time.monotonic()
            try:
                _loaded[model, int8] = Encoder(model, int8)
            except Exception as error:  # the hub client, the tokenizer and the runtime share no base class
                message = (
                    f"Cannot load the model {model!r}: {str(error).strip().splitlines()[0].rstrip('.')}. "
                    "Check the name and the network, or put the model's folder under $YORIAI_MODELS."
                )
                failed_at = time.monotonic()
                _failed[model] = (failed_at + min(_RETRY_SECONDS, 20 * (failed_at - started)), message)
                raise ModelError(message) from error
        return _loaded[model, int8]
