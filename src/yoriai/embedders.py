"""Embedders to pass to `yoriai.open` or to a storage."""

from yoriai.providers.embedders import Embedder, FunctionEmbedder, OpenAIEmbedder, SentenceTransformerEmbedder

__all__ = ["Embedder", "FunctionEmbedder", "OpenAIEmbedder", "SentenceTransformerEmbedder"]
