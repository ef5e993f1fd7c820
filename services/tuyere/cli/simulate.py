"""`tuyere simulate`: a simulated furnace's history, as files."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from tuyere.cli import options
from tuyere.cli.output import atomic_write, csv_file
from tuyere.errors import InputError
from tuyere.runtime.console import print_note, progress_bar

_BATCH_ROWS = 20_000
_EVENT_COLUMNS = ("start", "end", "condition")


def simulate(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write readings.csv and records.csv.")],
    days: Annotated[float, typer.Option(min=0.01, max=3660)] = 7,
    step: Annotated[timedelta, typer.Option(parser=options.parse_step, metavar="DURATION")] = "1min",  # type: ignore[assignment]
    start: Annotated[datetime | None, typer.Option(metavar="TIME", help="In UTC. Default: 2024-01-01.")] = None,
    episode: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND@OFFSET", help="A condition or wind_down, such as hanging@36h. Repeatable."),
    ] = None,
    events: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Also write the episodes as a log for `monitor evaluate`.")
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Write a simulated furnace's history as CSV files."""
    from tuyere.messages.schemas import EARLIEST, LATEST
    from tuyere.simulation import Episode, Simulator
    from tuyere.simulation.history import record_table

    first = start.replace(tzinfo=UTC) if start else datetime(2024, 1, 1, tzinfo=UTC)
    if not EARLIEST.year < first.year < LATEST.year - 11:
        raise InputError(f"--start must be from {EARLIEST.year + 1} to {LATEST.year - 12}")
    last = first + timedelta(days=days)
    episodes = []
    for request in episode or []:
        kind, _, offset = request.partition("@")
        begins = first + options.parse_duration(offset) if offset else last
        if begins >= last:
            raise InputError(f"--episode {request} needs a start within the {days:g} days, as in {kind}@1h")
        episodes.append(Episode(kind.lower(), begins))  # type: ignore[arg-type]  # Episode checks the kind

    if events:
        with csv_file(events, [out / "readings.csv", out / "records.csv"], "UTC", _EVENT_COLUMNS) as log:
            for each in sorted(episodes, key=lambda each: each.start):
                log.write(each.start, each.start + timedelta(seconds=each.timing()[1]), each.kind)
    simulator = Simulator(seed, episodes)
    with atomic_write(out / "readings.csv") as draft, progress_bar("Simulating") as progress:
        clock = first
        while clock < last:
            end = min(clock + _BATCH_ROWS * step, last)
            simulator.readings(clock, end, step).to_csv(draft, mode="a", header=clock == first)
            clock = end
            progress((clock - first) / (last - first))
    with atomic_write(out / "records.csv") as draft:
        record_table(simulator, first, last).to_csv(draft)
    print_note(f"wrote {days:g} simulated days to {out / 'readings.csv'} and {out / 'records.csv'}")
    if events:
        print_note(f"wrote their events to {events}")
