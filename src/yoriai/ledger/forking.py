"""Objects that hold connections, locks or threads, and so must know when the process forks."""

import os
import weakref


class ForkAware:
    """Pre-forking servers open a store once and use it in every worker."""

    def watch_forks(self) -> None:
        _watching.add(self)

    def before_fork(self) -> None:
        pass

    def after_fork_in_parent(self) -> None:
        pass

    def after_fork_in_child(self) -> None:
        """Only the thread that forked exists here, so a lock that another held is never released."""


_watching: "weakref.WeakSet[ForkAware]" = weakref.WeakSet()
_told: list[ForkAware] = []


def _before() -> None:
    for watcher in list(_watching):
        watcher.before_fork()
        _told.append(watcher)


def _after_in_parent() -> None:
    while _told:
        _told.pop().after_fork_in_parent()


def _after_in_child() -> None:
    while _told:
        _told.pop().after_fork_in_child()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_after_in_parent, after_in_child=_after_in_child)
