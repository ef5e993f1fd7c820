"""`tuyere sources` and `tuyere backfill`: connecting the plant's systems."""

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tuyere.cli import options
from tuyere.cli.reader import FileReader, reads_files
from tuyere.errors import InputError, first_problem, listing, suggestion
from tuyere.runtime.console import print_note

if TYPE_CHECKING:
    from tuyere.ingest.backfill import BackfillPeriod
    from tuyere.plant.config import Plant

app = typer.Typer(help="Set up and check the plant's sources.")

TimeOption = Annotated[
    str | None, typer.Option(metavar="TIME", help="Such as 2024-03-01, 2024-03-01T08:00 or 30d for ago.")
]


@app.command()
def check(
    names: Annotated[list[str] | None, typer.Argument(metavar="[SOURCE]...", help="By default, all.")] = None,
    config: options.Config = None,
) -> None:
    """Connect, and show samples, unmapped tags, suspicious units and clock skew. Nothing is stored."""
    from tuyere.cli.source_check import check_source

    plant = _load_plant(config)
    failing = [name for name in _choose_sources(plant, names) if not check_source(plant, name)]
    if failing:
        raise InputError(f"see the lines marked ! for {listing(failing)}")
    print_note("nothing to correct")


@app.command()
@reads_files(without=["config"])
def draft(
    reader: FileReader,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An export of some hours or days in blast.")],
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write this source's tags, and not the furnace's columns.")
    ] = None,
) -> None:
    """Print a tag map for plant.toml, guessed from a file's headings and values."""
    from pydantic import TypeAdapter, ValidationError

    from tuyere import tables
    from tuyere.plant.ids import DEFAULT_FURNACE, furnace_id
    from tuyere.plant.sources import SourceName
    from tuyere.tagmapping.draft import as_toml, draft_map

    furnace = furnace_id(DEFAULT_FURNACE if reader.furnace is None else reader.furnace)
    section = f"furnaces.{furnace}.columns"
    if source is not None:
        try:
            section = f"sources.{TypeAdapter(SourceName).validate_python(source)}.tags"
        except ValidationError as error:
            raise InputError(f"--source: {first_problem(error)}") from error
    table = tables.read_table(file, time_zone=reader.time_zone or "UTC", options=reader.options)
    print_note(*table.notes)
    samples = {heading: table.values[heading].dropna().array for heading in table.values.columns}
    lines = draft_map(samples, table.units, furnace)
    head = f'\n[sources.{source}]\nfurnace = "{furnace}"\n# kind = "historian"\n# url = ""\n\n' if source else ""
    sys.stdout.buffer.write(f"{head}{as_toml(lines, section)}\n".encode())  # TOML is UTF-8, whatever the console is
    mapped = sum(not line.problem for line in lines)
    print_note(f"mapped {mapped} of {len(lines)} columns; check each line, and decide on those that are commented out")


@reads_files()
def backfill(
    reader: FileReader,
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Instead of sources.")] = None,
    source: Annotated[list[str] | None, typer.Option(metavar="NAME", help="By default, all. Repeatable.")] = None,
    since: TimeOption = None,
    until: TimeOption = None,
    data_dir: options.OptionalDataDir = None,
) -> None:
    """Load history from sources or files into the archive. It calls nobody, and resumes if run again."""
    from tuyere.bootstrap.history import open_backfill
    from tuyere.plant.read_options import DEFAULT_OPTIONS
    from tuyere.plant.zones import find_zone

    if files and source:
        raise InputError("give either files or --source, not both")
    if not files and (reader.furnace or reader.time_zone or reader.options != DEFAULT_OPTIONS):
        raise InputError("--furnace, --time-zone and the like are for files; a source has its own in the config")
    plant = _load_plant(reader.config)
    names = [] if files else _choose_sources(plant, source)
    if names and not since:
        raise InputError("say how far back to go, such as --since 30d or --since 2024-03-01")
    period = _parse_period(since, until, find_zone(reader.time_zone or plant.time_zone))
    with open_backfill(data_dir, plant, period) as loader:
        if files:
            loader.load_files(files, reader.furnace, reader.time_zone, reader.options)
        else:
            loader.load_sources(names)


def _parse_period(since: str | None, until: str | None, zone: str) -> "BackfillPeriod":
    from tuyere.ingest.backfill import BackfillPeriod

    now = datetime.now(UTC)
    since_time = options.parse_time(since, zone, now) if since else None
    until_time = options.parse_time(until, zone, now) if until else None
    period = BackfillPeriod(f"{since} to {until}", since_time, until_time, zone)
    start, end = period.span()
    if start >= end:
        raise InputError(f"--since {since} is not before {until or 'now'}; give an earlier one")
    return period


def _load_plant(config: Path | None) -> "Plant":
    from tuyere.plant.config import Plant

    return options.configured_plant(config) or Plant()


def _choose_sources(plant: "Plant", names: list[str] | None) -> list[str]:
    if not plant.sources:
        raise InputError("there are no sources; give a --config with [sources.NAME], as in docs/reference/sources.md")
    for name in names or ():
        if name not in plant.sources:
            raise InputError(f"the config has no source {name!r}; {suggestion(name, plant.sources)}")
    return list(names or plant.sources)
