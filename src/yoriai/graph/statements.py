"""A row of the facts table, and the fact that it stands for."""

from base64 import b64decode, b64encode
from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from yoriai.graph.lens import Lens
from yoriai.ledger.tables.graph import FACTS, GIST_CHARS
from yoriai.model.clock import to_datetime
from yoriai.model.facts import Fact
from yoriai.model.validity import FOREVER
from yoriai.providers.cipher import Cipher, WrongKey

COLUMNS = ", ".join(f"f.{column}" for column in FACTS.columns)
WIDTH = len(FACTS.columns)
NAMES = """(SELECT name FROM entities WHERE tenant = f.tenant AND id = f.subject),
    (SELECT name FROM entities WHERE tenant = f.tenant AND id = f.object)"""

_SEALED_AS = b"fact"


class Statement(NamedTuple):
    """The table's columns, in its order."""

    id: str
    recorded_at: int
    retired_at: int
    stated_at: int
    subject: str
    predicate: str
    object: str | None
    value: str
    single: int
    context: str
    valid_from: int = -FOREVER
    valid_until: int = FOREVER
    from_text: str | None = None
    until_text: str | None = None
    confidence: float = 1.0
    sources: str | None = None
    agent: str | None = None
    owner: str | None = None
    sensitive: int = 0
    sealed: int = 0
    named_subject: str = ""
    named_object: str | None = None

    @property
    def substance(self) -> tuple[Any, ...]:
        """What is said, apart from by whom and on what evidence. Statements that share it are one fact."""
        what = self.subject, self.predicate, self.object, self.value
        return *what, self.single, self.context, self.valid_from, self.valid_until

    @property
    def gist(self) -> str:
        return self.object or self.value[:GIST_CHARS]

    @property
    def source_ids(self) -> list[str]:
        return orjson.loads(self.sources) if self.sources else []

    def plain_value(self, cipher: Cipher | None) -> str | None:
        return unseal(self.value, cipher) if self.sealed else self.value


def unseal(value: str, cipher: Cipher | None) -> str | None:
    """The value as JSON, or None if its key is not at hand."""
    with suppress(WrongKey):
        return cipher.open(b64decode(value), _SEALED_AS).decode() if cipher else None
    return None


def plain_text(value: str) -> str:
    """A value's JSON as it would be written in a sentence."""
    return str(orjson.loads(value)) if value[0] == '"' else value


def seal(value: str, cipher: Cipher) -> str:
    return b64encode(cipher.seal(value.encode(), _SEALED_AS)).decode()


def to_fact(
    lens: Lens,
    said: Statement,
    subject_name: str,
    object_name: str | None,
    next_id: str | None = None,
    next_from: int | None = None,
    next_text: str | None = None,
) -> Fact:
    """The `next` arguments describe the value that follows it, if any does."""
    end, until_text = said.valid_until, said.until_text
    if next_from is None or next_from > end:
        next_id = None
    elif next_from < end:
        # One that was displaced outright never held, and "2021 to 2021" would say that it held for a year.
        end, until_text = next_from, until_text if next_from == said.valid_from else next_text
    return Fact(
        said.id,
        subject_name,
        said.predicate,
        object_name if said.object else orjson.loads(said.plain_value(lens.cipher) or "null"),
        said.subject,
        said.object,
        said.from_text,
        until_text,
        None if said.valid_from == -FOREVER else to_datetime(said.valid_from),
        None if abs(end) == FOREVER else to_datetime(end),
        end <= lens.now,
        next_id,
        bool(said.single),
        said.context or None,
        said.source_ids,
        said.confidence,
        said.agent,
        said.owner is not None,
        bool(said.sensitive),
        to_datetime(said.recorded_at),
        None if said.retired_at == FOREVER else to_datetime(said.retired_at),
    )
