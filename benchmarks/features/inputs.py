"""The files that are timed: real ones, cut or repeated to a size, or simulated ones."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd

from tuyere.durations import DAY, HOUR, MINUTE, SECOND
from tuyere.simulation import Simulator
from tuyere.simulation.history import record_table

START = datetime(2024, 1, 1, tzinfo=UTC)
READING_STEP = 10 * SECOND
WIDE_TAGS = 50
# These five are for the small size.
SHORT_ROWS = 200
EXPORT_ROWS = 1250
READINGS_SPAN = 33 * HOUR
HOURLY_SPAN = 30 * DAY
WIDE_SPAN = 3 * DAY


@dataclass(frozen=True)
class Inputs:
    short: list[Path]  # so few rows that only starting takes time
    export: list[Path]  # a plant's own names and dates, at 10 minutes
    readings: list[Path]  # at 10 s
    hourly: list[Path]  # readings by the hour, and analyses
    wide: list[Path]  # many tags by the minute, to store and export
    events: Path  # a log for `readings`


def write_inputs(data: Path | None, folder: Path, size: int) -> Inputs:
    """Write the files at `size` times the small size. Without `data`, they are simulated."""
    readings = _repeat(_readings(data), READING_STEP, size * READINGS_SPAN)
    hourly = [_repeat(table, DAY, size * HOURLY_SPAN) for table in _hourly(data)]
    minutes = _readings(data).resample(MINUTE).last()
    export = folder / "export.csv"
    export.write_bytes(b"".join(_export(data).splitlines(keepends=True)[: size * EXPORT_ROWS + 1]))
    events = pd.DataFrame(index=pd.date_range(START + DAY, periods=size, freq=READINGS_SPAN, name="start"))
    return Inputs(
        short=[_save(readings[: size * SHORT_ROWS], folder / "short.csv")],
        export=[export],
        readings=[_save(readings, folder / "readings.csv")],
        hourly=[_save(table, folder / f"hourly-{number}.csv") for number, table in enumerate(hourly)],
        wide=[_save(_widen(_repeat(minutes, MINUTE, size * WIDE_SPAN)), folder / "wide.csv")],
        events=_save(events.assign(condition="hanging"), folder / "events.csv"),
    )


def load(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, index_col=0, parse_dates=True)


def _readings(data: Path | None) -> pd.DataFrame:
    if data:
        return load(data / "furnace-10s/normal-2012-06-06.csv")
    return Simulator(0).readings(START, START + 2 * DAY, READING_STEP)


def _hourly(data: Path | None) -> list[pd.DataFrame]:
    if data:
        return [load(data / f"second-furnace-hourly/{name}.csv") for name in ("process", "chemistry", "temperature")]
    simulator = Simulator(0)
    end = START + 100 * DAY
    return [simulator.readings(START, end, HOUR), record_table(simulator, START, end)]


def _export(data: Path | None) -> bytes:
    if data:
        return (data / "as-saved/furnace-10min.csv").read_bytes()
    return Simulator(0).readings(START, START + 90 * DAY, 10 * MINUTE).to_csv(date_format="%d-%m-%y %H:%M").encode()


def _repeat(table: pd.DataFrame, unit: timedelta, span: timedelta) -> pd.DataFrame:
    """Move the table to START, and repeat it until it fills the span. It is moved and cut by whole units."""
    elapsed = table.index - table.index[0].floor(unit)
    period = elapsed[-1].floor(unit)
    once = table.set_axis(START + elapsed)[elapsed < period]
    repeated = pd.concat([once.shift(freq=number * period) for number in range(span // period + 1)])
    return repeated[repeated.index < START + span].rename_axis("time")


def _widen(table: pd.DataFrame) -> pd.DataFrame:
    """Add columns up to WIDE_TAGS. Each is one of the table's own, moved in time."""
    others = zip(range(1, WIDE_TAGS - table.shape[1] + 1), cycle(table))
    return table.assign(**{f"other_{number}": np.roll(table[name], 61 * number) for number, name in others})


def _save(table: pd.DataFrame, path: Path) -> Path:
    table.to_csv(path)
    return path
