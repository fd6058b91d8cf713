"""Retrievers to pass to `yoriai.open` or `MemoryManager`."""

from yoriai.recall.graph_retrievers import EntityRetriever, TemporalRetriever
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
    "EntityRetriever",
    "HybridRetriever",
    "KeywordRetriever",
    "RecentRetriever",
    "Retriever",
    "Search",
    "SemanticRetriever",
    "SequentialRetriever",
    "TemporalRetriever",
]
