"""Erasure's reach into the query log, and into records that other processes still have queued."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import orjson

from yoriai.index import tokens
from yoriai.inquiry import quoting
from yoriai.inquiry.log import packing
from yoriai.inquiry.log.pending import Pending, first_id_at
from yoriai.ledger import feed, query_use
from yoriai.ledger.database import Row, rows_in
from yoriai.ledger.query_use import MINE
from yoriai.ledger.tables.queries import ARCHIVED_QUERIES, QUERIES
from yoriai.ledger.tenant import TenantState, Transaction, View
from yoriai.providers.cipher import Cipher, WrongKey

_TABLES = (QUERIES.name, ARCHIVED_QUERIES.name)
# Events in the feed, which no memory row is the target of. They tell writers that text has gone.
_TEXT_ERASED, _NAME_ERASED = "text erased", "name erased"
_WITNESSES_A_PIECE = 3
_PAGE = 2_000
_JSON_TEXT = re.compile(r'"(?:[^"\\]|\\.)*"')


@dataclass(slots=True)
class Forgotten:
    """An agent is not told of others' private queries, or it could probe them by erasing words."""

    edges: int = 0
    responses: int = 0
    questions: int = 0
    unreadable: int = 0
    """Encrypted records whose wording could not be checked, for lack of their key."""


class _Suspect(NamedTuple):
    table: str
    key: tuple[str, str]
    column: str
    shared: set[quoting.Piece]
    linked: list[str]
    certain: bool
    counted: bool


def forget(
    transaction: Transaction,
    cipher: Cipher | None,
    *,
    memory_ids: Collection[str] = (),
    texts: Sequence[str] = (),
    names: Collection[str] = (),
) -> Forgotten:
    """Call this once the memories' rows are deleted, with all their versions' `texts` and any entity's `names`."""
    feed.announce(transaction, _NAME_ERASED if names else _TEXT_ERASED, [0])
    forgotten, ids = Forgotten(), set(memory_ids)
    tables = [
        table
        for table in _TABLES
        if transaction.rows(f"SELECT 1 FROM {table} WHERE tenant = ? LIMIT 1", (transaction.tenant,))
    ]
    if not tables:
        return forgotten
    erased = quoting.unwitnessed(transaction, quoting.pieces_of(texts))
    runs = [run for name in names if (run := tokens.terms(name))]
    sieve = quoting.Sieve([*erased, *map(tuple, runs)], [*texts, *names])
    suspects = [
        suspect
        for table in tables
        for row in _worth_reading(transaction, table, sieve, ids)
        for suspect in _suspects(transaction, table, row, cipher, ids, erased, runs, forgotten)
    ]
    revealing = quoting.unwitnessed(transaction, *_to_clear(suspects))
    for suspect in suspects:
        if suspect.certain or not revealing.isdisjoint(suspect.shared):
            whole = suspect.column == "question"
            cleared = "question = NULL, vec = NULL, response = NULL" if whole else "response = NULL"
            _update(transaction, suspect.table, suspect.key, f"{cleared}, quoted = NULL")
            forgotten.questions += suspect.counted and whole
            forgotten.responses += suspect.counted and not whole
    for table in tables if ids else ():
        forgotten.edges += _unlink(transaction, table, ids)
    return forgotten


def erase_queries(transaction: Transaction, ids: Sequence[str] | None = None, before: int | None = None) -> list[str]:
    """Delete the records that this agent can read, with their ratings: these ids, or all before a time, or all."""
    erased: list[str] = []
    for table in _TABLES:
        sql, bound = f"DELETE FROM {table} WHERE tenant = ? AND {MINE}", [transaction.tenant, transaction.agent or ""]
        if before is not None:
            sql, bound = f"{sql} AND id < ?", [*bound, first_id_at(before)]
        rows = (
            transaction.rows(f"{sql} RETURNING id", bound)
            if ids is None
            else rows_in(transaction, f"{sql} AND id IN ({{}}) RETURNING id", bound, ids)
        )
        erased += [id for (id,) in rows]
    transaction.many(
        "DELETE FROM query_ratings WHERE tenant = ? AND query_id = ?", [(transaction.tenant, id) for id in erased]
    )
    feed.announce(transaction, _NAME_ERASED if ids is None else _TEXT_ERASED, [0])
    return erased


def edges_without(edges: str, ids: Collection[str]) -> str:
    kept = {name: [edge for edge in own if edge[0] not in ids] for name, own in orjson.loads(edges).items()}
    return orjson.dumps(kept).decode()


def erased_since(view: View, known: TenantState, state: TenantState) -> bool:
    """Whether any wording in the log may have been withheld or deleted between these two states."""
    sql = "SELECT 1 FROM events WHERE tenant = ? AND seq > ? AND kind IN (?, ?) LIMIT 1"
    return state.seq != known.seq and bool(view.rows(sql, (view.tenant, known.seq, _TEXT_ERASED, _NAME_ERASED)))


