"""Memories and questions for timing: the distinct English sentences of the evaluation sets.

Past the number of real sentences, a memory is the start of one joined to the end of another, and
its vector is the mean of theirs.
"""

import random
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.data import read_lines
from yoriai.embedders import SentenceTransformerEmbedder

SETS = ("locomo", "temporal_memory", "hotpotqa", "musique", "twowiki", "timeqa")
GROUPS = 10
"""Memories fall evenly into this many groups, so a filter on one keeps 1 in 10."""

_HELD_OUT = 1_000
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")


class Row(NamedTuple):
    id: str
    text: str
    group: int
    vector: np.ndarray | None


def add_arguments(parser):
    parser.add_argument("data", type=Path, help="the folder of evaluation sets")
    parser.add_argument("--work", type=Path, required=True, help="where vectors and built stores are kept between runs")
    parser.add_argument("--distinct", type=int, default=25_000, help="real sentences to embed; 0 for all of them")


class Corpus:
    def __init__(self, arguments):
        sentences = _shuffled(
            sentence
            for memory in _read(arguments.data, "memories")
            for sentence in _SENTENCE_END.split(memory["content"])
            if 20 <= len(sentence) <= 400
        )
        self.unseen = sentences[:_HELD_OUT]
        """Sentences that no store holds."""
        self.sentences = sentences[_HELD_OUT:][: arguments.distinct or None]
        self.questions = _shuffled(question["question"] for question in _read(arguments.data, "questions"))
        self.folder = arguments.work / f"from-{len(self.sentences)}-sentences"
        self.folder.mkdir(parents=True, exist_ok=True)
        if not (cached := self.folder / "vectors.npy").exists():
            np.save(cached, embed(self.sentences))
        self._vectors = np.load(cached, mmap_mode="r")

    def rows(self, start, stop):
        return [self._row(number) for number in range(start, stop)]

    def batches(self, size, step=5_000):
        return (self.rows(start, min(start + step, size)) for start in range(0, size, step))

    def describe(self, size):
        real = min(size, len(self.sentences))
        return f"{size:,} memories ({real:,} real sentences" + (", the rest mixed pairs)" if real < size else ")")

    def _row(self, number):
        lap, first = divmod(number, len(self.sentences))
        text, vector = self.sentences[first], np.array(self._vectors[first])
        if lap:
            second = random.Random(number).randrange(len(self.sentences))
            start, end = text.split(), self.sentences[second].split()
            text = " ".join(start[: (len(start) + 1) // 2] + end[len(end) // 2 :])
            vector += self._vectors[second]
            vector /= np.linalg.norm(vector)
        return Row(f"m{number}", text, (number + lap) % GROUPS, vector)


def embed(texts):
    return SentenceTransformerEmbedder().vectors(texts)


def _read(data, part):
    return (row for name in SETS for row in read_lines(data / name / f"{part}.jsonl"))


def _shuffled(texts):
    distinct = sorted(set(texts))
    random.Random(0).shuffle(distinct)
    return distinct
