"""Splits a long text into passages, each small enough for one vector to mean something."""

import re
from collections.abc import Iterator

# Sizes are in UTF-8 bytes, which track a model's tokens across scripts better than characters do.
_WHOLE = 640
ALWAYS_WHOLE = _WHOLE // 4
"""A text of up to this many characters is never split."""
_TARGET = 480
_SENTENCE_END = re.compile(r"[.!?][\"')\]\u201d]*\s+|[\u3002\uff01\uff1f][\u300d\u300f\uff09]*\s*|\n\s*")


def split(text: str) -> list[str]:
    if len(text) <= _WHOLE and len(text.encode()) <= _WHOLE:
        return [text]
    passages, current, size = [], "", 0
    for sentence in sentences(text):
        length = len(sentence.encode())
        ends_paragraph = current.endswith(("\n\n", "\r\n\r\n")) and size > _TARGET // 4
        if current and (size + length > _TARGET or ends_paragraph):
            passages.append(current)
            current, size = "", 0
        current += sentence
        size += length
    return [stripped for passage in (*passages, current) if (stripped := passage.strip())]


def sentences(text: str) -> Iterator[str]:
    start = 0
    for end in (*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)):
        while start < end:
            piece = text[start : min(end, start + _TARGET)].encode()[:_TARGET].decode(errors="ignore")
            if start + len(piece) < end and (space := piece.rfind(" ", len(piece) // 2)) > 0:
                piece = piece[: space + 1]
            yield piece
            start += len(piece)
