"""What the reader reports to the user: errors, notes on what it skipped, and progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from tuyere.errors import InputError

Progress = Callable[[float], None]  # called with the share of the work that is done

FRAME_NAME = "DataFrame"  # messages use this in place of a path
FIRST_DATA_LINE = 2  # of a DataFrame or a Parquet file, whose column names count as line 1
_where = ContextVar("where", default="")


class NoTableError(InputError):
    """A file or a sheet holds no table. Such a sheet is skipped if the workbook has others."""


@dataclass
class SkipCount:
    """Counts the rows of one kind for a note, and remembers the line of the first."""

    rows: int = 0
    first_line: int = 0

    def add(self, lines: NDArray[Any]) -> None:
        if len(lines):
            self.rows += len(lines)
            self.first_line = self.first_line or int(lines[0])

    def notes(self, verb: str, noun: str, rest: str) -> list[str]:
        """Return one note, or none if no row was counted."""
        return [f"{verb} {plural(self.rows, noun)} {rest} ({line_name(self.first_line)})"] if self.rows else []


@contextmanager
def messages_about(where: object) -> Iterator[None]:
    """Start the message of any InputError with the name of this file or sheet. An OSError becomes one too."""
    token = _where.set(str(where))
    try:
        yield
    except InputError as error:
        raise type(error)(f"{where}: {error}") from error
    except OSError as error:
        raise InputError(f"{where}: {error.strerror}; check the path and its permissions") from error
    finally:
        _where.reset(token)


def line_name(line: int) -> str:
    """Name a line of the table that is being read. The rows of a DataFrame count from 0."""
    return f"row {line - FIRST_DATA_LINE}" if _where.get() == FRAME_NAME else f"line {line}"


def quote_cell(line: int, cell: str) -> str:
    return f"{line_name(line)}: {cell[:40]!r}"


def plural(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def no_progress(share: float) -> None:
    pass


def progress_between(progress: Progress, start: float, end: float) -> Progress:
    """Return the callback for one part of the work, which covers the shares from `start` to `end`."""
    return lambda share: progress(start + share * (end - start))
