"""Summarising by extraction: choosing the sentences that cover the most of a text. No word is changed."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Sequence

from yoriai.index import passages, tokens
from yoriai.index.english import STOP_WORDS

# Numbers and ids are what a later question asks for, and what no other word can stand in for.
_DIGIT_WEIGHT = 3.0
_LEAD_WEIGHT = 2.0


def sentences(text: str) -> list[str]:
    return [stripped for sentence in passages.sentences(text) if (stripped := sentence.strip())]


def join(some: Sequence[str]) -> str:
    """Sentences with no stop of their own, such as headings and list items, keep their lines."""
    return "".join(one + ("" if one[-1] in "。！？" else " " if one[-1] in ".!?" else "\n") for one in some).strip()


def summarise(text: str, most_chars: int) -> str:
    return join(choose(sentences(text), most_chars, lambda sentence: len(sentence) + 1))


def choose(some: Sequence[str], budget: int, size: Callable[[str], int], *, favour_late: bool = False) -> list[str]:
    """The sentences that add the most unseen words for their size, in their first order.

    A document states its subject first. In a conversation (`favour_late`) the latest word counts most.
    """
    terms = [{term for word, term in tokens.words_and_terms(one) if word not in STOP_WORDS} for one in some]
    counts = Counter(term for own in terms for term in own)
    worth = {
        term: (1 + math.log(count)) * (_DIGIT_WEIGHT if any(map(str.isdigit, term)) else 1)
        for term, count in counts.items()
    }
    sizes = [max(size(sentence), 1) for sentence in some]

    def loss(position: int) -> float:
        bias = 1 + position / len(some) if favour_late else _LEAD_WEIGHT if position == 0 else 1
        return -bias * math.fsum(worth.get(term, 0) for term in terms[position]) / math.pow(sizes[position], 0.7)

    # A sentence's gain only falls as others are chosen, so it is worked out again only when it leads.
    queue = sorted((loss(position), position) for position in range(len(some)))
    chosen = []
    while queue:
        _, position = heapq.heappop(queue)
        if sizes[position] > budget or (current := loss(position)) == 0:
            continue
        if queue and current > queue[0][0]:
            heapq.heappush(queue, (current, position))
            continue
        chosen.append(position)
        budget -= sizes[position]
        for term in terms[position]:
            worth.pop(term, None)
    return [some[position] for position in sorted(chosen)]
