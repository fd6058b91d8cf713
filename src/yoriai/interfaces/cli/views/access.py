"""Tokens."""

from dataclasses import replace

from rich.console import Group, RenderableType
from rich.segment import Segment, Segments

from yoriai.interfaces.cli.views.base import cell, view
from yoriai.model.access import Token


@view.register
def _token(token: Token) -> RenderableType:
    details = view.dispatch(object)(replace(token, secret=None))
    if token.secret is None:
        return details
    unwrapped = Segments([Segment(token.secret), Segment.line()])
    return Group(details, cell("\nCopy the token now. It is not shown again.", "dim"), unwrapped)
