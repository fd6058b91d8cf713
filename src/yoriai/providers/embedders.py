"""Embedders turn texts into vectors."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from yoriai.model import checks, limits
from yoriai.model.errors import InvalidInput, ModelError
from yoriai.model.extras import needs_extra
from yoriai.providers import encoder
from yoriai.providers.encoder import Floats

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# E5 was trained with these, but its files do not say so.
_E5_PROMPTS = {"query": "query: ", "passage": "passage: "}


class Embedder(ABC):
    """Subclass this, or pass any function from a list of texts to an array."""

    name: str
    """Recorded in the store, to catch a later change of model."""
    name_is_unique = False
    """No other model can have this name, so there is no need to compare their vectors."""

    @abstractmethod
    def embed(self, texts: Sequence[str], *, query: bool = False) -> ArrayLike:
        """One row for each text. `query` is set for questions, and unset for memories."""

    def vectors(self, texts: Sequence[str], *, query: bool = False) -> Floats:
        """`embed`, with its result checked and every failure raised as a ModelError."""
        try:
            result = np.asarray(self.embed(texts, query=query), dtype=np.float32)
        except ModelError:
            raise
        except Exception as error:  # a user's function may raise anything
            raise ModelError(f"The embedder {self.name!r} failed: {type(error).__name__}: {error}") from error
        if result.ndim != 2 or len(result) != len(texts) or not 0 < result.shape[1] <= limits.DIMENSIONS:
            raise ModelError(f"The embedder {self.name!r} gave shape {result.shape} for {len(texts)} texts.")
        if not np.isfinite(result).all():
            raise ModelError(f"The embedder {self.name!r} gave a vector with NaN or infinity in it.")
        return result


class SentenceTransformerEmbedder(Embedder):
    """A BERT sentence model from the hub or a folder, run on ONNX Runtime. It loads on first use."""

    def __init__(self, model: str | os.PathLike[str] = ENGLISH, *, int8: bool = True) -> None:
        model = checks.name(os.fspath(model), "embedder")
        folder = Path(model).expanduser()
        self.name_is_unique = not folder.is_dir()
        if self.name_is_unique:
            self.name = model if "/" in model else f"sentence-transformers/{model}"
        else:
            self.name = str(folder.resolve())
        self._int8 = int8

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Floats:
        model = encoder.load(self.name, self._int8)
        prompts = model.settings["prompts"] or (_E5_PROMPTS if "e5-" in self.name.rpartition("/")[2] else {})
        prompt = prompts.get("query", "") if query else prompts.get("passage") or prompts.get("document", "")
        first_token = model.settings["pool_first_token"]

        def pool(states: Floats) -> Floats:
            vector: Floats = states[0] if first_token else states.sum(axis=0)
            return vector / np.sqrt(vector @ vector)  # type: ignore[no-any-return]

        return model.pooled([prompt + text for text in texts], pool)


class FunctionEmbedder(Embedder):
    def __init__(
        self,
        function: Callable[[list[str]], ArrayLike],
        name: str | None = None,
        for_queries: Callable[[list[str]], ArrayLike] | None = None,
    ) -> None:
        self._function = function
        self._for_queries = for_queries or function
        self.name = name or str(getattr(function, "__qualname__", type(function).__name__))

    def embed(self, texts: Sequence[str], *, query: bool = False) -> ArrayLike:
        return (self._for_queries if query else self._function)(list(texts))


class OpenAIEmbedder(Embedder):
    """Any OpenAI-compatible embeddings endpoint. The key defaults to $OPENAI_API_KEY."""

    # With passages this short, a request stays well under the API's 2,048 inputs and 300,000 tokens.
    _BATCH = 256

    def __init__(
        self, model: str = "text-embedding-3-small", *, base_url: str | None = None, api_key: str | None = None
    ) -> None:
        with needs_extra("openai"):
            import openai
        self.name = f"openai:{model}"
        self._model = model
        self._openai = openai
        self._options: dict[str, Any] = {"base_url": base_url, "api_key": api_key, "timeout": 60}

    @cached_property
    def _client(self) -> Any:
        # Local servers take no key, but the SDK insists on one.
        key = self._options["api_key"] or os.environ.get("OPENAI_API_KEY") or "none"
        return self._openai.OpenAI(**{**self._options, "api_key": key})

    def embed(self, texts: Sequence[str], *, query: bool = False) -> ArrayLike:
        rows: list[list[float]] = []
        for start in range(0, len(texts), self._BATCH):
            try:
                reply = self._client.embeddings.create(
                    model=self._model, input=list(texts[start : start + self._BATCH]), encoding_format="float"
                )
            except self._openai.APIStatusError as error:
                # The body of a refusal can quote the key.
                raise ModelError(f"The embeddings endpoint answered {error.status_code} for {self._model!r}.") from None
            rows += [item.embedding for item in sorted(reply.data, key=lambda item: item.index)]
        return rows


EmbedderLike = Embedder | str | os.PathLike[str] | Callable[[list[str]], ArrayLike] | None


def resolve(embedder: Any) -> Embedder:
    """An Embedder for a model's name or folder, a function, or another library's embedder."""
    if isinstance(embedder, Embedder):
        return embedder
    if isinstance(embedder, str) and embedder.startswith("openai:"):
        return OpenAIEmbedder(embedder.removeprefix("openai:"))
    if isinstance(embedder, str | os.PathLike):
        return SentenceTransformerEmbedder(embedder)
    name = type(embedder).__name__
    if hasattr(embedder, "embed_documents"):  # LangChain
        return FunctionEmbedder(embedder.embed_documents, name, lambda texts: list(map(embedder.embed_query, texts)))
    for method in ("encode", "embed"):
        if hasattr(embedder, method) and not isinstance(embedder, bytes):
            return FunctionEmbedder(getattr(embedder, method), name)
    if callable(embedder):
        return FunctionEmbedder(embedder)
    raise InvalidInput(f"embedder must be a model name, an Embedder, a function or None, not {name}.")
