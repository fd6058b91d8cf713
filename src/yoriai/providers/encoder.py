"""Runs a BERT model on ONNX Runtime."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from yoriai.model.errors import ModelError
from yoriai.model.forking import held_off
from yoriai.providers import model_cache

Floats = NDArray[np.float32]
Text = str | tuple[str, str]

_RETRY_SECONDS = 30
_PARALLEL_FROM = 4
_TEAM_AFTER = 4  # a one-shot command would spend more on the second session than it saves

_loaded: dict[tuple[str, bool], "Encoder"] = {}
_failed: dict[str, tuple[float, str]] = {}
_loading = threading.Lock()


class Encoder:
    """Each text runs alone.

    int8 activations are scaled over a whole batch, so batching would make a text's vector depend
    on its neighbours. Running texts side by side on threads is as fast, and needs no padding.
    """

    def __init__(self, model: str, int8: bool) -> None:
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
        self._graph = str(folder / "encoder.onnx")
        self._session = _session(self._graph, threads=1)
        self._lone_texts = 0
        self._team: Any = None
        self._team_is_free = threading.Lock()
        self._process = os.getpid()

    def pooled(self, texts: Sequence[Text], pool: Callable[[Floats], Floats]) -> Floats:
        with held_off():  # a fork must not cut through the runtime
            return self._pooled(texts, pool)

    def _pooled(self, texts: Sequence[Text], pool: Callable[[Floats], Floats]) -> Floats:
        def run(some: Sequence[Text], session: Any = self._session) -> list[Floats]:
            return [pool(self._token_states(text, session)) for text in some]

        if len(texts) < _PARALLEL_FROM:
            with self._quickest_session() as session:
                return np.array(run(texts, session))
        step = max(1, min(16, len(texts) // (4 * _cores())))
        with ThreadPoolExecutor(_cores()) as workers:
            parts = workers.map(run, [texts[start : start + step] for start in range(0, len(texts), step)])
            return np.array([vector for part in parts for vector in part])

    def _token_states(self, text: Text, session: Any) -> Floats:
        encoding = self._tokenizer.encode(text)
        ids = encoding.ids
        tokens = self._positions[: len(ids)] + self._words.take(ids, axis=0)
        tokens += self._segments[0] if isinstance(text, str) else self._segments[encoding.type_ids]
        states: Floats = session.run(None, {"tokens": tokens[None]})[0][0]
        return states

    @contextmanager
    def _quickest_session(self) -> Iterator[Any]:
        """Two cores for a lone text, unless another thread has them, or a fork left their threads behind."""
        self._lone_texts += 1
        worthwhile = self._lone_texts > _TEAM_AFTER and self._process == os.getpid() and _cores() > 1
        if not (worthwhile and self._team_is_free.acquire(blocking=False)):
            yield self._session
            return
        try:
            self._team = self._team or _session(self._graph, threads=2)
            yield self._team
        finally:
            self._team_is_free.release()


@cache
def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _session(graph: str, threads: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # The graph is already as it should be, and the optimiser would fuse the slow normalisation back in.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or an idle thread burns its core
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def load(model: str, int8: bool = True) -> Encoder:
    """The process's one copy of a model."""
    if encoder := _loaded.get((model, int8)):
        return encoder
    with held_off(), _loading:
        if (model, int8) not in _loaded:
            # A machine that is offline should not wait for the network on every call.
            retry_at, message = _failed.get(model, (0.0, ""))
            if time.monotonic() < retry_at:
                raise ModelError(message)
            started = time.monotonic()
            try:
                _loaded[model, int8] = Encoder(model, int8)
            except Exception as error:  # the hub client, the tokenizer and the runtime share no base class
                cause = (str(error).strip() or repr(error)).splitlines()[0].rstrip(".")
                message = (
                    f"Cannot load the model {model!r}: {cause}. "
                    "Check the name and the network, or put the model's folder under $YORIAI_MODELS."
                )
                failed_at = time.monotonic()
                _failed[model] = (failed_at + min(_RETRY_SECONDS, 20 * (failed_at - started)), message)
                raise ModelError(message) from error
        return _loaded[model, int8]
