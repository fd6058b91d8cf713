"""`mem.entities`: who is who."""

import builtins
from collections.abc import Sequence
from itertools import islice
from typing import Any

from yoriai.api.graph.part import GraphPart
from yoriai.api.operations import operation
from yoriai.graph import claims, entities, mentions, merging, resemblance
from yoriai.graph.recording import Recorder
from yoriai.inquiry.writer import flush_tenant
from yoriai.ledger import memories
from yoriai.model import checks, limits
from yoriai.model.entry import MemoryEntry
from yoriai.model.facts import Entity, Fact, MergeSuggestion
from yoriai.model.validity import Moment


class Entities(GraphPart):
    @operation("write")
    def remember(
        self,
        entity: str,
        properties: dict[str, Any] | None = None,
        *,
        name: str | None = None,
        type: str | None = None,
        aliases: Sequence[str] = (),
        sensitive: Sequence[str] = (),
    ) -> Entity:
        """Create or update an entity, given its id or its name.

        Other properties stay as they are, and a value of null removes one. Those listed in `sensitive`
        are left out of search and context, and encrypted when a key is set.
        """
        reference = claims.entity_name(entity, "entity")
        if properties is not None:
            checks.json_object(properties, "properties")
        details: dict[str, Any] = {
            "name": None if name is None else claims.entity_name(name, "name"),
            "type": checks.optional_name(type, "type"),
            "aliases": [
                claims.entity_name(one, "An alias") for one in checks.names(aliases, "aliases", limits.RESULTS)
            ],
            "sensitive": checks.names(sensitive, "sensitive", limits.RESULTS),
        }
        for key in properties or ():
            checks.name(key, "A property's key")
        if details["sensitive"]:
            flush_tenant(self._workspace)
        return self._write(lambda pen: entities.remember(Recorder(pen), reference, properties or {}, **details))

    @operation("read")
    def get(self, entity: str, *, as_of: Moment | None = None, known_at: Moment | None = None) -> Entity:
        """Read an entity by its id, name or alias. `as_of` and `known_at` apply to its properties."""
        lens = self._lens(known_at)
        return entities.describe(lens, self._entity(lens, entity), self._span(lens, as_of).start)

    @operation("read")
    def list(self, prefix: str | None = None, *, type: str | None = None, limit: int = 100) -> builtins.list[Entity]:
        """List entities by name: all of them, or those with a name or an alias that starts with `prefix`."""
        lens = self._lens()
        start = "" if prefix is None else checks.name(prefix, "prefix")
        ids = entities.starting_with(lens, start, checks.optional_name(type, "type"), checks.whole(limit, "limit"))
        return [entities.describe(lens, id) for id in ids]

    @operation("read")
    def history(self, entity: str, key: str | None = None) -> builtins.list[Fact]:
        """List the values that an entity's properties have had, oldest first."""
        lens = self._lens()
        return entities.history(lens, self._entity(lens, entity), checks.optional_name(key, "key"))

    @operation("read")
    def mentions(self, entity: str, *, limit: int = 100, archive: bool = False) -> builtins.list[MemoryEntry]:
        """List the memories that name an entity or that it spoke, the latest first."""
        lens = self._lens()
        records = mentions.mentioning(
            self._workspace, lens, self._entity(lens, entity), archive=checks.flag(archive, "archive")
        )
        return [record.entry() for record in islice(records, checks.whole(limit, "limit"))]

    @operation("read")
    def mentioned_in(self, memory: str) -> builtins.list[Entity]:
        """List the entities that a memory names."""
        lens, record = self._lens(), memories.require(self._ledger, checks.name(memory, "memory"))
        return [entities.describe(lens, id) for id in mentions.entities_in(lens, [record])[0]]

    @operation("write")
    def remove_alias(self, entity: str, alias: str) -> Entity:
        """Stop an alias from meaning an entity."""
        names = claims.entity_name(entity, "entity"), claims.entity_name(alias, "alias")
        return self._write(lambda pen: entities.remove_alias(pen, *names))

    @operation("read")
    def suggest_merges(self, *, limit: int = 20) -> builtins.list[MergeSuggestion]:
        """List pairs that may be one entity, likeliest first, with the evidence for and against."""
        return resemblance.suggest(self._lens(), checks.whole(limit, "limit", 1, limits.RESULTS))

    @operation("write")
    def keep_apart(self, first: str, second: str) -> str:
        """Say that two entities are different, so that merging them is not suggested again."""
        names = claims.entity_name(first, "first"), claims.entity_name(second, "second")
        return self._write(lambda pen: merging.keep_apart(pen, *names))

    @operation("write")
    def merge(self, source: str, target: str) -> Entity:
        """Make one entity count as another: its id, names and facts then lead to `target`."""
        names = claims.entity_name(source, "source"), claims.entity_name(target, "target")
        return self._write(lambda pen: merging.merge(pen, *names))

    @operation("write")
    def unmerge(self, source: str) -> Entity:
        """Undo the merge of an entity, giving it back its names and facts."""
        name = claims.entity_name(source, "source")
        return self._write(lambda pen: merging.unmerge(pen, name))
