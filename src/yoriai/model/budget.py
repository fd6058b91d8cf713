"""Counting tokens with no tokenizer."""

import re

_PIECE = re.compile(r"[A-Za-z]{1,5}|[0-9]{1,2}|[!-~]|\n")


def estimate_tokens(text: str) -> int:
    """An estimate that errs high. Dividing characters by four would count Japanese at a fifth of its cost."""
    other_bytes = 0 if text.isascii() else len(text.encode()) - len(text.encode("ascii", "ignore"))
    return len(_PIECE.findall(text)) + (other_bytes + 1) // 2
