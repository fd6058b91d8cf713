"""Models: embedders, the reranker and language models."""
