"""Surviving a fork. Pre-forking servers open a store once and use it in every worker."""

import os
import threading
import time
import weakref
from functools import cache

_PATIENCE_SECONDS = 0.1


class ForkAware:
    """An object that holds connections, locks or threads."""

    def watch_forks(self) -> None:
        with held_off():
            _watching.add(self)

    def before_fork(self) -> None:
        """No other thread is inside `held_off` by now."""

    def after_fork_in_child(self) -> None:
        """Only the thread that forked exists here, so a lock that another held is never released."""


def held_off() -> "threading.RLock":
    """A fork by another thread waits until this block ends.

    For work that a child could not recover from: SQLite, for one, would take the parent's file locks
    for the child's own, and the child's writes could then be lost.
    """
    return _this_thread.lock


class _ThreadLock(threading.local):
    def __init__(self) -> None:
        self.lock = threading.RLock()
        with _forking:
            _thread_locks.add(self.lock)


_watching: "weakref.WeakSet[ForkAware]" = weakref.WeakSet()
_thread_locks: "weakref.WeakSet[threading.RLock]" = weakref.WeakSet()
_forking = threading.RLock()
_this_thread = _ThreadLock()
_taken: "list[threading.RLock]" = []


def _take_every_lock() -> bool:
    _forking.acquire()
    _taken.append(_forking)
    for lock in list(_thread_locks):
        if not lock.acquire(timeout=_PATIENCE_SECONDS):
            return False
        _taken.append(lock)
    return True


def _release() -> None:
    taken, _taken[:] = _taken[:], []
    for lock in reversed(taken):
        lock.release()


def _before() -> None:
    while not _take_every_lock():
        _release()  # the busy thread may be waiting for one of those that were stopped
        time.sleep(_PATIENCE_SECONDS)
    for watcher in list(_watching):
        watcher.before_fork()


def _after_in_child() -> None:
    _release()
    for watcher in list(_watching):
        watcher.after_fork_in_child()


@cache
def go_before_filelock() -> None:
    """Call this after importing filelock, which stops its locks for a fork.

    Hooks run last first. If its hook ran before ours, we would wait for a thread that it had stopped.
    """
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_before)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_release, after_in_child=_after_in_child)
