"""What a plain BM25 index, a plain vector index, and rank fusion of the two retrieve."""

import re

import bm25s
import numpy as np
import Stemmer

from yoriai.embedders import SentenceTransformerEmbedder
from yoriai.index.english import STOP_WORDS

FUSION_K = 60
FUSED = 100
UNSPACED = r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]"


def words(text, stemmer):
    spaced = re.findall(r"\w\w+", re.sub(UNSPACED, " ", text.lower()))
    pairs = [run[at : at + 2] for run in re.findall(f"{UNSPACED}+", text) for at in range(max(1, len(run) - 1))]
    return stemmer.stemWords([word for word in spaced if word not in STOP_WORDS]) + pairs


def rankings(scope, depth):
    """For each baseline, the ids that it retrieves for each question."""
    labels = (memory.get("speaker") or memory.get("title") for memory in scope.memories)
    texts = [
        f"{label}: {m['content']}" if label else m["content"] for label, m in zip(labels, scope.memories, strict=True)
    ]
    questions = [question["question"] for question in scope.questions]
    stemmer, index, embedder = Stemmer.Stemmer("english"), bm25s.BM25(), SentenceTransformerEmbedder(int8=False)
    index.index([words(text, stemmer) for text in texts], show_progress=False)
    scores = {
        "bm25": np.array([index.get_scores(words(question, stemmer) or [""]) for question in questions]),
        "vector": embedder.embed(questions, query=True) @ embedder.embed(texts).T,
    }
    ranks = [np.argsort(np.argsort(-own, axis=1, kind="stable"), axis=1) for own in scores.values()]
    scores["fusion"] = sum((rank < FUSED) / (FUSION_K + 1 + rank) for rank in ranks)
    return {
        name: [
            [scope.memories[place]["id"] for place in row[:depth]] for row in np.argsort(-own, axis=1, kind="stable")
        ]
        for name, own in scores.items()
    }
