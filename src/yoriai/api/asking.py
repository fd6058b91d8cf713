"""Answering questions, and learning from them."""

from yoriai.api.searching import Searching


class Asking(Searching):
    pass
