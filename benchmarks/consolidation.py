"""Consolidation on LoCoMo, with each turn written three times in slightly different words.

    python -m benchmarks.consolidation DATA [--conversations 10] [--order passes|adjacent]

A summary counts as one hit for each distinct turn that it cites, and each of those takes one of the ten places.
"""

import argparse
import random
import re
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

import yoriai
from benchmarks import data

DEPTH = data.DEPTH["locomo"]

OPENERS = ["As I said,", "By the way,", "Honestly,", "You know,", "To be fair,", "Anyway,", "In short,"]
CLOSERS = ["That's all.", "Just so you know.", "Anyway.", "If that makes sense.", "For what it's worth."]
SWAPS = """great:wonderful awesome:amazing really:truly thanks:cheers happy:glad big:huge small:little started:began
    got:received help:assist love:adore like:enjoy good:fine cool:neat tough:hard photo:picture pic:picture
    kids:children buy:purchase bought:purchased show:display think:reckon lot:bunch stuff:things super:very
    hey:hi yeah:yes nice:lovely fun:enjoyable important:vital friends:pals work:job make:create see:view
    I'm:I_am it's:it_is that's:that_is I've:I_have don't:do_not can't:cannot"""
SYNONYMS = {word.lower(): other.replace("_", " ") for word, other in (pair.split(":") for pair in SWAPS.split())}


def swap_synonyms(text, chance):
    """Up to two words, or, if none has a synonym, a filler at the start."""
    places = [match for match in re.finditer(r"[\w']+", text) if match[0].lower() in SYNONYMS]
    for match in sorted(chance.sample(places, min(2, len(places))), key=lambda match: -match.start()):
        text = text[: match.start()] + SYNONYMS[match[0].lower()] + text[match.end() :]
    return text if places else add_opener(text, chance)


def add_opener(text, chance):
    return f"{chance.choice(OPENERS)} {text}"


def add_closer(text, chance):
    return f"{text} {chance.choice(CLOSERS)}"


def drop_a_word(text, chance):
    """Any word may go, a number or a "not" included, and those copies must then stay apart."""
    words = text.split()
    if len(words) < 6:
        return add_closer(text, chance)
    del words[chance.randrange(len(words))]
    return " ".join(words)


def reorder_sentences(text, chance):
    sentences = re.split(r"(?<=[.!?]) ", text)
    return " ".join(sentences[1:] + sentences[:1]) if len(sentences) > 1 else add_opener(text, chance)


EDITS = [swap_synonyms, swap_synonyms, add_opener, add_closer, drop_a_word, reorder_sentences]


def tripled(memories, order, chance):
    """Each turn as it was, and twice more with two random edits each."""

    def copy(memory, number):
        text = memory["content"]
        for edit in chance.sample(EDITS, 2) if number else ():
            text = edit(text, chance)
        return {**memory, "id": f"{memory['id']}#{number}", "content": text}

    if order == "adjacent":  # the original is not always the first
        return [copy(memory, number) for memory in memories for number in chance.sample(range(3), 3)]
    return [copy(memory, number) for number in range(3) for memory in memories]


def turns_of(hit):
    return list(dict.fromkeys(id.partition("#")[0] for id in hit.sources or [hit.id]))


def recalls(mem, scope):
    scores = []
    for question in scope.questions:
        found = mem.search(question["question"], limit=DEPTH, now=scope.now(question))
        scores.append(data.recall(question, [turn for hit in found for turn in turns_of(hit)][:DEPTH]))
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", help="the folder of sets, or LoCoMo's published file")
    parser.add_argument("--conversations", type=int, default=10)
    parser.add_argument("--order", choices=["passes", "adjacent"], default="passes", help="where the copies go")
    arguments = parser.parse_args()

    scores, totals = {"clean": [], "tripled": [], "consolidated": []}, Counter()
    with tempfile.TemporaryDirectory() as folder:
        for scope in data.read_set(arguments.data, "locomo")[: arguments.conversations]:
            with data.load(folder, "clean", scope) as mem:
                scores["clean"] += recalls(mem, scope)
                totals["clean"] += mem.count()
            with yoriai.open(Path(folder, "tripled.db"), tenant=scope.name) as mem:
                mem.add_many(tripled(scope.memories, arguments.order, random.Random(scope.name)))
                scores["tripled"] += recalls(mem, scope)
                started = time.perf_counter()
                report = mem.consolidate()
                totals["seconds"] += time.perf_counter() - started
                scores["consolidated"] += recalls(mem, scope)
                totals.update(tripled=report.hot_before, consolidated=report.hot_after)
                totals["mixed"] += sum(len(turns_of(entry)) > 1 for entry in mem.entries())
                totals["changed again"] += mem.consolidate().outcome != "unchanged"

    print(f"{'store':<14}{'hot memories':>14}{f'recall@{DEPTH}':>12}")
    for store, own in scores.items():
        print(f"{store:<14}{totals[store]:>14,}{fmean(own):>12.3f}")
    print(f"{len(scores['clean']):,} questions. Consolidation took {totals['seconds']:.1f} s, embedding included.")
    print(f"Summaries that cite more than one turn: {totals['mixed']}.")
    print(f"Conversations that a second run changed: {totals['changed again']}.")


if __name__ == "__main__":
    main()
