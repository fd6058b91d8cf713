"""An export as a folder to browse: a file for each session and each entity."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import orjson

from yoriai.ledger.erasures import fingerprint
from yoriai.lifecycle.transfer.lines import AS_GIVEN, Line
from yoriai.model.validity import FOREVER

STYLES = ("json", "yaml")
WHOLE_EXPORT = "export.jsonl"
"""Beside the files for reading, so that the folder can be imported."""

_SHOWN = (*AS_GIVEN, "owner", "status", "kind", "version", "created_at")


def write(lines: Iterable[Line], folder: Path, style: str) -> None:
    sessions: defaultdict[str | None, list[Line]] = defaultdict(list)
    entities: dict[str, Line] = {}
    for line in lines:
        match line:
            case {"table": "memories"} if line["status"] != "deprecated":
                sessions[line.get("session")].append({name: line[name] for name in _SHOWN if name in line})
            case {"table": "entities", "id": id}:
                entities[id] = {name: line[name] for name in ("id", "name", "type", "merged_into") if name in line}
            case {"table": "entity_names", "entity": id, "name": name} if name != entities[id]["name"]:
                entities[id].setdefault("aliases", []).append(name)
            case {"table": "facts", "subject": id} if line["retired_at"] == FOREVER:
                entities[id].setdefault("facts", []).append(_fact(line, entities))
    if loose := sessions.pop(None, None):
        _save(folder / "memories", loose, style)
    for session, memories in sessions.items():
        _save(folder / "sessions" / _file_name(str(session), str(session)), memories, style)
    for id, entity in entities.items():
        entity.get("facts", []).sort(key=lambda fact: (fact["predicate"], fact.get("valid_from", "")))
        _save(folder / "entities" / _file_name(entity["name"], id), entity, style)


def _fact(line: Line, entities: dict[str, Line]) -> Line:
    if "object" in line:
        value = entities[line["object"]]["name"]
    else:
        value = "(encrypted)" if line["sealed"] else orjson.loads(line["value"])
    details = {
        "valid_from": line.get("from_text"),
        "valid_until": line.get("until_text"),
        "sources": orjson.loads(line.get("sources", "null")),
        "sensitive": bool(line["sensitive"]),
    }
    return {"predicate": line["predicate"], "object": value, **{name: one for name, one in details.items() if one}}


def _file_name(label: str, identity: str) -> str:
    """Safe on any system, and distinct even where letter case is not."""
    words = re.sub(r"\W+", "-", label).strip("-")
    return f"{words[:48]}-{fingerprint(identity)[:10]}".lstrip("-")


def _save(stem: Path, value: Any, style: str) -> None:
    import yaml

    stem.parent.mkdir(mode=0o700, exist_ok=True)
    if style == "json":
        data = orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    else:
        data = yaml.safe_dump(value, allow_unicode=True, sort_keys=False, encoding="utf-8")
    (path := stem.with_suffix(f".{style}")).touch(0o600)
    path.write_bytes(data)
