"""`mem.graph`: how entities connect, and the whole graph for other tools."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from yoriai.api.graph.part import GraphPart
from yoriai.api.operations import operation
from yoriai.api.paths import checked_path
from yoriai.graph import patterns, walks
from yoriai.graph.export import Export
from yoriai.inquiry.log.reader import QueryLog
from yoriai.lifecycle.transfer import files
from yoriai.model import checks, limits
from yoriai.model.graph import GraphData, Matches, Neighbourhood, Paths
from yoriai.model.validity import Moment, Span
from yoriai.providers.cipher import Cipher
from yoriai.store.workspace import Workspace

_MOST_FACTS = 10_000


class Walks(GraphPart):
    def __init__(self, workspace: Workspace, cipher: Cipher | None, log: QueryLog) -> None:
        super().__init__(workspace, cipher)
        self._log = log

    @operation("read")
    def neighbours(
        self,
        entity: str,
        *,
        depth: int = 1,
        predicates: Sequence[str] = (),
        direction: str = "both",
        as_of: Moment | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        known_at: Moment | None = None,
        limit: int = 200,
    ) -> Neighbourhood:
        """List the entities within `depth` steps, and up to `limit` facts that lead to them.

        `direction` is "out", "in" or "both". `since=".."` takes in all of time.
        """
        lens = self._lens(known_at)
        span, start = self._span(lens, as_of, since, until), self._entity(lens, entity)
        walk = walks.Walk(lens, span, start, _predicates(predicates), _sides(direction))
        return walks.neighbours(
            walk, checks.whole(depth, "depth", 1, walks.MOST_STEPS), checks.whole(limit, "limit", 1, _MOST_FACTS)
        )

    @operation("read")
    def paths(
        self,
        source: str,
        target: str,
        *,
        max_steps: int = 4,
        predicates: Sequence[str] = (),
        direction: str = "both",
        as_of: Moment | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        known_at: Moment | None = None,
        limit: int = 5,
    ) -> Paths:
        """Find how two entities connect, by the shortest paths first."""
        lens = self._lens(known_at)
        span, among, sides = self._span(lens, as_of, since, until), _predicates(predicates), _sides(direction)
        return walks.paths(
            walks.Walk(lens, span, self._entity(lens, source, "source"), among, sides),
            walks.Walk(lens, span, self._entity(lens, target, "target"), among, walks.reverse(sides)),
            checks.whole(max_steps, "max_steps", 1, walks.MOST_STEPS),
            checks.whole(limit, "limit", 1, limits.RESULTS),
        )

    @operation("read")
    def match(
        self,
        pattern: list[list[Any]],
        *,
        as_of: Moment | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        known_at: Moment | None = None,
        limit: int = 100,
    ) -> Matches:
        """Find the facts that fit a list of triples, in which "?name" is a variable.

        [["Aiko", "bought", "?item"], ["?customer", "bought", "?item"]] finds who bought what Aiko did.
        """
        lens = self._lens(known_at)
        span = self._span(lens, as_of, since, until)
        matcher = patterns.Matcher(lens, span, checks.whole(limit, "limit", 1, _MOST_FACTS))
        return matcher.run(patterns.parse(lens, pattern))

    @operation("read")
    def export(
        self,
        *,
        memories: bool = True,
        queries: bool = False,
        sensitive: bool = False,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
    ) -> GraphData:
        """List every node and edge: of all time, or `as_of` one."""
        lens = self._lens(known_at)
        export = Export(lens, Span() if as_of is None else self._span(lens, as_of))
        export.add_entities_and_facts(checks.flag(sensitive, "sensitive"))
        if checks.flag(memories, "memories"):
            export.add_memories()
        if checks.flag(queries, "queries"):
            export.add_queries(self._log.with_edges())
        return export.data()

    @operation("read", local=True)
    def to_graphml(
        self,
        path: str | Path,
        *,
        memories: bool = True,
        queries: bool = False,
        sensitive: bool = False,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
        overwrite: bool = False,
    ) -> dict[str, int]:
        """Write the graph to a GraphML file, and count its nodes and edges."""
        from yoriai.graph import formats

        target = checked_path(path)
        data = self.export(memories=memories, queries=queries, sensitive=sensitive, as_of=as_of, known_at=known_at)
        with files.replacing(target, checks.flag(overwrite, "overwrite")) as draft:
            formats.write_graphml(data, draft)
        return {"nodes": len(data.nodes), "edges": len(data.edges)}

    def to_networkx(self, **arguments: Any) -> Any:
        """The graph as a `networkx.MultiDiGraph`. It takes the arguments of `export`."""
        from yoriai.graph import formats

        return formats.to_networkx(self.export(**arguments))


def _predicates(predicates: Sequence[str]) -> list[str]:
    return checks.names(predicates, "predicates", limits.RESULTS)


def _sides(direction: str) -> Sequence[str]:
    return walks.DIRECTIONS[checks.choice(direction, "direction", walks.DIRECTIONS)]
