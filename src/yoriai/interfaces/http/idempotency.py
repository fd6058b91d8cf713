"""Running a write once, however often its request is sent."""

import hmac
import secrets
from collections.abc import Callable
from contextlib import suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from starlette.responses import Response

from yoriai.interfaces.http.responses import JSON, Refusal
from yoriai.ledger import replies
from yoriai.ledger.tenant import Ledger, Transaction, rider
from yoriai.model import checks
from yoriai.model.errors import Conflict, InvalidInput, StorageError

_NONCE_BYTES = 12
_STATUS_BYTES = 2


def once(
    ledger: Ledger, secret: str, key: str, fingerprint: Callable[[], bytes], run: Callable[[], Response]
) -> Response:
    """The key commits with the write itself, so a crash leaves both or neither.

    A reply may hold a sensitive fact or a new token. It is encrypted under the caller's own token,
    which the store does not have, and bound to the request, which therefore need not be kept.
    """
    derived = hmac.digest(secret.encode(), checks.name(key, "Idempotency-Key").encode(), "sha512")
    name, cipher, attempt = derived[:16].hex(), AESGCM(derived[32:]), secrets.token_hex(8)
    if (sealed := replies.find(ledger, name)) is not None:
        return _replay(sealed, cipher, fingerprint())
    claimed = False

    def claim(transaction: Transaction) -> None:
        nonlocal claimed
        if transaction.tenant == ledger.tenant and not (claimed := replies.claim(transaction, name, attempt)):
            raise _no_reply()

    before = rider.set(claim)
    try:
        response = run()
    finally:
        rider.reset(before)
    if claimed:
        nonce, reply = secrets.token_bytes(_NONCE_BYTES), response.status_code.to_bytes(_STATUS_BYTES) + response.body
        kept = nonce + cipher.encrypt(nonce, reply, fingerprint())
        with suppress(StorageError):  # the write has landed, and its caller must hear so
            ledger.write(lambda transaction: replies.save(transaction, name, attempt, kept))
    return response


def _replay(sealed: bytes, cipher: AESGCM, fingerprint: bytes) -> Response:
    if not sealed:
        raise _no_reply()
    try:
        reply = cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], fingerprint)
    except InvalidTag:
        raise Refusal(422, InvalidInput("This Idempotency-Key came with a different request. Use a new key.")) from None
    return Response(reply[_STATUS_BYTES:], int.from_bytes(reply[:_STATUS_BYTES]), {"Idempotent-Replayed": "true"}, JSON)


def _no_reply() -> Conflict:
    return Conflict(
        "A request with this Idempotency-Key has already written to the store, so this one did nothing. Its reply "
        "is not ready, was lost in a crash, or went with an erasure. Read the store to see the result."
    )
