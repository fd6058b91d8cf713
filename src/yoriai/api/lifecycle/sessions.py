"""`mem.sessions` and `mem.session(id)`: short-term memory."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Self

from yoriai.api.operations import operation
from yoriai.lifecycle import sessions
from yoriai.lifecycle.erasure import running
from yoriai.model import checks, clock, limits
from yoriai.model.clock import Duration
from yoriai.model.entry import MemoryEntry
from yoriai.model.erasure import Receipt
from yoriai.model.errors import NotFound
from yoriai.model.filters import Filters
from yoriai.model.lifecycle import Moved, SessionInfo, Task, named_ids
from yoriai.model.results import Found
from yoriai.providers.cipher import Cipher
from yoriai.store import writing
from yoriai.store.workspace import Workspace

# In the class below, `list` and `set` are operations.
_Entries = list[MemoryEntry]
_Tasks = list[Task]
_Infos = list[SessionInfo]


class Sessions:
    def __init__(self, workspace: Workspace, cipher: Cipher | None, search: Callable[..., Found]) -> None:
        self._workspace, self._cipher, self._search = workspace, cipher, search

    @operation("write")
    def start(self, session: str, *, idle: Duration | None = None) -> SessionInfo:
        """Start a session, or keep it alive. It ends once it has gone unused for `idle`, by default a day."""
        seconds = None if idle is None else clock.parse_duration(idle, "idle")
        return sessions.start(self._workspace.ledger, checks.name(session, "session"), seconds)

    @operation("write")
    def add(
        self,
        session: str,
        content: str,
        metadata: dict[str, Any] | None = None,
        *,
        speaker: str | None = None,
        title: str | None = None,
        private: bool = False,
    ) -> MemoryEntry:
        """Store a memory that lasts as long as the session."""
        entry = MemoryEntry(
            content, {} if metadata is None else metadata, title=title, speaker=speaker, private=private
        )
        entry.session, entry.tier = checks.name(session, "session"), "short_term"
        return writing.add(self._workspace, entry)

    @operation("write")
    def add_tool_result(
        self, session: str, tool: str, result: Any, *, arguments: dict[str, Any] | None = None
    ) -> MemoryEntry:
        """Store what a tool returned. A result that is not text is stored as JSON."""
        metadata = {sessions.ITEM: "tool_result", "tool": checks.name(tool, "tool"), "arguments": arguments}
        return self.add(session, sessions.as_text(result, "result"), metadata, title=tool)

    @operation("write")
    def set(self, session: str, key: str, value: Any) -> MemoryEntry:
        """Set one key of the session's state."""
        content = f"{checks.name(key, 'key')}: {sessions.as_text(value, 'value')}"
        return sessions.put(self._workspace, checks.name(session, "session"), "state", key, value, content)

    @operation("read")
    def state(self, session: str) -> dict[str, Any]:
        """Show the session's state."""
        found = sessions.items(self._workspace.ledger, self._used(session), "state")
        return {key: value for key, (_, value) in found.items()}

    @operation("write")
    def add_task(self, session: str, task: str) -> MemoryEntry:
        """Put a task on the session's checklist, or mark it as not done."""
        return self._put_task(session, task, done=False)

    @operation("write")
    def complete(self, session: str, task: str) -> MemoryEntry:
        """Tick off a task, named by its text."""
        tasks = [listed.text for listed in self.checklist(session)]
        if checks.text(task, "task", limits.TITLE_CHARS) not in tasks:
            raise NotFound(f"Session {session!r} has no task {task!r:.80}. Give its text as `checklist` shows it.")
        return self._put_task(session, task, done=True)

    @operation("read")
    def checklist(self, session: str) -> _Tasks:
        """List the session's tasks."""
        found = sessions.items(self._workspace.ledger, self._used(session), "task")
        return [Task(record.id, text, bool(done)) for text, (record, done) in found.items()]

    @operation("read")
    def entries(self, session: str) -> _Entries:
        """List the session's short-term memories, oldest first."""
        return [record.entry() for record in sessions.held(self._workspace.ledger, self._used(session))]

    @operation("read")
    def search(self, session: str, query: str, *, limit: int = 10, filters: Filters | None = None) -> Found:
        """Search one session's memories, promoted ones included."""
        own = {"session": self._used(session)}
        return self._search(query, limit=limit, filters=own if filters in (None, {}) else {"$and": [own, filters]})

    @operation("write")
    def promote(self, session: str, ids: Sequence[str], *, metadata: dict[str, Any] | None = None) -> Moved:
        """Make memories long-term, so that they outlast the session. `metadata` is added to their own."""
        name, wanted, extra = checks.name(session, "session"), named_ids(ids), {} if metadata is None else metadata
        checks.json_object(extra, "metadata")
        records = self._workspace.ledger.write(lambda transaction: sessions.promote(transaction, name, wanted, extra))
        return Moved.of([record.id for record in records], "promoted")

    @operation("write", destructive=True)
    def end(self, session: str) -> Receipt:
        """End a session, and erase all that was not promoted."""
        name = checks.name(session, "session")
        return running.run(self._workspace, lambda transaction: sessions.end(transaction, name, self._cipher))

    @operation("read")
    def list(self) -> _Infos:
        """List the sessions that are alive."""
        return sessions.live(self._workspace.ledger)

    def _put_task(self, session: str, task: str, *, done: bool) -> MemoryEntry:
        content = f"{'Done' if done else 'To do'}: {checks.text(task, 'task', limits.TITLE_CHARS)}"
        return sessions.put(self._workspace, checks.name(session, "session"), "task", task, done, content)

    def _used(self, session: str) -> str:
        sessions.touch(self._workspace.ledger, checks.name(session, "session"))
        return session


class Session:
    """`mem.sessions`, bound to one session. As a context manager, it ends the session on leaving."""

    def __init__(self, all: Sessions, id: str) -> None:
        self.id = id
        self.add = partial(all.add, id)
        self.add_tool_result = partial(all.add_tool_result, id)
        self.set = partial(all.set, id)
        self.state = partial(all.state, id)
        self.add_task = partial(all.add_task, id)
        self.complete = partial(all.complete, id)
        self.checklist = partial(all.checklist, id)
        self.entries = partial(all.entries, id)
        self.search = partial(all.search, id)
        self.promote = partial(all.promote, id)
        self.end = partial(all.end, id)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """After an error the session is left to its idle time, so that the work can be taken up again."""
        if kind is None:
            with suppress(NotFound):
                self.end()
