"""Sending operations to a server."""

import re
import secrets
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

import httpx2
import orjson

from yoriai.api.operations import Operation
from yoriai.api.remote import wire
from yoriai.model import notices
from yoriai.model.access import Token
from yoriai.model.entry import Progress
from yoriai.model.errors import AccessDenied, BatchError, InvalidInput, StorageError

_PAUSES = (0.05, 0.25, 1.0, 2.0)
"""Seconds before each retry."""
_TRY_AGAIN = (429, 502, 504)
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_CHUNK_BYTES = 65_536
# Consolidating or erasing a large tenant sends nothing for a long time.
_TIMEOUT = httpx2.Timeout(3_600, connect=10)


class Client:
    def __init__(self, url: str, token: str | None) -> None:
        self.url = _checked_url(url)
        if not isinstance(token, str) or not re.fullmatch("[!-~]+", token.strip()):
            raise AccessDenied(
                f"{self.url} needs a token: pass token=..., or set YORIAI_TOKEN. "
                "Make one with `yoriai tokens create ROLE` where the store is."
            )
        self._http = httpx2.Client(
            headers={"Authorization": f"Bearer {token.strip()}"},
            timeout=_TIMEOUT,
            mounts={f"all://{host}": None for host in _LOOPBACK},  # HTTP_PROXY would be sent the token
        )

    def whoami(self) -> Token:
        with self._explained():
            response = self._http.get(f"{self.url}{wire.PREFIX}whoami", timeout=_TIMEOUT.connect)
        token: Token = wire.revive(Token, self._read(response))
        return token

    def call(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        if self._http.is_closed:
            raise StorageError(f"The handle on {self.url} is closed. Open it again.")
        progress = arguments.pop("progress", None)
        with self._explained():
            if operation.streamed_parameter:
                rows = _Rows(arguments.pop(operation.streamed_parameter), operation.streamed_parameter, progress)
                response = self._upload(operation, arguments, rows)
            else:
                response = self._send(operation, wire.encode(arguments))
            if operation.streams_result and response.is_success:
                return self._items(operation, response)
            return wire.revive(operation.returns, self._read(response))

    def close(self) -> None:
        self._http.close()

    def _request(self, operation: Operation, **details: Any) -> httpx2.Response:
        request = self._http.build_request("POST", f"{self.url}{wire.PREFIX}{operation.name}", **details)
        return self._http.send(request, stream=operation.streams_result)

    def _send(self, operation: Operation, body: bytes) -> httpx2.Response:
        """Retries are safe: every attempt at one write carries the same idempotency key."""
        headers = {"Content-Type": "application/json"}
        if operation.access != "read":
            headers["Idempotency-Key"] = secrets.token_hex(16)
        for pause in _PAUSES:
            try:
                response = self._request(operation, content=body, headers=headers)
                if response.status_code not in _TRY_AGAIN:
                    return response
                response.close()
            except (httpx2.NetworkError, httpx2.RemoteProtocolError):
                pass
            time.sleep(pause)
        return self._request(operation, content=body, headers=headers)

    def _upload(self, operation: Operation, arguments: dict[str, Any], rows: "_Rows") -> httpx2.Response:
        query = {"arguments": wire.encode(arguments).decode()}
        response = self._request(operation, content=rows, params=query, headers={"Content-Type": wire.JSON_LINES})
        if rows.refusal is None:
            return response
        try:
            self._read(response)
        except BatchError:  # an earlier row stopped it
            raise
        except InvalidInput:  # it takes all or nothing, and was given a part
            raise rows.refusal from None
        raise BatchError(
            f"Row {rows.sent} (counting from 0): {rows.refusal} "
            f"The {rows.sent} rows before it are stored, and none after it.",
            rows.sent,
        ) from rows.refusal

    def _items(self, operation: Operation, response: httpx2.Response) -> Iterator[Any]:
        with self._explained():
            try:
                for line in wire.lines(response.iter_bytes()):
                    yield from wire.revive(operation.returns, [orjson.loads(line)])
            finally:
                response.close()

    def _read(self, response: httpx2.Response) -> Any:
        for message in response.headers.get_list(wire.WARNING_HEADER):
            notices.warn(unquote(message), stacklevel=4)
        try:
            body = orjson.loads(response.read())
            if response.is_success:
                return body
            error = wire.revive_error(body)
        except (ValueError, LookupError, TypeError):
            error = StorageError(f"{self.url} answered {response.status_code}, and not as yoriai does. Check the URL.")
        raise error

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except httpx2.RequestError as error:
            raise StorageError(f"Cannot reach {self.url}: {error}. Check that `yoriai serve` runs there.") from error


class _Rows:
    """An iterable as JSON Lines. It ends early at a row that cannot be sent, so those before it land."""

    def __init__(self, rows: object, name: str, progress: Progress | None) -> None:
        if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
            raise InvalidInput(f"{name} must be an iterable of rows, not {type(rows).__name__}.")
        self._rows = rows
        self._progress = progress or (lambda done, total: None)
        self.sent = 0
        self.refusal: InvalidInput | None = None

    def __iter__(self) -> Iterator[bytes]:
        chunk = bytearray()
        try:
            for row in self._rows:
                chunk += wire.encode(row) + b"\n"
                self.sent += 1
                if len(chunk) >= _CHUNK_BYTES:
                    yield bytes(chunk)
                    chunk.clear()
                    self._progress(self.sent, None)
        except InvalidInput as error:
            self.refusal = error
        yield bytes(chunk)
        self._progress(self.sent, None)


def _checked_url(url: str) -> str:
    """The URL is shown in messages, so it may hold no secret."""
    try:
        parts = httpx2.URL(url)
        usable = parts.host and not (parts.userinfo or parts.query or parts.fragment)
    except httpx2.InvalidURL:
        usable = False
    if not usable:
        raise InvalidInput("Give the server's address alone, such as http://127.0.0.1:8420, and the token as token=.")
    return url.rstrip("/")
