"""Authenticated encryption, under a key that is never written to the store."""

import hashlib
import os
from functools import cached_property
from typing import Any

from yoriai.model.errors import InvalidInput, YoriaiError
from yoriai.model.extras import needs_extra

KEY_VARIABLE = "YORIAI_KEY"
HOW_TO_GIVE_A_KEY = f"Pass key=... to open, or set {KEY_VARIABLE}."

_SHORTEST_KEY = 16
_NONCE = 12
_FINGERPRINT = 4


class WrongKey(YoriaiError):
    """The data is encrypted, and this handle has no key or another one."""


class Tampered(YoriaiError):
    """Encrypted data has been changed, or moved from where it was written."""


class Cipher:
    """AES-256-GCM. A sealed value is the key's fingerprint, a random nonce, and the tagged ciphertext."""

    def __init__(self, key: str | bytes) -> None:
        if not isinstance(key, str | bytes) or len(key) < _SHORTEST_KEY:
            raise InvalidInput(
                f"key must be text or bytes of at least {_SHORTEST_KEY} characters. "
                "`openssl rand -base64 32` makes a good one."
            )
        with needs_extra("encryption"):
            from cryptography.exceptions import InvalidTag
            from cryptography.hazmat.primitives.ciphers.aead import AESGCM
        self._secret = key.strip().encode() if isinstance(key, str) else key
        self._algorithm, self._invalid_tag = AESGCM, InvalidTag

    @cached_property
    def _keyed(self) -> tuple[bytes, Any]:
        # Stretched in case it is a passphrase. The salt is fixed, so that data opens in any store it is copied to.
        derived = hashlib.scrypt(self._secret, salt=b"yoriai", n=2**14, r=8, p=1, dklen=32 + _FINGERPRINT)
        return derived[32:], self._algorithm(derived[:32])

    def seal(self, data: bytes, context: bytes = b"") -> bytes:
        """`context` names where the value belongs, such as its row's id. `open` must be given the same."""
        fingerprint, aead = self._keyed
        nonce = os.urandom(_NONCE)
        return fingerprint + nonce + bytes(aead.encrypt(nonce, data, context))

    def open(self, sealed: bytes, context: bytes = b"") -> bytes:
        fingerprint, aead = self._keyed
        if sealed[:_FINGERPRINT] != fingerprint:
            raise WrongKey("This data was encrypted with another key. Open the store with that one.")
        try:
            return bytes(aead.decrypt(sealed[_FINGERPRINT:][:_NONCE], sealed[_FINGERPRINT + _NONCE :], context))
        except (self._invalid_tag, ValueError):
            raise Tampered("Encrypted data was changed after it was written. Restore it from a backup.") from None


def resolve(key: str | bytes | None) -> Cipher | None:
    """The cipher for the `key` argument, or else for the environment's key, if there is one."""
    if key is None:
        key = os.environ.get(KEY_VARIABLE) or None
    return None if key is None else Cipher(key)


def unseal(cipher: Cipher | None, sealed: bytes, context: bytes = b"") -> bytes:
    if cipher is None:
        raise WrongKey(f"This data is encrypted. {HOW_TO_GIVE_A_KEY}")
    return cipher.open(sealed, context)
