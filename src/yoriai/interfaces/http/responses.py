"""Errors as HTTP responses."""

import logging

from starlette.responses import Response

from yoriai.api.remote import wire
from yoriai.model import errors
from yoriai.model.errors import YoriaiError
from yoriai.model.plain import to_json

JSON = "application/json"

_STATUSES = (
    (errors.InvalidInput, 400),
    (errors.AccessDenied, 403),
    (errors.NotFound, 404),
    ((errors.Conflict, errors.ModelMismatch), 409),
    (errors.MissingExtra, 501),
    ((errors.StorageError, errors.ModelError), 503),
    (YoriaiError, 400),
)


class Refusal(Exception):
    """An error whose status does not follow from its type."""

    def __init__(self, status: int, error: YoriaiError, headers: dict[str, str] | None = None) -> None:
        self.response = failure(error, status, headers)


def failure(error: YoriaiError, status: int | None = None, headers: dict[str, str] | None = None) -> Response:
    status = status or next(status for kind, status in _STATUSES if isinstance(error, kind))
    return Response(to_json(wire.describe_error(error)), status, headers, JSON)


def withheld(error: errors.StorageError) -> errors.StorageError:
    """Its message names the server's files or database, so only the log gets it."""
    logging.getLogger("yoriai.server").error("%s", error)
    return errors.StorageError("The server cannot use its store, and its log says why. Try again later.")
