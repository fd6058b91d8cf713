"""Working memory: one agent's scratchpad, which stays within a budget of tokens."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from yoriai.index import tokens
from yoriai.inquiry import quoting
from yoriai.ledger import memories
from yoriai.ledger.tables.lifecycle import WORKING
from yoriai.ledger.tenant import Transaction, View
from yoriai.lifecycle import extracts
from yoriai.model.budget import estimate_tokens
from yoriai.model.errors import InvalidInput, NotFound
from yoriai.model.lifecycle import Scratchpad
from yoriai.store.drafts import new_id

DEFAULT_TOKENS = 500

_EARLIER = "Earlier: "
_SUMMARY_SHARE = 0.3
_BLANK = "[erased]"
_CHUNK = re.compile(r"\S+")
KINDS = ("pin", "state", "earlier", "turn")


class Note(NamedTuple):
    id: str
    kind: str
    label: str | None
    text: str
    memory_id: str | None = None

    @property
    def line(self) -> str:
        if self.kind == "earlier":
            return _EARLIER + self.text
        return f"{self.label}: {self.text}" if self.label else self.text


def notes(view: View) -> list[Note]:
    """Pins, state, the summary, then the turns. A pinned memory that can no longer be read is left out."""
    whose, bound = ("owner = ?", [view.agent]) if view.agent else ("owner IS NULL", [])
    sql = f"SELECT id, kind, label, text, memory_id FROM working WHERE tenant = ? AND {whose} ORDER BY at"
    found = list(map(Note._make, view.rows(sql, (view.tenant, *bound))))
    pinned = memories.readable_by(view, "id", [note.memory_id for note in found if note.memory_id])
    texts = {record.id: record.content for record in pinned}
    found = [note._replace(text=texts.get(note.memory_id, "")) if note.memory_id else note for note in found]
    return sorted((note for note in found if note.text), key=lambda note: KINDS.index(note.kind))


def scratchpad(view: View, max_tokens: int) -> Scratchpad:
    found = notes(view)
    pad = Scratchpad(tokens=_tokens(found), max_tokens=max_tokens)
    for note in found:
        if note.kind == "pin":
            pad.pins[note.memory_id or note.id] = note.text
        elif note.kind == "state":
            pad.state[note.label or ""] = note.text
        elif note.kind == "earlier":
            pad.earlier = note.text
        else:
            pad.turns.append(note.line)
    return pad


def add_turn(transaction: Transaction, text: str, speaker: str | None, max_tokens: int) -> None:
    _insert(transaction, "turn", speaker, text)
    _fit(transaction, max_tokens)


def set_state(transaction: Transaction, key: str, text: str | None, max_tokens: int) -> None:
    earlier = [note for note in notes(transaction) if (note.kind, note.label) == ("state", key)]
    if text is None and not earlier:
        raise NotFound(f"The task's state has no key {key!r} to remove. To set it, give a value.")
    _delete(transaction, earlier)
    if text is not None:
        _insert(transaction, "state", key, text)
        _fit(transaction, max_tokens)


def pin(transaction: Transaction, text: str | None, memory_id: str | None, max_tokens: int) -> None:
    if memory_id is not None:
        memories.require(transaction, memory_id)
    pins = [note for note in notes(transaction) if note.kind == "pin"]
    if not any(note.memory_id == memory_id and text in (None, note.text) for note in pins):
        _insert(transaction, "pin", None, text, memory_id)
        _fit(transaction, max_tokens)


def unpin(transaction: Transaction, id: str) -> None:
    found = [note for note in notes(transaction) if note.kind == "pin" and id == (note.memory_id or note.id)]
    if not found:
        raise NotFound(f"Nothing is pinned under {id!r}. Use a key of the scratchpad's pins.")
    _delete(transaction, found)


def clear(transaction: Transaction, keep_pins: bool) -> None:
    _delete(transaction, [note for note in notes(transaction) if note.kind != "pin" or not keep_pins])


def forget(
    transaction: Transaction, texts: Sequence[str], names: Sequence[str], owners: Collection[str | None] | None
) -> int:
    """Take erased text and names out of these agents' scratchpads, or out of all.

    The count leaves out other agents' notes, or an agent could probe them by erasing words.
    """
    sql = "SELECT owner, id, kind, label, text FROM working WHERE tenant = ? AND text IS NOT NULL"
    rows = transaction.rows(sql, (transaction.tenant,))
    whose = {Note(*row): owner for owner, *row in rows if owners is None or owner in owners}
    if not whose:
        return 0
    terms, erased = {note: tokens.terms(note.line) for note in whose}, quoting.pieces_of(texts)
    shared = {note: erased & quoting.pieces(own) for note, own in terms.items()}
    revealing = quoting.unwitnessed(transaction, set[quoting.Piece]().union(*shared.values()))
    runs, count = list(filter(None, map(tokens.terms, names))), 0
    for note, own in terms.items():
        revealed = shared[note] & revealing
        if _quotes(note, revealed) or any(quoting.contains(own, run) for run in runs):
            _delete(transaction, [note])
        elif revealed and note.kind in ("turn", "earlier"):
            _blank_out(transaction, note, revealed)
        else:
            continue
        count += transaction.agent in (None, whose[note])
    return count


def _quotes(note: Note, revealed: set[quoting.Piece]) -> bool:
    """A word in common is not enough, unless it is a figure or an id."""
    is_telling = any(isinstance(piece, tuple) or not piece.isalpha() for piece in revealed)
    return is_telling or 2 * len(revealed) > len(quoting.words(tokens.terms(note.text)))


def _blank_out(transaction: Transaction, note: Note, revealed: set[quoting.Piece]) -> None:
    def blanked(chunk: re.Match[str]) -> str:
        return chunk[0] if revealed.isdisjoint(quoting.words(tokens.terms(chunk[0]))) else _BLANK

    label, text = (part and _CHUNK.sub(blanked, part) for part in (note.label, note.text))
    sql = "UPDATE working SET label = ?, text = ? WHERE tenant = ? AND id = ?"
    transaction.rows(sql, (label, text, transaction.tenant, note.id))


def _fit(transaction: Transaction, max_tokens: int) -> None:
    """Fold the oldest turns into the summary until all fits. Pins and state are never evicted."""
    found = notes(transaction)
    if _tokens(found) <= max_tokens:
        return
    fixed = _tokens([note for note in found if note.kind in ("pin", "state")])
    if fixed > max_tokens:
        raise InvalidInput(
            f"Pins and state would take {fixed} tokens, and working memory holds {max_tokens}. "
            "Unpin something, or open with a larger working_tokens."
        )
    room = max_tokens - fixed
    turns = [note for note in found if note.kind == "turn"]
    evicted = [note for note in found if note.kind == "earlier"]
    while _tokens(turns) > room * (1 - _SUMMARY_SHARE):
        evicted.append(turns.pop(0))
    lines = [line for note in evicted for line in _lines(note)]
    budget = (min(room - _tokens(turns), int(room * _SUMMARY_SHARE)) if turns else room) - estimate_tokens(_EARLIER)
    kept = extracts.choose(lines, budget, lambda line: estimate_tokens(line + "\n"), favour_late=True)
    _delete(transaction, evicted)
    if kept:
        _insert(transaction, "earlier", None, "\n".join(kept))


def _lines(note: Note) -> list[str]:
    if note.kind == "earlier":
        return note.text.split("\n")
    return [note._replace(text=sentence).line for sentence in extracts.sentences(note.text)]


def _tokens(some: Sequence[Note]) -> int:
    return sum(estimate_tokens(note.line) for note in some)


def _insert(
    transaction: Transaction, kind: str, label: str | None, text: str | None, memory_id: str | None = None
) -> None:
    row = (transaction.tenant, new_id(), transaction.agent, kind, label, text, memory_id, transaction.now)
    transaction.rows(WORKING.insert, row)


def _delete(transaction: Transaction, some: Sequence[Note]) -> None:
    transaction.many(
        "DELETE FROM working WHERE tenant = ? AND id = ?", [(transaction.tenant, note.id) for note in some]
    )
