"""Every kind of operation, on a small store and one a hundred times larger, to show what grows with the store.

    python -m benchmarks.wide DATA [--postgres URL] [--small 80]

English and Japanese chats, through the library and through `yoriai serve`, whose routes the console's pages call.
"""

import argparse
import itertools
import tempfile
import uuid
from pathlib import Path

import yoriai
from benchmarks import data
from benchmarks.interfaces import running
from benchmarks.timing import figure, measure, print_table
from yoriai.embedders import SentenceTransformerEmbedder
from yoriai.providers.embedders import ENGLISH, MULTILINGUAL

LANGUAGES = {
    "English": (ENGLISH, ("temporal_memory", "locomo"), "hotpotqa"),
    "Japanese": (MULTILINGUAL, ("realpersonachat",), "jsquad"),
}
SECONDS = 0.1


def furnish(mem, turns, questions):
    """As many facts as memories, and a logged query for every twenty."""
    mem.add_many(turns)
    people = len(turns) // 4
    mem.facts.add_many(
        {
            "subject": f"p{n % people}",
            "predicate": "knows",
            "object": f"p{(n * 7 + 1 + n // people) % people}",
            "valid_from": "2020",
        }
        for n in range(len(turns))
    )
    for _ in range(len(turns) // 20):
        mem.search(next(questions))


def operations(mem, turns, questions, folder, is_local):
    """Each takes a number, and does something that no earlier call did."""
    ids = [turn["id"] for turn in turns[:: 2 if is_local else -2]]
    common = {
        "add": lambda n: mem.add(f"{next(questions)} {n}"),
        "get": lambda n: mem.get(ids[n]),
        "revise": lambda n: mem.revise(ids[n], next(questions)),
        "search": lambda n: mem.search(next(questions)),
        "search with a filter": lambda n: mem.search(next(questions), filters={"speaker": turns[n]["speaker"]}),
        "context": lambda n: mem.context(next(questions)),
        "ask": lambda n: mem.ask(next(questions)),
        "count with a filter": lambda n: mem.count({"session": turns[n]["session"]}),
        "facts.set": lambda n: mem.facts.set(f"p{n}", "lives_in", uuid.uuid4().hex),
        "facts.get": lambda n: mem.facts.get(f"p{n}", "knows", as_of="2021"),
        "two-step walk": lambda n: mem.graph.neighbours(f"p{n}", depth=2),
        "queries.history": lambda n: mem.queries.history(),
        "queries.stats": lambda n: mem.queries.stats(),
        "queries.gaps": lambda n: mem.queries.gaps(),
        "stats": lambda n: mem.stats(),
        "conflicts": lambda n: mem.conflicts(),
        "erase": lambda n: mem.erase(ids[n]),
    }
    whole_store = {
        "consolidate, dry run": lambda n: mem.consolidate(dry_run=True),
        "export": lambda n: mem.export(folder / f"{uuid.uuid4()}.jsonl"),
        "backup": lambda n: mem.backup(folder / f"{uuid.uuid4()}.db"),
        "reembed, without the model's time": lambda n: mem.reembed(lambda texts: [[1, len(text)] for text in texts]),
    }
    return common, whole_store if is_local else {}


def time_all(mem, turns, questions, folder, is_local):
    common, whole_store = operations(mem, turns, questions, folder, is_local)
    found = {name: measure(call, range(15), SECONDS).p50 for name, call in common.items()}
    return found | {name: measure(call, [0]).p50 for name, call in whole_store.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--postgres", help="the URL of a database to add tenants to")
    parser.add_argument("--small", type=int, default=80)
    arguments, columns = parser.parse_args(), {}
    sizes = (arguments.small, 100 * arguments.small)
    for language, (model, sets, asked) in LANGUAGES.items():
        lines = [line for name in sets for line in data.read_lines(arguments.data / name / "memories.jsonl")][
            : sizes[1]
        ]
        vectors = SentenceTransformerEmbedder(model).embed([f"{line['speaker']}: {line['content']}" for line in lines])
        turns = [
            {
                "id": str(n),
                "content": line["content"],
                "speaker": line["speaker"],
                "session": f"{line['scope']} {line['session']}",
                "embedding": vector,
            }
            for n, (line, vector) in enumerate(zip(lines, vectors, strict=True))
        ]
        questions = itertools.cycle(
            line["question"] for line in data.read_lines(arguments.data / asked / "questions.jsonl")
        )
        for ledger, size in itertools.product(("SQLite", "PostgreSQL") if arguments.postgres else ("SQLite",), sizes):
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                where = folder / "store.db" if ledger == "SQLite" else arguments.postgres
                with yoriai.open(where, tenant=uuid.uuid4().hex, embedder=model) as mem:
                    furnish(mem, turns[:size], questions)
                    token = mem.tokens.create("admin").secret
                    with running(where, "serve", "--port", "0") as server:
                        url = server.stdout.readline().split()[-1].decode()
                        with yoriai.open(url, token=token) as remote:
                            remote.search("warms the server")
                            over_http = time_all(remote, turns[:size], questions, folder, is_local=False)
                    in_process = time_all(mem, turns[:size], questions, folder, is_local=True)
            columns.setdefault(f"{language}, {ledger}", []).append(in_process)
            columns.setdefault(f"{language}, {ledger}, HTTP", []).append(over_http)

    print(f"Median milliseconds at {sizes[0]:,} / {sizes[1]:,} memories.\n")
    names = next(iter(columns.values()))[0]
    rows = (
        [name, *(" / ".join(figure(own[name]) for own in pair if name in own) for pair in columns.values())]
        for name in names
    )
    print_table(["", *columns], rows)


if __name__ == "__main__":
    main()
