import asyncio

from yoriai import MemoryEntry, MemoryManager
from yoriai.embedders import SentenceTransformerEmbedder
from yoriai.retrievers import ConditionalRetriever, RecentRetriever, SemanticRetriever, SequentialRetriever
from yoriai.storage import ChromaVectorStorage


def test_the_composable_form_runs_on_embedded_chroma(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    async def example():
        embedder = SentenceTransformerEmbedder("all-MiniLM-L6-v2")
        storage = ChromaVectorStorage(collection_name="team", embedder=embedder, persist_directory="./db")
        retriever = SequentialRetriever(
            [
                ConditionalRetriever(storage, {"memory_type": "fact"}, top_k=3),
                SemanticRetriever(storage, top_k=5),
                RecentRetriever(storage, top_k=1),
            ]
        )
        manager = MemoryManager(storage=storage, retriever=retriever)
        await manager.add_memory(MemoryEntry(content="...", metadata={"project_id": "qc", "memory_type": "note"}))
        hits = await manager.search_memory(query="量子計算の調査", filters={"project_id": "qc"}, limit=2)
        assert ([hit.content for hit in hits], hits.notices) == (["..."], [])

        for project in ("qc", "other"):
            await manager.add_memory(
                MemoryEntry(f"量子計算の調査: {project}", {"project_id": project, "memory_type": "fact"})
            )
        hits = await manager.search_memory(query="量子計算の調査", filters={"project_id": "qc"}, limit=2)
        assert [hit.content for hit in hits] == ["量子計算の調査: qc", "..."]
        storage.close()

    asyncio.run(example())
    assert (tmp_path / "db" / "chroma" / "chroma.sqlite3").exists()
