"""`ask` and `extract` against a real model server that speaks OpenAI's protocol.

llama-server -m MODEL.gguf --port 8080
python -m benchmarks.llm http://127.0.0.1:8080/v1
"""

import argparse

import yoriai
from yoriai.llms import OpenAILLM

NOTES = [
    ("The launch moved to Monday because the security audit slipped.", "Why did the launch move?", "audit"),
    ("Aiko Tanaka lives in Osaka.", "Where does Aiko Tanaka live?", "Osaka"),
    ("Ben Okafor works at Initech.", "Where does Ben Okafor work?", "Initech"),
    ("The staging database listens on port 5433.", "Which port does the staging database use?", "5433"),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("base_url")
    parser.add_argument("--model", default="local")
    arguments = parser.parse_args()
    llm = OpenAILLM(arguments.model, base_url=arguments.base_url, timeout=300, retries=0, temperature=0, max_tokens=300)
    with yoriai.open(":memory:", llm=llm) as mem:
        entries = [mem.add(note) for note, _, _ in NOTES]
        for _, question, expected in NOTES:
            answer = mem.ask(question)
            verdict = "no model" if not answer.llm else "right" if expected in answer.response else "wrong"
            print(f"{verdict:8} {question} -> {answer.response[:100]!r}", *answer.notices)
        for entry in entries:
            try:
                result = mem.extract(id=entry.id, predicates=["lives_in", "works_at"])
                print(f"{entry.content}\n  stored {[str(fact) for fact in result.facts]}\n  refused {result.refused}")
            except yoriai.ModelError as error:
                print(f"{entry.content}\n  {error}")
        print(f"{mem.count()} of {len(NOTES)} memories remain")


if __name__ == "__main__":
    main()
