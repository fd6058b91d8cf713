"""A tenant's settings and its embedding model."""

from typing import Any

from yoriai.api.handle import Handle
from yoriai.api.operations import operation
from yoriai.ledger.tenant import Transaction
from yoriai.model import checks, clock, limits
from yoriai.model.entry import Progress
from yoriai.model.errors import InvalidInput
from yoriai.model.plain import to_plain
from yoriai.providers.embedders import EmbedderLike
from yoriai.store import embedding, spaces
from yoriai.store.embedding import Reembedded


class Configuring(Handle):
    @operation("read")
    def settings(self) -> dict[str, Any]:
        """Show the tenant's settings and embedding model."""
        state = self._workspace.ledger.state()
        return {"timezone": "UTC", "model": state.space and state.space.model, **to_plain(state.settings)}

    @operation("admin")
    def configure(self, *, timezone: str | None = None, synonyms: list[list[str]] | None = None) -> dict[str, Any]:
        """Change the tenant's settings.

        `timezone` applies to dates in questions and to times written without an offset. `synonyms`
        lists groups of words or phrases that mean the same, and replaces the groups set before.
        """
        changes: dict[str, Any] = {}
        if timezone is not None:
            clock.parse_zone(checks.name(timezone, "timezone"))
            changes["timezone"] = timezone
        if synonyms is not None:
            if not isinstance(synonyms, list | tuple):
                raise InvalidInput('synonyms must be a list of groups, such as [["k8s", "kubernetes"]].')
            changes["synonyms"] = [checks.names(group, "A group of synonyms", limits.RESULTS) for group in synonyms]
            checks.json_text(changes["synonyms"], "synonyms")

        def save(transaction: Transaction) -> None:
            for key, value in changes.items():
                transaction.save_setting(key, value)

        self._workspace.ledger.write(save)
        return self.settings()

    @operation("admin", local=True)
    def reembed(self, embedder: EmbedderLike, *, progress: Progress | None = None) -> Reembedded:
        """Move the tenant to another embedding model.

        Search keeps working meanwhile, and an interrupted run goes on where it stopped.
        """
        if embedder is None:
            raise InvalidInput('reembed needs a model: a name, "auto", an Embedder or a function.')
        workspace, choice = self._workspace, spaces.ModelChoice(embedder)
        state = workspace.ledger.state()
        foreign = spaces.is_multilingual(state.texts, state.foreign_texts)
        result = embedding.reembed(workspace.ledger, choice, progress, foreign=foreign)
        workspace.model = choice
        workspace.cache.hot.save_snapshots(workspace.ledger)
        if service := workspace.storage.vector_service:
            service.notify(workspace.ledger)
        return result
