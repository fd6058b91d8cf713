"""Sensitive facts. Their object is always a value, because an entity's name is stored in the clear."""

from typing import NamedTuple

import orjson

from yoriai.graph import identity
from yoriai.graph.claims import Claim
from yoriai.graph.lens import Pen, believed, visible
from yoriai.graph.statements import COLUMNS, NAMES, WIDTH, Statement, plain_text, seal
from yoriai.ledger.evidence import prune_entities
from yoriai.ledger.tables.graph import GIST, GIST_CHARS
from yoriai.model.validity import FOREVER
from yoriai.providers.cipher import HOW_TO_GIVE_A_KEY, WrongKey

_RECENT_VALUES = 64
_CHAIN = "FROM facts f WHERE f.tenant = :tenant AND f.subject = :subject AND f.predicate = :predicate"


class Secret(NamedTuple):
    value: str
    sealed: bool


def judge(pen: Pen, subject: str | None, claim: Claim) -> Secret | None:
    """How to store the claim's value if it is sensitive, as a repeat or a replacement of a sensitive one is."""
    sql = f"""SELECT {COLUMNS} {_CHAIN} AND f.sensitive = 1 AND {believed("f")}
        ORDER BY f.valid_from DESC LIMIT :most"""
    most = _RECENT_VALUES if claim.single else FOREVER
    rows = pen.rows(sql, subject=subject, predicate=claim.predicate, most=most) if subject else []
    earlier = list(map(Statement._make, rows))
    # A value that is sealed again would differ, and no longer be seen as the same.
    same = [said for said in earlier if said.plain_value(pen.cipher) == claim.value]
    if not (claim.sensitive or same or (claim.single and earlier)):
        return None
    if any(said.plain_value(pen.cipher) is None for said in earlier):
        raise WrongKey(
            f"Other values of {claim.predicate!r} are encrypted, so this needs their key. {HOW_TO_GIVE_A_KEY}"
        )
    if sealed := next((said for said in same if said.sealed), None):
        return Secret(sealed.value, True)
    return Secret(seal(claim.value, pen.cipher), True) if pen.cipher else Secret(claim.value, False)


def conceal_repeats(pen: Pen, said: Statement, claim: Claim) -> bool:
    """Saying that a value is sensitive covers the copies of it that were stored openly."""
    entities = {one.id for one in identity.candidates(pen, claim.object)} if claim.object else set()
    sql = f"SELECT {COLUMNS} {_CHAIN} AND {GIST.format('f.')} = :gist AND {visible('f')}"
    copies = [
        earlier
        for gist in (claim.value[:GIST_CHARS], *entities)
        for earlier in map(Statement._make, pen.rows(sql, subject=said.subject, predicate=said.predicate, gist=gist))
        if (earlier.object or earlier.value == claim.value) and said.owner in (None, earlier.owner)
    ]
    return _rewrite(pen, [(earlier, claim.value, Secret(said.value, bool(said.sealed))) for earlier in copies])


def conceal(pen: Pen, subject: str, predicate: str, ids: set[str] | None = None) -> bool:
    """Make every version of these statements sensitive, or of all with this subject and predicate."""
    sql = f"SELECT {COLUMNS}, {NAMES} {_CHAIN} AND {visible('f')} ORDER BY f.sealed DESC"
    secrets: dict[str | None, Secret] = {}
    changes = []
    for row in pen.rows(sql, subject=subject, predicate=predicate):
        said = Statement._make(row[:WIDTH])
        value = orjson.dumps(row[-1]).decode() if said.object else said.plain_value(pen.cipher)
        if said.sealed or value is None:
            secrets[value] = Secret(said.value, True)
        elif ids is None or said.id in ids:
            fresh = Secret(seal(value, pen.cipher), True) if pen.cipher else Secret(value, False)
            changes.append((said, value, secrets.setdefault(value, fresh)))
    return _rewrite(pen, changes)


def _rewrite(pen: Pen, changes: list[tuple[Statement, str, Secret]]) -> bool:
    """In place: a new version would leave the open text in the old one."""
    stale = [
        (said, plain, secret) for said, plain, secret in changes if not said.sensitive or said.value != secret.value
    ]
    pen.concealed += [(said.predicate, plain_text(plain)) for said, plain, _ in stale]
    pen.transaction.many(
        """UPDATE facts SET object = NULL, named_object = NULL, sensitive = 1, value = ?, sealed = ?
        WHERE tenant = ? AND id = ? AND recorded_at = ?""",
        [(secret.value, int(secret.sealed), pen.view.tenant, said.id, said.recorded_at) for said, _, secret in stale],
    )
    prune_entities(pen.transaction, {said.named_object for said, *_ in stale if said.named_object})
    return bool(stale)
