"""Helpers that the benchmarks share. It imports little, since some of them measure peak memory."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any


def in_new_process(work: Callable[..., Any], *arguments: object) -> Any:
    """Run `work` in a process of its own, so that its memory is not counted in later measurements."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def print_header(*headings: object) -> None:
    """Start a Markdown table."""
    print_row(*headings)
    print("|---" * len(headings) + "|")


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
