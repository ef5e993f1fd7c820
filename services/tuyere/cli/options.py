"""Arguments that several commands share, and loading what they name."""

import inspect
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from zoneinfo import ZoneInfo

import typer

from tuyere.errors import InputError, first_problem, listing
from tuyere.plant.date_order import DateOrder
from tuyere.runtime.console import print_note, progress_bar

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from tuyere.evaluation import Event
    from tuyere.plant.config import Plant
    from tuyere.tables import ReadOptions
    from tuyere.tables.file_history import FileHistory

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables of readings and analyses.")]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by `fit`.")]
ModelOut = Annotated[Path, typer.Option("--out", metavar="MODEL", help="The model file to write.")]
CsvOut = Annotated[Path, typer.Option("--out", metavar="CSV", help="The table to write.")]
Config = Annotated[Path | None, typer.Option(help="A plant.toml with column names, units and the time zone.")]
FurnaceChoice = Annotated[str | None, typer.Option("--furnace", metavar="ID", help="Which furnace this is.")]
TimeZone = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="The zone of times that give none. Default: the config's, or UTC."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
DataDir = Annotated[Path, typer.Option(metavar="FOLDER", help="Where data and results are kept.")]
OptionalDataDir = Annotated[
    Path | None, typer.Option("--data-dir", metavar="FOLDER", help="A data folder, instead of the plant's servers.")
]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 picks a free one.")]

MAX_ROWS = 10**6  # of a listing

_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
# One for each field of ReadOptions.
_READ_OPTIONS = {
    "date_order": Annotated[DateOrder | None, typer.Option(help="For dates such as 01/02/2024 that could be either.")],
    "encoding": Annotated[str | None, typer.Option(metavar="NAME", help="Of text, such as cp1250. Default: detected.")],
    "tag_column": Annotated[
        list[str] | None,
        typer.Option(metavar="HEADING", help="What tells a long table's series apart, or none. Repeatable."),
    ],
    "value_column": Annotated[
        list[str] | None, typer.Option(metavar="HEADING", help="Where a long table has its values. Repeatable.")
    ],
    "good_quality": Annotated[
        list[str] | None,
        typer.Option(metavar="HEADING=CODE", help="A code that marks a good value; * is any. Repeatable."),
    ],
}


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of the file reader. It gets them together, as its parameter `reading`."""

    @wraps(command)
    def with_options(*arguments: Any, **named: Any) -> None:
        from pydantic import ValidationError

        from tuyere.plant.read_options import ReadOptions

        try:
            reading = ReadOptions(**{name: named.pop(name, None) for name in _READ_OPTIONS})
        except ValidationError as error:
            raise InputError(f"--{first_problem(error)}") from None
        command(*arguments, **named, reading=reading)

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "reading"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _READ_OPTIONS.items()
    ]
    with_options.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in own + added}
    return with_options


def parse_duration(text: str) -> timedelta:
    """A whole number of seconds, minutes, hours or days.

    >>> parse_duration("20min")
    datetime.timedelta(seconds=1200)
    """
    if not (match := re.fullmatch(r"(\d{1,5}) ?(s|m|min|h|d)", text.strip().lower())):
        raise typer.BadParameter(f"{text!r} is not a duration such as 10s, 20min, 36h or 2d")
    return timedelta(seconds=int(match[1]) * _SECONDS[match[2]])


def parse_time(text: str, time_zone: str, now: datetime) -> datetime:
    """A time in ISO 8601, or a duration ago."""
    try:
        if re.fullmatch(r"\d+ ?[a-z]+", text, re.IGNORECASE):
            return now - parse_duration(text)
        time = datetime.fromisoformat(text)
        time = time if time.tzinfo else time.replace(tzinfo=ZoneInfo(time_zone))
        return max(datetime.fromtimestamp(0, UTC), time).astimezone(UTC)
    except (ValueError, OverflowError, typer.BadParameter):
        raise InputError(f"{text!r} is not a time; write 2024-03-01, 2024-03-01T08:00, or 30d for ago") from None


def parse_step(text: str) -> timedelta:
    if not timedelta(0) < (step := parse_duration(text)) <= timedelta(days=1):
        raise typer.BadParameter("a step must be from 1s to 1d")
    return step


def configured_plant(config: Path | None) -> "Plant | None":
    """That of --config, or else of TUYERE_CONFIG. None if neither names a file."""
    from tuyere import settings
    from tuyere.plant.config import load_plant

    config = config or settings.Process.load().config
    return load_plant(config) if config else None


def load_history(
    files: Sequence[Path],
    config: Path | None,
    furnace: str | None,
    time_zone: str | None,
    reading: "ReadOptions",
    expected: Collection[str] = (),
) -> "FileHistory":
    """Read the files, and tell the user what was skipped. `expected` gives the spelling of a model's tags."""
    from tuyere import tables
    from tuyere.plant.config import load_plant
    from tuyere.plant.zones import find_zone
    from tuyere.tables.file_history import FileHistory

    plant = load_plant(config)
    if time_zone:
        plant = plant.model_copy(update={"time_zone": find_zone(time_zone)})
    furnace_id, settings = plant.furnace(furnace)
    with progress_bar("Reading") as progress:
        table = tables.open_history(files, plant, settings, options=reading, expected=expected, progress=progress)
    print_note(*table.notes)
    if not table.rows:
        raise InputError(f"too little data: no good value in {listing(map(str, files))}; check the export")
    return FileHistory(table, plant, furnace_id, settings)


def load_events(path: Path, plant: "Plant", reading: "ReadOptions") -> "Sequence[Event]":
    """Read an event log, and tell the user what was skipped."""
    from tuyere import tables

    log = tables.read_events(path, time_zone=plant.time_zone, date_order=reading.date_order, encoding=reading.encoding)
    print_note(*log.notes)
    return log.events


@contextmanager
def connect(data_dir: Path | None) -> Iterator["Connection"]:
    """Connect to the database of --data-dir, or else to the plant's, for reading."""
    from tuyere.bootstrap.backends import open_backend

    with open_backend(data_dir) as backend, backend.database.connect() as connection:
        yield connection


@contextmanager
def transaction(data_dir: Path | None) -> Iterator["Connection"]:
    """Like `connect`, in a transaction that commits if the block succeeds."""
    from tuyere.bootstrap.backends import open_backend

    with open_backend(data_dir) as backend, backend.database.begin() as connection:
        yield connection
