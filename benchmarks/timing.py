"""Timing calls, and printing tables."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np


class Timing(NamedTuple):
    """In milliseconds."""

    p50: float
    p95: float
    samples: int

    def __str__(self):
        return f"{figure(self.p50)} / {figure(self.p95)}"


def measure(call, inputs, seconds=float("inf"), *, before=None, check=None):
    """Time `call` on each input, until they or the seconds run out. `before` and `check` are not timed."""
    samples, deadline = [], time.perf_counter() + seconds
    for argument in inputs:
        if before:
            before()
        started = time.perf_counter()
        result = call(argument)
        samples.append(1_000 * (time.perf_counter() - started))
        if check:
            check(argument, result)
        if len(samples) >= 3 and time.perf_counter() > deadline:
            break
    return Timing(*np.percentile(samples, [50, 95]).tolist(), len(samples))


def alone(function, *arguments):
    """Run in a new process, which inherits no threads, caches or memory from earlier work."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.1f}" if number >= 10 else f"{number:.2f}"


def print_table(heading, rows):
    """As Markdown, with its columns lined up."""
    cells = [[str(cell) for cell in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |")
    print(flush=True)
