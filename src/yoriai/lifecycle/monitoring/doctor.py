"""Checking a tenant's integrity, and rebuilding whatever can be derived again."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import orjson

from yoriai.index.language import is_foreign
from yoriai.ledger import feed, memories, snapshots, vectors
from yoriai.ledger.records import Record
from yoriai.ledger.sqlite import SQLiteDatabase
from yoriai.ledger.tables.core import CITATIONS
from yoriai.ledger.tenant import Space, Transaction, View
from yoriai.lifecycle import importance
from yoriai.lifecycle.monitoring import stats
from yoriai.model.errors import YoriaiError
from yoriai.model.health import Checkup, Finding
from yoriai.providers.embedders import MULTILINGUAL
from yoriai.store import embedding, spaces
from yoriai.store.workspace import Workspace

_STRIDE = 4_096
_SAMPLE = 500
_ENGLISH_ONLY = re.compile(r"(^|/)(all-|multi-qa-|msmarco-|paraphrase-(?!multi)|e5-|gte-(small|base|large)$)|-en(-|$)")
_REPAIR = "Run `yoriai doctor --repair`."

_WITHOUT_ONE_CURRENT_VERSION = """SELECT count(*) FROM (
    SELECT id FROM memories WHERE tenant = ? GROUP BY id
    HAVING sum(CASE WHEN status <> 'deprecated' THEN 1 ELSE 0 END) <> 1) AS broken"""
_STRAY_VECTORS = """FROM vectors WHERE tenant = ? AND NOT EXISTS (
    SELECT 1 FROM memories AS m WHERE m.tenant = vectors.tenant AND m.seq = vectors.seq AND m.status <> 'deprecated')"""


@dataclass
class _Survey:
    """What one pass over the tenant's rows found."""

    rows: int = 0
    broken: int = 0
    unlinked: list[Record] = field(default_factory=list)
    """Derived rows that erasing their sources would not reach."""
    bad_vectors: list[int] = field(default_factory=list)
    stray_vectors: int = 0
    unembedded: int = 0
    hot_seqs: list[int] = field(default_factory=list)
    seq: int = 0


def examine(workspace: Workspace, *, repair: bool, chore_failure: str | None) -> Checkup:
    findings = list(_file(workspace))
    if not any(finding.status == "problem" and finding.check == "file" for finding in findings):
        found = _derived_data(workspace)
        if repair:
            was_wrong = {finding.check for finding in found if finding.status != "ok"} | {"index"}
            failure = _repair(workspace)
            found = [
                Finding(one.check, "repaired", one.detail) if one.check in was_wrong and one.status == "ok" else one
                for one in _derived_data(workspace)
            ]
            found += [Finding("model", "problem", failure)] if failure else []
        findings += [*found, *_model(workspace), _retention(workspace)]
    if chore_failure:
        findings.append(Finding("upkeep", "problem", f"The last automatic run failed: {chore_failure}"))
    return Checkup(all(finding.status != "problem" for finding in findings), findings)


def _file(workspace: Workspace) -> Iterator[Finding]:
    """PostgreSQL checks its own pages, and a journal is checked as it is read."""
    database = workspace.ledger.database
    if not isinstance(database, SQLiteDatabase) or database.path is None:
        return
    try:
        faults = [fault for (fault,) in database.rows("PRAGMA integrity_check(3)") if fault != "ok"]
    except YoriaiError as error:
        faults = [str(error)]
    damage = f"The file is damaged ({'; '.join(faults):.300}). Restore it from a backup."
    yield _judged("file", faults, "SQLite's integrity check passed.", damage)
    if os.name == "posix" and database.path.stat().st_mode & 0o007:
        yield Finding("permissions", "notice", "Every user of this machine can open the file. Run `chmod 600` on it.")


def _derived_data(workspace: Workspace) -> list[Finding]:
    survey = workspace.ledger.snapshot(_survey)
    wrong_vectors, astray = len(survey.bad_vectors) + survey.stray_vectors, _astray_in_index(workspace, survey)
    broken = f"{survey.broken:,} memories are malformed, or lack one current version. Restore from a backup."
    findings = [
        _judged("ledger", survey.broken, f"{survey.rows:,} memories, each with one current version.", broken),
        _judged(
            "citations",
            survey.unlinked,
            "Everything that was derived is linked to its sources.",
            f"{len(survey.unlinked):,} derived memories are not linked to their sources. {_REPAIR}",
        ),
        _judged("vectors", wrong_vectors, "All are sound.", f"{wrong_vectors:,} are damaged or stray. {_REPAIR}"),
        _judged("index", astray, "It agrees with the ledger.", f"{astray:,} rows differ from the ledger. {_REPAIR}"),
    ]
    if survey.unembedded and not wrong_vectors:
        findings[2] = Finding("vectors", "notice", f"{survey.unembedded:,} memories wait for a vector. {_REPAIR}")
    if behind := stats.service_lag(workspace.ledger, workspace.ledger.state()):
        findings.append(Finding("vector service", "notice", f"It is {behind:,} changes behind. {_REPAIR}"))
    return findings


