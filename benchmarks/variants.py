"""The same sets in other shapes, to check that the ranking does not lean on one."""

import re
import zlib
from dataclasses import replace


def stripped(scope):
    """No titles and no sessions."""
    kept = [
        {key: value for key, value in memory.items() if key not in ("title", "session")} for memory in scope.memories
    ]
    return replace(scope, memories=kept)


def mixed(scope):
    """Two sessions in five become plain notes, as in a store that holds both chats and notes."""

    def as_note(turn):
        return {"id": turn["id"], "content": f"{turn['speaker']}: {turn['content']}", "time": turn["time"]}

    def is_note(turn):
        return zlib.crc32(f"{scope.name}{turn['session']}".encode()) % 5 < 2

    return replace(scope, memories=[as_note(turn) if is_note(turn) else turn for turn in scope.memories])


def bursts(scope):
    """Each sentence is its own message, as people type in a messenger.

    The evidence becomes the sentence of each labelled turn that shares most words with the question and answer.
    """
    pieces = {turn["id"]: re.split(r"(?<=[.!?])\s+", turn["content"].strip()) for turn in scope.memories}
    messages = [
        {**turn, "id": f"{turn['id']}#{number}", "content": text}
        for turn in scope.memories
        for number, text in enumerate(pieces[turn["id"]])
    ]

    def words(text):
        return {word[:5] for word in re.findall(r"\w{4,}", text.lower())}

    def narrowed(question):
        asked, answer = words(question["question"]), words(str(question.get("answer", "")))
        fits = {
            id: [(2 * len(words(text) & answer) + len(words(text) & asked), len(text)) for text in pieces[id]]
            for id in question["evidence"]
        }
        return {**question, "evidence": [f"{id}#{fit.index(max(fit))}" for id, fit in fits.items()]}

    return replace(scope, memories=messages, questions=list(map(narrowed, scope.questions)))


VARIANTS = {"stripped": stripped, "mixed": mixed, "bursts": bursts}
