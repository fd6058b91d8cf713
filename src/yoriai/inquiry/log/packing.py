"""How a record's wording and vector are kept: plain, compressed, encrypted, or both.

Wording is JSON. Packed, it is "z" and the base64 of its zlib stream, or "e" and the base64 of
either form sealed. A vector is "f" and float32s, "q" with a float32 scale and int8s, or "e" and
either form sealed. Each sealed value is bound to its record's id and to its column.
"""

import zlib
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from yoriai.index.arrays import Array
from yoriai.providers.cipher import Cipher, Tampered, unseal

CORRUPT = (ValueError, TypeError, LookupError, AttributeError, zlib.error, Tampered)
"""What reading a damaged record can raise."""

_WORTH_COMPRESSING = 512


def pack_json(value: object, id: str, column: str, compress: bool, cipher: Cipher | None) -> str:
    plain = data = orjson.dumps(value)
    if compress and len(plain) > _WORTH_COMPRESSING:
        data = min(plain, b"z" + b64encode(zlib.compress(plain)), key=len)
    return "e" + b64encode(cipher.seal(data, f"{id}/{column}".encode())).decode() if cipher else data.decode()


def unpack_json(packed: str, id: str, column: str, cipher: Cipher | None) -> Any:
    if packed[0] == "e":
        packed = unseal(cipher, b64decode(packed[1:]), f"{id}/{column}".encode()).decode()
    return orjson.loads(zlib.decompress(b64decode(packed[1:])) if packed[0] == "z" else packed)


def pack_vectors(vectors: Sequence[bytes | None], compress: bool) -> list[bytes | None]:
    """Pack float32 vectors, all of a size in one NumPy call."""
    if not compress:
        return [vector and b"f" + vector for vector in vectors]
    packed: list[bytes | None] = [None] * len(vectors)
    by_size = defaultdict[int, dict[int, bytes]](dict)
    for position, vector in enumerate(vectors):
        if vector:
            by_size[len(vector) // 4][position] = vector
    for size, own in by_size.items():
        matrix = np.frombuffer(b"".join(own.values()), "<f4").reshape(-1, size)
        rows = np.empty(len(own), [("tag", "S1"), ("scale", "<f4"), ("codes", "i1", (size,))])
        rows["tag"], rows["scale"] = b"q", np.maximum(np.abs(matrix).max(axis=1), 1e-30) / 127
        rows["codes"] = np.rint(matrix / rows["scale"][:, None])
        for position, row in zip(own, rows.view(f"V{rows.itemsize}").tolist(), strict=True):
            packed[position] = row
    return packed


def seal_vector(packed: bytes, id: str, cipher: Cipher) -> bytes:
    return b"e" + cipher.seal(packed, f"{id}/vec".encode())


def unpack_vector(packed: bytes, id: str, cipher: Cipher | None) -> Array:
    if packed[:1] == b"e":
        packed = unseal(cipher, packed[1:], f"{id}/vec".encode())
    if packed[:1] == b"f":
        return np.frombuffer(packed, "<f4", offset=1)
    if packed[:1] != b"q":
        raise ValueError("not a packed vector")
    vector: Array = np.frombuffer(packed, "i1", offset=5) * np.frombuffer(packed, "<f4", 1, 1)
    return vector
