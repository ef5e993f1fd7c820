"""`tuyere sources` and `tuyere backfill`: connecting the plant's systems."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tuyere.cli import draft, options
from tuyere.errors import InputError, listing, suggestion
from tuyere.runtime.console import print_note

if TYPE_CHECKING:
    from collections.abc import Sequence

    from tuyere.ingest.backfill import BackfillPeriod
    from tuyere.plant.config import Plant
    from tuyere.tables import ReadOptions

app = typer.Typer(help="Set up and check the plant's sources.")

When = Annotated[str | None, typer.Option(metavar="TIME", help="Such as 2024-03-01, 2024-03-01T08:00 or 30d for ago.")]


@app.command()
def check(
    names: Annotated[list[str] | None, typer.Argument(metavar="[SOURCE]...", help="By default, all.")] = None,
    config: options.Config = None,
) -> None:
    """Connect, and show samples, unmapped tags, suspicious units and clock skew. Nothing is stored."""
    from tuyere.cli.source_check import check_source

    plant = _plant(config)
    ailing = [name for name in _chosen(plant, names) if not check_source(plant, name)]
    if ailing:
        raise InputError(f"see the lines marked ! for {listing(ailing)}")
    print_note("nothing to correct")


app.command()(draft.draft)


@options.reads_files
def backfill(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Instead of sources.")] = None,
    source: Annotated[list[str] | None, typer.Option(metavar="NAME", help="By default, all. Repeatable.")] = None,
    since: When = None,
    until: When = None,
    data_dir: options.OptionalDataDir = None,
    config: options.Config = None,
    furnace: options.FurnaceChoice = None,
    time_zone: options.TimeZone = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Load history from sources or files into the archive. It raises no alarms, and resumes if run again."""
    from tuyere.bootstrap.history import open_backfill
    from tuyere.plant.read_options import DEFAULT_OPTIONS
    from tuyere.plant.zones import find_zone

    if files and source:
        raise InputError("give either files or --source, not both")
    if not files and (furnace or time_zone or reading != DEFAULT_OPTIONS):
        raise InputError("--furnace, --time-zone and the like are for files; a source has its own in the config")
    plant = _plant(config)
    names = [] if files else _chosen(plant, source)
    if names and not since:
        raise InputError("say how far back to go, such as --since 30d or --since 2024-03-01")
    period = _parse_period(since, until, find_zone(time_zone or plant.time_zone))
    with open_backfill(data_dir, plant, period) as loader:
        if files:
            loader.load_files(files, furnace, time_zone, reading)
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


def _plant(config: Path | None) -> "Plant":
    from tuyere.plant.config import Plant

    return options.configured_plant(config) or Plant()


def _chosen(plant: "Plant", names: "Sequence[str] | None") -> list[str]:
    if not plant.sources:
        raise InputError("there are no sources; give a --config with [sources.NAME], as in docs/reference/sources.md")
    for name in names or ():
        if name not in plant.sources:
            raise InputError(f"the config has no source {name!r}; {suggestion(name, plant.sources)}")
    return list(names or plant.sources)
