"""`tuyere sources draft`: a first tag map, from a sample export."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tuyere.cli import options
from tuyere.errors import InputError, first_problem
from tuyere.runtime.console import print_note

if TYPE_CHECKING:
    from tuyere.tables import ReadOptions


@options.reads_files
def draft(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An export of some hours or days in blast.")],
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write this source's tags, and not the furnace's columns.")
    ] = None,
    furnace: options.FurnaceChoice = None,
    time_zone: options.TimeZone = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Print a tag map for plant.toml, guessed from a file's headings and values."""
    from pydantic import TypeAdapter, ValidationError

    from tuyere import tables
    from tuyere.plant.ids import DEFAULT_FURNACE, furnace_id
    from tuyere.plant.sources import SourceName
    from tuyere.tagmapping.draft import as_toml, draft_map

    furnace = furnace_id(DEFAULT_FURNACE if furnace is None else furnace)
    section = f"furnaces.{furnace}.columns"
    if source is not None:
        try:
            section = f"sources.{TypeAdapter(SourceName).validate_python(source)}.tags"
        except ValidationError as error:
            raise InputError(f"--source: {first_problem(error)}") from error
    table = tables.read_table(file, time_zone=time_zone or "UTC", options=reading)
    print_note(*table.notes)
    samples = {heading: table.values[heading].dropna().array for heading in table.values.columns}
    lines = draft_map(samples, table.units, furnace)
    head = f'\n[sources.{source}]\nfurnace = "{furnace}"\n# kind = "historian"\n# url = ""\n\n' if source else ""
    sys.stdout.buffer.write(f"{head}{as_toml(lines, section)}\n".encode())  # TOML is UTF-8, whatever the console is
    mapped = sum(not line.problem for line in lines)
    print_note(f"mapped {mapped} of {len(lines)} columns; check each line, and settle those that are commented out")
