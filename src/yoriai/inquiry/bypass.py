"""Judging whether one memory clearly answers, so that the graph need not be searched."""


class Gate:
    bypassed = False
