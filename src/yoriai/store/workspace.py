"""One agent's access to one tenant. Every feature is written against this."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import tzinfo

from yoriai.index.arrays import Array
from yoriai.index.catalog import Catalog
from yoriai.ledger.snapshots import BLOCK
from yoriai.ledger.tenant import Space, TenantState
from yoriai.model import checks
from yoriai.model.entry import Progress
from yoriai.model.errors import ModelError, StorageError
from yoriai.providers.cipher import Cipher
from yoriai.providers.embedders import EmbedderLike
from yoriai.store import embedding, spaces
from yoriai.store.caches import TenantCache
from yoriai.store.spaces import ModelChoice
from yoriai.store.storage import Storage


class Workspace:
    def __init__(self, storage: Storage, tenant: str, agent: str | None, embedder: EmbedderLike) -> None:
        self.storage = storage
        self.tenant = checks.name(tenant, "tenant")
        self.agent = checks.optional_name(agent, "agent")
        self.ledger = storage.ledger(self.tenant, self.agent)
        self.model = ModelChoice(embedder)
        self.cipher: Cipher | None = None
        self.closers: list[Callable[[], object]] = []
        """Run, last first, when the handle closes and while the ledger is still open."""
        self.write_watchers: list[Callable[[int], object]] = []
        """Called after each committed write of memories, with their number."""
        self.owns_storage = False
        self._written = 0
        if space := self.ledger.state().space:
            with suppress(ModelError):  # a model that is down is checked when it is next used
                self.model.for_space(space)

    @property
    def cache(self) -> TenantCache:
        return self.storage.cache(self.tenant)

    @property
    def zone(self) -> tzinfo:
        return self.ledger.state().zone

    def catalog(self, *, archive: bool = False, state: TenantState | None = None) -> AbstractContextManager[Catalog]:
        """The index, up to date and locked. Do not call a model while holding it."""
        follower = self.cache.archive if archive else self.cache.hot
        return follower.at_least(self.ledger, state) if state else follower.current(self.ledger)

    def embed_queries(self, texts: Sequence[str], space: Space | None) -> Array | None:
        """None when this handle or this tenant has no model. Raises ModelError when it is down."""
        embedder = space and self.model.for_space(space)
        return spaces.embed_texts(embedder, space, texts, query=True) if embedder and space else None

    def embed_late(self, waiting: int) -> None:
        """Give vectors to memories that were stored while no model was at hand."""

        def chore(progress: Progress) -> None:
            state = self.ledger.state()
            if state.space is None:
                foreign = spaces.is_multilingual(state.texts, state.foreign_texts)
                embedding.reembed(self.ledger, self.model, progress, foreign=foreign)
            elif embedder := self.model.for_space(state.space):
                embedding.fill(self.ledger, embedder, state.space, lambda done: progress(done, None))

        if self.model.embeds:
            self.cache.upkeep.run(chore, waiting)

    def follow_language(self, state: TenantState) -> None:
        """Move an "auto" tenant to the multilingual model once enough of its text needs it."""
        heading_elsewhere = state.next_space and not state.next_space.automatic
        if self.model.automatic and not heading_elsewhere and spaces.has_outgrown_english(state):
            self.cache.upkeep.run(
                lambda progress: embedding.reembed(self.ledger, self.model, progress, foreign=True), state.texts
            )

    def wrote(self, count: int, state: TenantState) -> None:
        self._written += count
        self.follow_language(state)
        if self.storage.vector_service:
            self.storage.vector_service.notify(self.ledger)
        for watcher in self.write_watchers:
            watcher(count)

    def close(self) -> None:
        while self.closers:
            self.closers.pop()()
        if self._written >= BLOCK:
            self._written = 0
            with suppress(StorageError):  # snapshots only save time
                self.cache.hot.save_snapshots(self.ledger)
        if self.owns_storage:
            self.storage.close()