def screen(transaction: Transaction, records: Sequence[Pending]) -> list[Pending]:
    """Apply to queued records every erasure since they began, and return those that may still be written.

    The erased text is gone by now. So a question keeps its wording only if remaining memories
    have all its words, and after an entity's erasure it does not keep it at all.
    """
    state = transaction.state()
    records = [record for record in records if record.state.epoch in (0, state.epoch)]
    since = min((record.state.seq for record in records), default=state.seq)
    if since >= state.seq:
        return records
    events = transaction.rows(
        "SELECT seq, kind, id FROM events WHERE tenant = ? AND seq > ? AND kind IN ('erased', ?, ?) ORDER BY seq",
        (transaction.tenant, since, _TEXT_ERASED, _NAME_ERASED),
    )
    erased_at = {id: seq for seq, _, id in events if id}
    last = {kind: seq for seq, kind, _ in events}
    doubtful = []
    for record in records if events else ():
        began, edges = record.state.seq, record.judged_edges()
        for relation, own in edges.items():
            edges[relation] = [edge for edge in own if erased_at.get(edge[0], 0) <= began]
        if any(erased_at.get(id, 0) > began for id in record.quoted):
            record.response = None
        if last.get(_NAME_ERASED, 0) > began:
            record.text = None
        elif last.get(_TEXT_ERASED, 0) > began and record.text is not None:
            record.response = None
            doubtful.append((record, quoting.words(_terms_asked(record.kind, record.text, record.metadata))))
    likely = {used[0] for record, _ in doubtful for used in record.used}
    unknown = quoting.unwitnessed(transaction, {word for _, words in doubtful for word in words}, list(likely))
    unknown = quoting.unwitnessed(transaction, unknown)
    for record, words in doubtful:
        if not words or not unknown.isdisjoint(words):
            record.text = None
    return records


def _worth_reading(view: View, table: str, sieve: quoting.Sieve, ids: set[str]) -> Iterator[Row]:
    """The records whose wording passes the sieve or is packed, and those whose response may quote these memories."""
    columns = "question, response, kind, quoted, edges, owner"
    spelled = {orjson.dumps(id).decode() for id in ids}
    rows = query_use.every_query(view, columns, "question IS NOT NULL", table=table)
    while page := list(islice(rows, _PAGE)):
        places = sieve.places([row[2] + row[3] if row[3] else row[2] for row in page])
        for at, (_, _, question, response, _, quoted, _, _) in enumerate(page):
            is_packed = question[:1] != "{" or (response and response[0] != '"')
            if at in places or is_packed or (quoted and not spelled.isdisjoint(_JSON_TEXT.findall(quoted))):
                yield page[at]


def _suspects(
    view: View,
    table: str,
    row: Row,
    cipher: Cipher | None,
    ids: set[str],
    erased: set[quoting.Piece],
    names: list[list[str]],
    forgotten: Forgotten,
) -> Iterator[_Suspect]:
    namespace, id, question, response, kind, quoted, edges, owner = row
    wording: dict[str, list[str]] = {}
    certain = set()
    try:
        if quoted and not ids.isdisjoint(orjson.loads(quoted)):
            certain.add("response")
        asked = packing.unpack_json(question, id, "question", cipher)
        wording["question"] = _terms_asked(kind, asked["text"], asked.get("metadata", {}))
        if response:
            wording["response"] = tokens.terms(packing.unpack_json(response, id, "response", cipher))
    except WrongKey:
        if ids.isdisjoint(query_use.linked_ids(edges)):
            forgotten.unreadable += 1
        else:
            certain.add("question")
    except packing.CORRUPT:
        certain.add("question")
    for column in certain.union(wording):
        terms = wording.get(column, [])
        sure = column in certain or any(quoting.contains(terms, name) for name in names)
        shared = set() if sure else erased & quoting.pieces(terms)
        if sure or shared:
            linked = query_use.linked_ids(edges)
            yield _Suspect(table, (namespace, id), column, shared, linked, sure, _is_counted(view, owner))


def _to_clear(suspects: Sequence[_Suspect]) -> tuple[set[quoting.Piece], list[str]]:
    """The shared pieces, and the memories likeliest to have them: those that the same questions found."""
    seen: Counter[quoting.Piece] = Counter()
    likely: dict[str, None] = {}
    for suspect in reversed(suspects):
        seen.update(suspect.shared)
        if any(seen[piece] <= _WITNESSES_A_PIECE for piece in suspect.shared):
            likely.update(dict.fromkeys(suspect.linked))
    return set(seen), list(likely)


def _terms_asked(kind: str, text: str, metadata: dict[str, Any]) -> list[str]:
    """Of the log's own metadata, only filters and errors can hold a caller's words."""
    if not metadata:
        return tokens.terms(text)
    own = metadata if kind == "saved" else [metadata.get("search", {}).get("filters"), metadata.get("error_state")]
    return tokens.terms(" ".join((text, *quoting.strings_in(own))))


def _unlink(transaction: Transaction, table: str, ids: set[str]) -> int:
    removed = 0
    naming = query_use.naming(ids)
    for namespace, id, edges, owner in query_use.every_query(transaction, "edges, owner", *naming, table=table):
        if count := sum(linked in ids for linked in query_use.linked_ids(edges)):
            _update(transaction, table, (namespace, id), "edges = ?", edges_without(edges, ids))
            removed += count if _is_counted(transaction, owner) else 0
    return removed


def _is_counted(view: View, owner: str | None) -> bool:
    return view.agent is None or owner in (None, view.agent)


def _update(transaction: Transaction, table: str, key: tuple[str, str], assignments: str, *values: str) -> None:
    transaction.rows(
        f"UPDATE {table} SET {assignments} WHERE tenant = ? AND namespace = ? AND id = ?",
        (*values, transaction.tenant, *key),
    )
