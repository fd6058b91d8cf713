"""The systems that speed.py compares, behind one small interface. Each is set up as its docs advise."""

import logging
import os
from datetime import timedelta
from importlib.metadata import version
from itertools import groupby

import numpy as np

import yoriai
from yoriai.embedders import SentenceTransformerEmbedder

os.environ |= {"ANONYMIZED_TELEMETRY": "False", "MEM0_TELEMETRY": "False", "LANGSMITH_TRACING": "false"}

TOP = 10
DIMENSIONS = 384


class Float32Model:
    """The published ONNX export of all-MiniLM-L6-v2, which every peer embeds with.

    Texts are not padded, which is several times faster than Chroma's default of padding to 256 tokens.
    """

    def __init__(self):
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        repository = "Xenova/all-MiniLM-L6-v2"
        tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        self._sessions = {}
        for threads in (1, 0):  # 0 is the runtime's default: every core
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = threads
            file = hf_hub_download(repository, "onnx/model.onnx")
            self._sessions[threads] = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
        self.threads = 0
        self.runs = 0
        self.given = {}
        """Vectors by text, for the peers that take a vector only by way of their embedder."""

    def __call__(self, text):
        if (vector := self.given.get(text)) is not None:
            return vector
        return self._run([self._tokenizer.encode(text).ids])[0]

    def in_batches(self, texts):
        """Texts of one length run together, which wastes nothing on padding. The order is not kept."""
        lengths = groupby(sorted((self._tokenizer.encode(text).ids for text in texts), key=len), len)
        groups = [list(group) for _, group in lengths]
        return [self._run(group[start : start + 32]) for group in groups for start in range(0, len(group), 32)]

    def _run(self, tokens):
        self.runs += 1
        ids = np.array(tokens, np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors = self._sessions[self.threads].run(None, inputs)[0].sum(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class System:
    package: str
    setup: str
    builds_index = True
    largest = float("inf")
    model = None

    @classmethod
    def label(cls):
        return f"{cls.__name__} {version(cls.package)}"

    def build(self, batches):
        for rows in batches:
            self.write(rows)

    def write(self, rows):
        """Store rows, and return once they can be found. A row with no vector is embedded."""
        raise NotImplementedError

    def search(self, text, vector=None, group=None):
        """The text and group of each of the top hits."""
        raise NotImplementedError

    def close(self):
        pass

    def _vector(self, text, vector):
        return self.model(text) if vector is None else vector


class Yoriai(System):
    setup = "default settings: hybrid search, query log, synced commits, int8 model"

    def __init__(self, folder, embedder="auto"):
        self.memory = yoriai.open(folder / "store.db", embedder=embedder)

    @classmethod
    def label(cls):
        return "yoriai"

    def write(self, rows):
        entries = [yoriai.MemoryEntry(row.text, {"group": row.group}, row.vector, id=row.id) for row in rows]
        if len(entries) == 1:
            self.memory.add(entries[0])
        else:
            self.memory.add_many(entries)
        # The next search would otherwise pay for indexing, and the write would look faster than it is.
        with self.memory._workspace.catalog():
            pass

    def search(self, text, vector=None, group=None):
        found = self.memory.search(text, limit=TOP, vector=vector, filters=_only(group))
        return [(hit.content, hit.metadata["group"]) for hit in found]

    def close(self):
        self.memory.close()


class YoriaiFloat32(Yoriai):
    setup = "the same, with the model in float32 as the peers have it"

    def __init__(self, folder):
        super().__init__(folder, SentenceTransformerEmbedder(int8=False))

    @classmethod
    def label(cls):
        return "yoriai, float32"


class Chroma(System):
    package = "chromadb"
    setup = "embedded, vectors only, HNSW"

    def __init__(self, folder):
        import chromadb

        self.model = Float32Model()
        self._client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
        self._collection = self._client.get_or_create_collection(
            "memories", configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
        )

    def write(self, rows):
        self._collection.add(
            ids=[row.id for row in rows],
            documents=[row.text for row in rows],
            metadatas=[{"group": row.group} for row in rows],
            embeddings=np.array([self._vector(row.text, row.vector) for row in rows]),
        )

    def search(self, text, vector=None, group=None):
        found = self._collection.query([self._vector(text, vector)], n_results=TOP, where=_only(group))
        return [(text, tags["group"]) for text, tags in zip(found["documents"][0], found["metadatas"][0], strict=True)]

    def close(self):
        self._client.close()


class LanceDB(System):
    package = "lancedb"
    setup = "hybrid search on IVF_HNSW_SQ, full-text and bitmap indexes; optimize() after a load, not after one add"

    def __init__(self, folder):
        os.environ["LANCEDB_LOG"] = "error"
        import lancedb
        import pyarrow

        self.model = Float32Model()
        self._arrow = pyarrow
        vector = pyarrow.list_(pyarrow.float32(), DIMENSIONS)
        self._schema = pyarrow.schema({"id": "string", "text": "string", "team": "int32", "vector": vector})
        self._table = lancedb.connect(folder).create_table("memories", schema=self._schema, exist_ok=True)

    def build(self, batches):
        from lancedb.index import FTS, Bitmap, HnswSq

        super().build(batches)
        self._table.create_index("vector", config=HnswSq(distance_type="dot"))
        self._table.create_index("text", config=FTS())
        self._table.create_index("team", config=Bitmap())
        self._table.optimize(cleanup_older_than=timedelta(0))

    def write(self, rows):
        vectors = np.concatenate([self._vector(row.text, row.vector) for row in rows])
        ids, texts, groups, _ = map(list, zip(*rows, strict=True))
        columns = [ids, texts, groups, self._arrow.FixedSizeListArray.from_arrays(vectors, DIMENSIONS)]
        self._table.add(self._arrow.table(columns, schema=self._schema))
        if len(rows) > 1:
            self._table.optimize()

    def search(self, text, vector=None, group=None):
        query = self._table.search(query_type="hybrid").vector(self._vector(text, vector)).text(text)
        query = query.distance_type("dot").select(["text", "team"]).limit(TOP)
        if group is not None:
            query = query.where(f"team = {group}", prefilter=True)
        return [(hit["text"], hit["team"]) for hit in query.to_list()]


class LangGraph(System):
    package = "langgraph-checkpoint-sqlite"
    setup = "SqliteStore, vectors only, no vector index"
    builds_index = False

    def __init__(self, folder):
        import pysqlite3  # Python's own sqlite3 is often built unable to load the store's extension
        from langgraph.store.base import PutOp
        from langgraph.store.sqlite import SqliteStore

        self.model = Float32Model()
        self._put = PutOp
        self._connection = pysqlite3.connect(folder / "store.db", check_same_thread=False, isolation_level=None)
        index = {"dims": DIMENSIONS, "text_fields": ["text"], "embed": self._embed}
        self._store = SqliteStore(self._connection, index=index)
        self._store.setup()

    def _embed(self, texts):
        return [self.model(text).tolist() for text in texts]

    def write(self, rows):
        self.model.given = {row.text: row.vector for row in rows}
        self._store.batch([self._put(("memories",), row.id, {"text": row.text, "group": row.group}) for row in rows])

    def search(self, text, vector=None, group=None):
        self.model.given = {text: vector}
        found = self._store.search(("memories",), query=text, filter=_only(group), limit=TOP)
        return [(item.value["text"], item.value["group"]) for item in found]

    def close(self):
        self._connection.close()


class Mem0(System):
    package = "mem0ai"
    setup = "base install, embedded Qdrant, infer=False; up to 20,000 memories, past which Qdrant advises a server"
    builds_index = False
    largest = 20_000

    def __init__(self, folder):
        os.environ["MEM0_DIR"] = str(folder)
        logging.getLogger("mem0").setLevel(logging.ERROR)
        from mem0 import Memory

        self.model = Float32Model()
        never_called = {"provider": "openai", "config": {"api_key": "unused"}}
        qdrant = {"path": str(folder / "qdrant"), "on_disk": True, "embedding_model_dims": DIMENSIONS}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": qdrant},
                "history_db_path": str(folder / "history.db"),
                "llm": never_called,
                "embedder": never_called,
            }
        )
        self._memory.embedding_model = self

    def embed(self, text, memory_action=None):
        return self.model(text).tolist()

    def write(self, rows):
        self.model.given = {row.text: row.vector for row in rows}
        for row in rows:  # one call takes one set of metadata
            self._memory.add(row.text, user_id="team", metadata={"group": row.group}, infer=False)

    def search(self, text, vector=None, group=None):
        self.model.given = {text: vector}
        found = self._memory.search(text, top_k=TOP, threshold=0.0, filters={"user_id": "team", **(_only(group) or {})})
        return [(hit["memory"], hit["metadata"]["group"]) for hit in found["results"]]

    def close(self):
        self._memory.vector_store.client.close()
        self._memory.close()


def _only(group):
    return None if group is None else {"group": group}


OURS = {"yoriai": Yoriai, "yoriai-float32": YoriaiFloat32}
PEERS = {"chroma": Chroma, "lancedb": LanceDB, "langgraph": LangGraph, "mem0": Mem0}
