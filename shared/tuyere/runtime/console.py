"""Notes and progress for the person who runs a command. They go to stderr, so that stdout holds only the result."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PROGRESS_INTERVAL_S = 5


def print_note(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)


@contextmanager
def progress_bar(title: str, *, always: bool = False) -> Iterator[Callable[[float], None]]:
    """Show a bar, and yield a function that sets the share done, from 0 to 1.

    If stderr is not a terminal, the bar is shown only with `always`, and then once, at the end.
    """
    if not (always or sys.stderr.isatty()):
        yield lambda share: None
        return

    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=not always, disable=not (always or console.is_terminal)) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)


@contextmanager
def progress_lines(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share done. It prints lines, since a container's log cannot show a bar."""
    began = time.monotonic()
    shown_at = began

    def show(share: float) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at >= _PROGRESS_INTERVAL_S:
            shown_at = time.monotonic()
            print_note(f"{title}: {share:.0%}")

    yield show
    if shown_at != began:
        print_note(f"{title}: done")
