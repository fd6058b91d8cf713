"""A planner, a researcher and a writer share one store, and each recalls in its own way.

    python examples/team.py [STORE]

The agents here are scripted. To make them real, send `brief.text` to a model where they print it.
"""

import asyncio
import sys

from yoriai import MemoryEntry, MemoryManager
from yoriai.retrievers import ConditionalRetriever, RecentRetriever, SemanticRetriever, SequentialRetriever
from yoriai.storage import InMemoryStorage, SQLStorage

PROJECT = {"project_id": "quantum-report"}
FINDINGS = (
    "Surface codes need about a thousand physical qubits for each logical one.",
    "Shor's algorithm would break RSA, so banks are moving to lattice-based keys.",
    "Trapped ions stay coherent for longer than superconducting circuits do.",
)


async def remember(agent: MemoryManager, memory_type: str, content: str) -> None:
    await agent.add_memory(MemoryEntry(content, {**PROJECT, "memory_type": memory_type}))


async def recall(agent: MemoryManager, name: str, question: str) -> None:
    brief = await agent.context(question, filters=PROJECT, max_tokens=400)
    print(f"\n{name}: {question}\n{brief.text}")


async def main() -> None:
    storage = SQLStorage(sys.argv[1]) if sys.argv[1:] else InMemoryStorage()
    plans = ConditionalRetriever(storage, {"memory_type": "plan"}, top_k=2)
    retrievers = {
        "planner": RecentRetriever(storage, top_k=2),
        "researcher": plans,
        "writer": SequentialRetriever([plans, SemanticRetriever(storage, top_k=2)]),
    }
    planner, researcher, writer = team = [
        MemoryManager(storage=storage, agent=name, retriever=retriever) for name, retriever in retrievers.items()
    ]

    await planner.add_memory(MemoryEntry("Book a room for the party.", {"project_id": "party", "memory_type": "plan"}))
    await remember(planner, "plan", "Write two pages on what quantum computers mean for a bank.")

    await recall(researcher, "researcher", "What should I look into?")
    await asyncio.gather(*(remember(researcher, "fact", finding) for finding in FINDINGS))

    await recall(writer, "writer", "Why are banks moving away from RSA encryption?")
    await remember(writer, "draft", "Draft 1 is ready. It leads with the move away from RSA.")

    await recall(planner, "planner", "Where do we stand?")
    for agent in team:
        await agent.close()
    storage.close()


if __name__ == "__main__":
    asyncio.run(main())
