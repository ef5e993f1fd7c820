"""The errors that are not bugs, and helpers for their messages."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from enum import Enum, auto
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(ValueError):
    """Something the user supplied cannot be used. The message is one line: the cause, then the cure."""


class RequestError(InputError):
    """A request to read or change stored data is refused. The API returns the message to its caller."""


class NotFoundError(RequestError):
    """The thing that the request names does not exist."""


class ConflictError(RequestError):
    """The current state does not allow the request."""


class OutageError(Exception):
    """A store or the log cannot be used for now. Trying again is safe."""


class Interface(Enum):
    """Where a user gives options. It decides how a message spells them."""

    COMMAND_LINE = auto()
    PYTHON = auto()
    CONFIG = auto()


_interface = ContextVar("interface", default=Interface.COMMAND_LINE)


@contextmanager
def messages_for(interface: Interface) -> Iterator[None]:
    """Make `option` spell names for this interface inside the block. Do not yield inside it."""
    token = _interface.set(interface)
    try:
        yield
    finally:
        _interface.reset(token)


def option(name: str, value: str = "") -> str:
    """Spell an option, and perhaps its value, as the user would type it.

    >>> for interface in Interface:
    ...     with messages_for(interface):
    ...         print(option("date_order", "day-first"))
    --date-order day-first
    date_order="day-first"
    date_order = "day-first"
    """
    if _interface.get() is Interface.COMMAND_LINE:
        needs_quotes = not re.fullmatch(r"[\w-]*", value)
        argument = f'"{value}"' if needs_quotes else value
        return f"--{name.replace('_', '-')} {argument}".strip()
    equals = "=" if _interface.get() is Interface.PYTHON else " = "
    return f'{name}{equals}"{value}"' if value else name


def one_line(error: Exception, longest: int = 300) -> str:
    """Format any error as one short line, for a table or a screen.

    >>> one_line(KeyError("top_co")), one_line(InputError("the model is damaged"))
    ("KeyError: 'top_co'", 'the model is damaged')
    """
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return " ".join(text.encode(errors="backslashreplace").decode().split())[:longest]


def listing(names: Iterable[str], most: int = 8) -> str:
    """Join the first few names, and count the rest.

    >>> listing("abcd", most=2)
    'a, b and 2 more'
    """
    every = list(names)
    shown = ", ".join(every[:most]) or "none"
    return f"{shown} and {len(every) - most} more" if len(every) > most else shown


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Suggest the nearest choice for an unknown word, or else list the choices.

    >>> suggestion("tuyers", ["name", "tuyeres"])
    "did you mean 'tuyeres'?"
    """
    folded = {choice.casefold(): choice for choice in choices}
    near = get_close_matches(word.casefold(), folded, n=1)
    return f"did you mean {folded[near[0]]!r}?" if near else f"use one of {listing(folded.values(), 12)}"


def first_problem(error: "ValidationError") -> str:
    """Say in one line where a document first fails its schema, and why."""
    problem = error.errors(include_url=False)[0]
    where = ".".join(str(part) for part in problem["loc"] if part != "[key]")
    why = problem["msg"].removeprefix("Value error, ")
    return f"{where}: {why}" if where else why
