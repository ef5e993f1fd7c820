"""`tuyere rejects`: what could not be used."""

import sys
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tuyere.cli import options
from tuyere.cli.output import CsvWriter
from tuyere.errors import InputError, listing
from tuyere.runtime.console import print_note

if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine

    from tuyere.messages.results import Reject
    from tuyere.streams.log import Appender

app = typer.Typer(help="List and resubmit the messages that could not be used.")

_AT_ONCE, _MOST = 200, 10**6
_LARGEST_ID = 2**63 - 1
_REASONS_TOLD = 5


@app.command("list")
def list_rejects(
    limit: Annotated[int, typer.Option(min=1, max=_MOST, help="The most to list.")] = 100,
    data_dir: options.OptionalDataDir = None,
) -> None:
    """Print the newest as CSV, with their reasons."""
    from tuyere.bootstrap.backends import open_backend
    from tuyere.storage import rejects
    from tuyere.storage.paging import Paging

    with open_backend(data_dir) as place, place.database.connect() as connection:
        listed, _ = rejects.list_rejects(connection, Paging(limit))
    table = CsvWriter(sys.stdout, "UTC", rejects.RejectSummary._fields)
    for reject in listed:
        table.write(*reject)


@app.command()
def show(
    number: Annotated[int, typer.Argument(metavar="ID", min=1, max=_LARGEST_ID)],
    data_dir: options.OptionalDataDir = None,
) -> None:
    """Print one, exactly as it came."""
    from tuyere.bootstrap.backends import open_backend

    with open_backend(data_dir) as place, place.database.connect() as connection:
        sys.stdout.buffer.write(_find(connection, number).payload)


@app.command()
def resubmit(
    numbers: Annotated[list[int] | None, typer.Argument(metavar="[ID]...", min=1, max=_LARGEST_ID)] = None,
    every: Annotated[bool, typer.Option("--all", help="Try every one.")] = False,
    fixed: Annotated[Path | None, typer.Option(metavar="FILE", help="Send this in place of the one named.")] = None,
    data_dir: options.OptionalDataDir = None,
) -> None:
    """Publish them again and take them off the list. Any that would be rejected again stay on it."""
    from tuyere.bootstrap.backends import open_backend

    if every == bool(numbers) or (fixed and len(numbers or ()) != 1):
        raise InputError("give the ids from `tuyere rejects list`, or --all; with --fixed, give exactly one id")
    with open_backend(data_dir) as place:
        _resubmit(place.database, place.log, numbers, fixed)


def _resubmit(database: "Engine", log: "Appender", numbers: list[int] | None, fixed: Path | None) -> None:
    from tuyere.messages.codec import MAX_MESSAGE_BYTES, decode
    from tuyere.storage import furnaces, rejects
    from tuyere.storage.access import audit
    from tuyere.storage.paging import Paging
    from tuyere.streams.log import LogEntry
    from tuyere.streams.validator import require_usable

    with database.connect() as connection:
        known = furnaces.registered(connection)
        if not numbers:
            listed, _ = rejects.list_rejects(connection, Paging(_MOST))
            numbers = [reject.id for reject in listed if not reject.is_note]
    # Oldest first, so that a correction still follows what it corrects.
    queue = iter(sorted(set(numbers)))

    sent, refused = 0, []
    while some := list(islice(queue, _AT_ONCE)):
        entries = {}
        for number in some:
            try:
                with database.connect() as connection:
                    reject = _find(connection, number)
                # A reading from a wrong clock is no less wrong once its time has come.
                payload, arrived_at = reject.payload, datetime.now(UTC) if fixed else reject.arrived_at
                if not arrived_at:
                    raise InputError(reject.reason)
                if fixed:
                    with fixed.open("rb") as stream:
                        payload = stream.read(MAX_MESSAGE_BYTES + 1)
                message, flaw = decode(payload)
                require_usable(message, known, arrived_at)
                if flaw:
                    raise InputError(flaw)
                entries[number] = LogEntry(message.topic, message.furnace, payload)
            except InputError as error:
                refused.append(f"{number}: {error}")
        log.append(list(entries.values()))
        with database.begin() as connection:
            rejects.remove(connection, entries)
            if entries:
                subject, detail = listing(map(str, entries)), f"replaced by {fixed.name!r}" if fixed else ""
                audit.record(connection, datetime.now(UTC), audit.COMMAND_LINE, "rejects_resubmitted", subject, detail)
        sent += len(entries)
    print_note(*refused[:_REASONS_TOLD], f"resubmitted {sent:,}")
    if refused:
        raise InputError(f"{len(refused):,} still cannot be used; mend one and send it with --fixed")


def _find(connection: "Connection", number: int) -> "Reject":
    from tuyere.storage import rejects

    if (reject := rejects.find(connection, number)) is None:
        raise InputError(f"there is no reject {number}; see `tuyere rejects list`")
    return reject
