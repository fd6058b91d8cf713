"""A conversation from ChatGPT's conversations.json. Edits make it a tree, and only the branch on screen is read."""

import re
from collections.abc import Iterator
from typing import Any

from yoriai.importers import dates
from yoriai.importers.items import Item, Row, Skipped
from yoriai.model.errors import InvalidInput

# The app draws these as links to sources. As text they are noise.
_CITATION = re.compile(r"【[\d:]+†[^【】]*】|\ue200(?:file)?cite\ue202[^\ue200\ue201]*\ue201")


def read(place: str, conversation: dict[str, Any]) -> list[Item]:
    try:
        return list(_turns(place, conversation))
    except (AttributeError, KeyError, TypeError):
        raise InvalidInput("This conversation is not laid out as ChatGPT's export is. Export it again.") from None


def _turns(place: str, conversation: dict[str, Any]) -> Iterator[Item]:
    nodes = conversation["mapping"]
    session = conversation.get("conversation_id") or conversation.get("id")
    branch = _active_branch(nodes, conversation.get("current_node"))
    if others := sum(1 for key, node in nodes.items() if key not in branch and node.get("message")):
        yield Skipped("messages on branches that were edited or regenerated", others)
    time = conversation.get("create_time")
    for key, message in branch.items():
        if not message:
            continue
        time = message.get("create_time") or time
        role, metadata = message["author"]["role"], message.get("metadata") or {}
        hidden = metadata.get("is_visually_hidden_from_conversation")
        if hidden or role not in ("user", "assistant") or message.get("recipient") not in (None, "all"):
            yield Skipped("system, tool and hidden messages")
        elif text := _text(message["content"]):
            entry = {
                # A conversation that was branched into a new chat repeats its messages' ids.
                "id": f"{session}/{key}" if session else key,
                "content": text,
                "title": (conversation.get("title") or "").strip() or None,
                "speaker": role,
                "session": session or next(iter(branch)),
                "time": time and dates.to_iso(time, None),
                "source": "chatgpt",
                "metadata": {"model": metadata["model_slug"]} if metadata.get("model_slug") else {},
            }
            yield Row(f"{place}, message {key}", entry)
        else:
            yield Skipped("messages with no text")


def _active_branch(nodes: dict[str, Any], last: str | None) -> dict[str, Any]:
    """Its messages by node, first to last."""
    if last not in nodes:
        last = max(nodes, key=lambda key: (nodes[key].get("message") or {}).get("create_time") or 0, default=None)
    branch = {}
    while last in nodes and last not in branch:
        branch[last] = nodes[last].get("message")
        last = nodes[last].get("parent")
    return dict(reversed(branch.items()))


def _text(content: dict[str, Any]) -> str:
    # A part is text, a picture, or a voice recording with its transcript.
    parts = (part.get("text") if isinstance(part, dict) else part for part in content.get("parts") or ())
    return _CITATION.sub("", "\n".join(filter(None, parts)) or content.get("text") or "").strip()
