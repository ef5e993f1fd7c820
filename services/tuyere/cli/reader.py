"""The options of the commands that read files, reading the files by them, and `tuyere read`."""

import inspect
import sys
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tuyere.cli import options
from tuyere.errors import InputError, first_problem, listing
from tuyere.exports.csv_writer import CsvWriter
from tuyere.plant.date_order import DateOrder
from tuyere.runtime.console import print_note, progress_bar

if TYPE_CHECKING:
    from tuyere.evaluation import Event
    from tuyere.plant.config import Plant
    from tuyere.plant.read_options import ReadOptions
    from tuyere.tables.file_history import FileHistory

Command = Callable[..., None]

# The first three are fields of FileReader, and the others are the fields of ReadOptions.
_OPTIONS = {
    "config": options.Config,
    "furnace": options.FurnaceChoice,
    "time_zone": Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="The zone of times that give none. Default: the config's, or UTC."),
    ],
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


@dataclass
class FileReader:
    config: Path | None
    furnace: str | None
    time_zone: str | None
    options: "ReadOptions"

    def load_history(self, files: Sequence[Path], expected: Collection[str] = ()) -> "FileHistory":
        """Read the files, and print what was skipped. `expected` gives the spelling of a model's tags."""
        from tuyere import tables
        from tuyere.plant.calculated_tags import require_known_inputs
        from tuyere.plant.config import load_plant
        from tuyere.plant.zones import find_zone
        from tuyere.tables.file_history import FileHistory

        plant = load_plant(self.config)
        if self.time_zone:
            plant = plant.model_copy(update={"time_zone": find_zone(self.time_zone)})
        key, furnace = plant.furnace(self.furnace)
        plant = plant.for_furnace(key)
        with progress_bar("Reading") as bar:
            table = tables.open_history(files, plant, furnace, options=self.options, expected=expected, progress=bar)
        print_note(*table.notes)
        if not table.rows:
            raise InputError(f"too little data: no good value in {listing(map(str, files))}; check the export")
        require_known_inputs(plant, [*table.tags, *expected])
        return FileHistory(table, plant, key, furnace)

    def load_events(self, path: Path, plant: "Plant") -> "Sequence[Event]":
        """Read an event log, and print what was skipped."""
        from tuyere.tables import read_events

        given = self.options
        log = read_events(path, time_zone=plant.time_zone, date_order=given.date_order, encoding=given.encoding)
        print_note(*log.notes)
        return log.events


def reads_files(*, without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Add the reader's options to a command, which gets them as a FileReader in its first parameter."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_options(*arguments: Any, **named: Any) -> None:
            given = {name: named.pop(name, None) for name in _OPTIONS}
            command(_build_reader(**given), *arguments, **named)

        # Typer finds a command's options in its signature.
        _, *parameters = inspect.signature(command).parameters.values()
        parameters += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in _OPTIONS.items()
            if name not in without
        ]
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_options

    return decorate


def _build_reader(config: Path | None, furnace: str | None, time_zone: str | None, **others: Any) -> FileReader:
    from pydantic import ValidationError

    from tuyere.plant.read_options import ReadOptions

    try:
        return FileReader(config, furnace, time_zone, ReadOptions(**others))
    except ValidationError as error:
        raise InputError(f"--{first_problem(error)}") from None


@reads_files()
def read(reader: FileReader, file: options.File) -> None:
    """Print what is understood of a file, as CSV."""
    import numpy as np

    from tuyere import tables
    from tuyere.plant.zones import find_zone

    if reader.config:
        history = reader.load_history([file])
        table = history.table
        zone = history.plant.time_zone
    else:
        zone = find_zone(reader.time_zone or "UTC")
        table = tables.open_table(file, time_zone=zone, options=reader.options)
        print_note(*table.notes)
    printed = CsvWriter(sys.stdout, zone, ["time", "tag", "value"])
    tags = np.array(table.tags, object)
    with table:
        for piece in table.pieces():
            values = piece.to_numpy()
            rows, columns = np.nonzero(~np.isnan(values))
            times = piece.index.to_numpy("datetime64[us]")
            printed.write_columns([times[rows], tags[columns], values[rows, columns]])
