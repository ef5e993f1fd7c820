"""`tuyere rejects`: the messages that could not be used."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tuyere.cli import options
from tuyere.cli.output import print_csv
from tuyere.errors import InputError
from tuyere.runtime.console import print_note

app = typer.Typer(help="List and resubmit the messages that could not be used.")

_MAX_ID = 2**63 - 1
_MAX_REASONS = 5


@app.command("list")
def list_rejects(
    limit: Annotated[int, typer.Option(min=1, max=options.MAX_ROWS, help="The most to list.")] = 100,
    data_dir: options.OptionalDataDir = None,
) -> None:
    """Print the newest as CSV, with their reasons."""
    from tuyere.storage import rejects
    from tuyere.storage.paging import Paging

    with options.connect(data_dir) as connection:
        listed, _ = rejects.list_rejects(connection, Paging(limit))
    print_csv(rejects.RejectSummary.model_fields, [reject.model_dump().values() for reject in listed])


@app.command()
def show(
    number: Annotated[int, typer.Argument(metavar="ID", min=1, max=_MAX_ID)], data_dir: options.OptionalDataDir = None
) -> None:
    """Print one, exactly as it came. A block of many rows is printed as a message a line."""
    from tuyere.ingest.resubmission import readable_payload, require_reject

    with options.connect(data_dir) as connection:
        sys.stdout.buffer.write(readable_payload(require_reject(connection, number)))


@app.command()
def resubmit(
    numbers: Annotated[list[int] | None, typer.Argument(metavar="[ID]...", min=1, max=_MAX_ID)] = None,
    every: Annotated[bool, typer.Option("--all", help="Try every one.")] = False,
    fixed: Annotated[Path | None, typer.Option(metavar="FILE", help="Send this in place of the one named.")] = None,
    data_dir: options.OptionalDataDir = None,
) -> None:
    """Publish them again and take them off the list. Any that would be rejected again stay on it."""
    from tuyere.bootstrap.backends import open_backend
    from tuyere.ingest import resubmission

    if every == bool(numbers) or (fixed and len(numbers or ()) != 1):
        raise InputError("give the ids from `tuyere rejects list`, or --all; with --fixed, give exactly one id")
    with open_backend(data_dir) as backend:
        sent, refusals = resubmission.resubmit(backend, numbers, fixed)
    print_note(*refusals[:_MAX_REASONS], f"resubmitted {sent:,}")
    if refusals:
        raise InputError(f"{len(refusals):,} still cannot be used; correct one and send it with --fixed")
