"""The YAML block at the top of a Markdown file."""

import re
from typing import Any

import yaml

from yoriai.model.errors import InvalidInput

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n([\w\"'#].*?\n)?(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)


class _Loader(yaml.SafeLoader):
    """Refuses aliases, with which a few lines can stand for gigabytes, and leaves "no" and "12:30" as text."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError("aliases are not supported")
        return super().compose_node(parent, index)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        plain = kind is yaml.ScalarNode and not re.fullmatch(r"|~|null|true|false|-?(0|[1-9]\d*)(\.\d*[1-9])?", value)
        return self.DEFAULT_SCALAR_TAG if plain else super().resolve(kind, value, implicit)


def split(text: str) -> tuple[dict[str, Any], str]:
    """The fields, and the rest of the text, which keeps its line numbers."""
    match = _FRONT_MATTER.match(text)
    if not match:
        return {}, text
    try:
        front = yaml.load(match[1] or "{}", _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InvalidInput(f"The front matter is not YAML: {getattr(error, 'problem', None) or error}.") from None
    if not isinstance(front, dict):  # prose between two rules
        return {}, text
    return {str(key): value for key, value in front.items()}, "\n" * match[0].count("\n") + text[match.end() :]
