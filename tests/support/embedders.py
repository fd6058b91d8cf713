"""Function embedders, for tests of how vectors are handled rather than of what they mean."""

import zlib

import numpy as np


def hashing(salt="", dimensions=64):
    """Texts that share letter triples get similar vectors."""

    def embed(texts):
        vectors = np.full((len(texts), dimensions), 1e-3, np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for start in range(len(text)):
                code = zlib.crc32((salt + text[start : start + 3].lower()).encode())
                vector[code % dimensions] += 1 if code & 1 << 20 else -1
        return vectors

    return embed


class Unreliable:
    """Fails on any batch with a text for which `fails_on` is true."""

    def __init__(self, fails_on, salt=""):
        self.fails_on = fails_on
        self.embedded = []
        self._embed = hashing(salt)

    def __call__(self, texts):
        if any(map(self.fails_on, texts)):
            raise RuntimeError("the model is down")
        self.embedded += texts
        return self._embed(texts)
