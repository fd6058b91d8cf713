"""A session for the OpenAI Agents SDK whose turns are memories, which other sessions can recall."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, Self

from yoriai.api.memory import Memory
from yoriai.model import checks, limits
from yoriai.model.entry import MemoryEntry
from yoriai.model.errors import InvalidInput, NotFound
from yoriai.model.extras import needs_extra
from yoriai.model.filters import Filters
from yoriai.store.drafts import new_id

with needs_extra("openai-agents"):
    from agents import SessionSettings, TResponseInputItem
    from agents.memory import SessionABC, await_session_mutation
    from agents.run import CallModelData, ModelInputData

_MARK = "openai_agents"

# An item that outgrows a memory's metadata, as one with an inline image can, goes on in further
# rows. JSON inside JSON can take twice its length, and the caller's own metadata needs room too.
_PIECE = limits.METADATA_BYTES // 4


class YoriaiSession(SessionABC):
    """Pass it as `Runner.run(agent, text, session=YoriaiSession(mem, "chat-7"))`.

    `scope` is metadata such as {"user": "aiko"}. Every turn carries it, and `recall` reads only
    memories that carry it too.
    """

    def __init__(
        self,
        memory: Memory,
        session_id: str,
        *,
        scope: dict[str, Any] | None = None,
        recall_tokens: int = 600,
        session_settings: SessionSettings | None = None,
    ) -> None:
        self.memory = memory
        self.session_id = checks.name(session_id, "session_id")
        self.session_settings = session_settings
        self._scope = scope or {}
        self._recall_tokens = recall_tokens

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        turns = await asyncio.to_thread(self._turns)
        return [_item(rows) for rows in (turns if limit is None else turns[max(len(turns) - limit, 0) :])]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        await await_session_mutation(asyncio.to_thread(self._add, items))

    async def pop_item(self) -> TResponseInputItem | None:
        return await await_session_mutation(asyncio.to_thread(self._pop))

    async def clear_session(self) -> None:
        await await_session_mutation(asyncio.to_thread(self._clear))

    async def recall(self, call: CallModelData[Any]) -> ModelInputData:
        """Show the model what was said elsewhere. Pass it as `RunConfig(call_model_input_filter=...)`.

        The evidence goes before the user's latest message, and never into the instructions or the session.
        """
        items = call.model_data.input
        for position in reversed(range(len(items))):
            turn = _Turn.of(items[position])
            if turn.speaker == "user" and turn.text:
                if evidence := await asyncio.to_thread(self._evidence, turn.text[: limits.QUERY_CHARS]):
                    items = [*items[:position], {"role": "user", "content": evidence}, *items[position:]]
                break
        return ModelInputData(items, call.model_data.instructions)

    def _evidence(self, question: str) -> str | None:
        elsewhere = {"session": {"$ne": self.session_id}, f"{_MARK}.recallable": {"$ne": False}}
        context = self.memory.context(question, max_tokens=self._recall_tokens, filters=self._scoped(elsewhere))
        return context.text if context.used else None

    def _scoped(self, filters: Filters) -> Filters:
        return {f"metadata.{key}": {"$eq": value} for key, value in self._scope.items()} | filters

    def _own(self) -> Filters:
        return self._scoped({"session": self.session_id, f"{_MARK}.pieces": {"$exists": True}})

    def _turns(self) -> list[list[MemoryEntry]]:
        """The rows of each whole item, oldest item first. Archived turns are still part of the conversation."""
        stored = {row.id: row for archive in (False, True) for row in self.memory.entries(self._own(), archive=archive)}
        turns: dict[str, list[MemoryEntry]] = defaultdict(list)
        # A long turn's summary carries its metadata.
        for row in sorted((row for row in stored.values() if row.kind == "memory"), key=self._place):
            turns[row.metadata[_MARK]["item"]].append(row)
        return [rows for rows in turns.values() if len(rows) == rows[0].metadata[_MARK]["pieces"]]

    def _place(self, row: MemoryEntry) -> tuple[Any, int]:
        first = row if row.version == 1 else self.memory.history(str(row.id))[0]
        return first.created_at, row.metadata[_MARK]["position"]

    def _add(self, items: list[TResponseInputItem]) -> None:
        heads: list[MemoryEntry] = []
        tails: list[MemoryEntry] = []
        for position, turn in enumerate(map(_Turn.of, items)):
            id, content = new_id(), turn.text or f"[{turn.type}]"
            first, *rest = (turn.frame[start : start + _PIECE] for start in range(0, len(turn.frame), _PIECE))
            recallable = bool(turn.text) and turn.speaker in ("user", "assistant")
            mark = {"item": id, "pieces": 1 + len(rest), "slot": turn.slot, "recallable": recallable}
            heads.append(self._row(content, mark | {"position": position, "json": first}, id=id, speaker=turn.speaker))
            tails += [
                self._row("[continued]", mark | {"position": number, "json": piece}, sources=[id], tier="archive")
                for number, piece in enumerate(rest)
            ]
        for rows in filter(None, (heads, tails)):
            self.memory.add_many(rows)

    def _row(self, content: str, mark: dict[str, Any], **fields: Any) -> MemoryEntry:
        return MemoryEntry(content, self._scope | {_MARK: mark}, session=self.session_id, **fields)

    def _pop(self) -> TResponseInputItem | None:
        while turns := self._turns():
            with suppress(NotFound):  # another caller popped it first
                self.memory.erase(turns[-1][0].id)
                return _item(turns[-1])
        return None

    def _clear(self) -> None:
        self.memory.erase(filters=self._own())


class _Turn(NamedTuple):
    """An item taken apart. Its text is kept once, as the memory's content, so revising one revises the other."""

    speaker: str
    type: str
    text: str | None
    slot: int | None
    """Which of the item's `_slots` the text came from."""
    frame: str
    """The rest of the item, as JSON."""

    @classmethod
    def of(cls, given: TResponseInputItem) -> Self:
        item = json.loads(json.dumps(given))
        speaker, type = item.get("role", "tool"), item.get("type", "message")
        for slot, (holder, key) in enumerate(_slots(item)):
            with suppress(InvalidInput):  # text that a memory cannot hold stays in the frame
                text, holder[key] = checks.text(holder.get(key), key), ""
                return cls(speaker, type, text, slot, json.dumps(item))
        return cls(speaker, type, None, None, json.dumps(item))


def _slots(item: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    for key in ("content", "output", "arguments"):
        if isinstance(item.get(key), list):
            yield from ((part, "text") for part in item[key] if isinstance(part, dict))
        else:
            yield item, key


def _item(rows: list[MemoryEntry]) -> TResponseInputItem:
    item = json.loads("".join(row.metadata[_MARK]["json"] for row in rows))
    if (index := rows[0].metadata[_MARK]["slot"]) is not None:
        holder, key = list(_slots(item))[index]
        holder[key] = rows[0].content
    return item  # type: ignore[no-any-return]
