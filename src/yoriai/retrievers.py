"""Retrievers to pass to `yoriai.open` or `MemoryManager`."""

from yoriai.recall.retrievers import (
    ConditionalRetriever,
    HybridRetriever,
    KeywordRetriever,
    RecentRetriever,
    Retriever,
    Search,
    SemanticRetriever,
    SequentialRetriever,
)

__all__ = [
    "ConditionalRetriever",
    "HybridRetriever",
    "KeywordRetriever",
    "RecentRetriever",
    "Retriever",
    "Search",
    "SemanticRetriever",
    "SequentialRetriever",
]
