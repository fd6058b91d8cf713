"""Makes src/yoriai/recall/related_words.npz from all-MiniLM-L6-v2's own vocabulary. No other data is used.

python -m benchmarks.related_words
"""

from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from yoriai.index import tokens
from yoriai.index.arrays import unit
from yoriai.providers import model_cache
from yoriai.providers.embedders import ENGLISH, SentenceTransformerEmbedder
from yoriai.recall import related

NEIGHBOURS = 32
LEAST_COSINE = 0.3


def main():
    vocabulary = Tokenizer.from_file(model_cache.prepared(ENGLISH) / "tokenizer.json").compile().get_vocab()
    commonest_form = {}
    for word in sorted(vocabulary, key=vocabulary.get):
        if word.isascii() and word.isalpha() and len(word) > 2 and (terms := tokens.key_terms(word)):
            commonest_form.setdefault(terms[0], word)
    words = list(commonest_form.values())
    in_context = SentenceTransformerEmbedder(ENGLISH).embed(words)
    as_input = np.load(model_cache.prepared(ENGLISH) / "words.npy")[[vocabulary[word] for word in words]].astype("f4")
    vectors = unit(np.hstack([unit(part - part.mean(axis=0)) for part in (in_context, as_input)]))

    neighbours, closeness = [], []
    for start in range(0, len(words), 1_000):
        cosines = vectors[start : start + 1_000] @ vectors.T
        np.fill_diagonal(cosines[:, start:], 0)
        nearest = np.argsort(-cosines, axis=1)[:, :NEIGHBOURS]
        scaled = ((np.take_along_axis(cosines, nearest, axis=1) - LEAST_COSINE) / (1 - LEAST_COSINE)).clip(0)
        closeness.append(np.rint(scaled * related.CLOSEST).astype(np.uint8))
        neighbours.append((nearest * (closeness[-1] > 0)).astype(np.uint16))
    np.savez_compressed(
        Path(related.__file__).with_name("related_words.npz"),
        terms=np.frombuffer(" ".join(commonest_form).encode(), np.uint8),
        neighbours=np.vstack(neighbours),
        closeness=np.vstack(closeness),
    )


if __name__ == "__main__":
    main()
