"""Answering questions, and learning from them."""

from yoriai.api.learning import Learning


class Asking(Learning):
    pass