def _survey(view: View) -> _Survey:
    state, tenant = view.state(), (view.tenant,)
    survey = _Survey(seq=state.seq, broken=view.rows(_WITHOUT_ONE_CURRENT_VERSION, tenant)[0][0])
    survey.stray_vectors = view.rows(f"SELECT count(*) {_STRAY_VECTORS}", tenant)[0][0]
    for start in range(0, state.seq, _STRIDE):
        records = memories.current_between(view, start, start + _STRIDE)
        data = vectors.between(view, state.space.number, start, start + _STRIDE) if state.space else {}
        survey.rows += sum(view.agent is None or record.owner in (None, view.agent) for record in records)
        survey.hot_seqs += [record.seq for record in records if record.tier in memories.HOT_TIERS]
        for record in records:
            if not _is_well_formed(record):
                survey.broken += 1
            elif record.sources and set(record.source_ids) - _linked_sources(view, record):
                survey.unlinked.append(record)
            if state.space and record.seq not in data:
                survey.unembedded += 1
            elif state.space and not _is_sound(data[record.seq], state.space):
                survey.bad_vectors.append(record.seq)
    return survey


def _is_well_formed(record: Record) -> bool:
    try:
        return isinstance(orjson.loads(record.metadata), dict) and isinstance(record.source_ids, list)
    except orjson.JSONDecodeError:
        return False


def _linked_sources(view: View, record: Record) -> set[str]:
    rows = view.rows("SELECT source_id FROM citations WHERE tenant = ? AND id = ?", (view.tenant, record.id))
    return {id for (id,) in rows}


def _is_sound(data: bytes, space: Space) -> bool:
    return (
        bool(data) and len(data) % (4 * space.dimensions) == 0 and bool(np.isfinite(np.frombuffer(data, "<f4")).all())
    )


def _astray_in_index(workspace: Workspace, survey: _Survey) -> int:
    if survey.bad_vectors or survey.broken:  # an index cannot be built from these
        return 0
    with workspace.catalog() as catalog:
        indexed = catalog.seqs.values[catalog.alive.values]
    differing = np.setxor1d(indexed[indexed <= survey.seq], survey.hot_seqs)
    changed_since = [target for _, target in feed.events_between(workspace.ledger, survey.seq, 2**62)]
    return len(np.setdiff1d(differing, changed_since))


def _repair(workspace: Workspace) -> str | None:
    """Returns why vectors are still missing, if the model failed."""
    ledger, failure = workspace.ledger, None
    survey = ledger.snapshot(_survey)

    def mend(transaction: Transaction) -> None:
        transaction.rows(f"DELETE {_STRAY_VECTORS}", (transaction.tenant,))
        vectors.delete(transaction, survey.bad_vectors)
        unlinked = memories.current(transaction, "seq", [record.seq for record in survey.unlinked])
        links = [(transaction.tenant, source, record.id) for record in unlinked for source in record.source_ids]
        transaction.many(f"{CITATIONS.insert} ON CONFLICT DO NOTHING", links)
        snapshots.discard_all(transaction)

    ledger.write(mend)
    try:
        if (space := ledger.state().space) and (embedder := workspace.model.for_space(space)):
            embedding.fill(ledger, embedder, space, lambda _: None)
    except YoriaiError as error:
        failure = str(error)
    workspace.cache.hot.reset()
    workspace.cache.archive.reset()
    if workspace.storage.vector_service:
        workspace.storage.vector_service.catch_up(ledger)
    return failure


def _model(workspace: Workspace) -> Iterator[Finding]:
    state = workspace.ledger.state()
    if state.next_space:
        unfinished = (
            f"The move to {state.next_space.model} is unfinished. Run `yoriai reembed` again if it has stopped."
        )
        yield Finding("model", "notice", unfinished)
    if state.space is None:
        yield Finding("language", "ok", "No model is in use, and keywords work in any language.")
        return
    latest = [is_foreign(one.content) for one in islice(memories.scan(workspace.ledger, newest_first=True), _SAMPLE)]
    model, share = state.space.model, sum(latest) / max(len(latest), 1)
    if not spaces.is_multilingual(len(latest), sum(latest)):
        yield Finding("language", "ok", f"The latest memories are English, which suits {model}.")
    elif "multilingual" in model.lower():
        yield Finding("language", "ok", f"{share:.0%} of the latest memories are not English, which suits {model}.")
    else:
        is_english_only = bool(_ENGLISH_ONLY.search(model))
        verdict = "reads only English" if is_english_only else "may not read them"
        detail = f"{share:.0%} of the latest memories are not English, and {model} {verdict}."
        advice = f"Run `yoriai reembed {MULTILINGUAL}`." if is_english_only else "Check that it is multilingual."
        yield Finding("language", "problem" if is_english_only else "notice", f"{detail} {advice}")


def _retention(workspace: Workspace) -> Finding:
    state = workspace.ledger.state()
    if "retention" in state.settings:
        return Finding("retention", "ok", f"The policy is to {stats.retention_in_words(state)}.")
    return Finding("retention", "notice", stats.no_policy_notice(list(importance.due_for_review(workspace))))


def _judged(check: str, faults: object, if_sound: str, if_not: str) -> Finding:
    return Finding(check, "problem", if_not) if faults else Finding(check, "ok", if_sound)
