"""Simulated data as tables, in the same form as data that is read from files."""

from datetime import datetime, timedelta

import pandas as pd

from tuyere.plant.ids import DEFAULT_FURNACE
from tuyere.simulation.simulator import Simulator


def record_table(simulator: Simulator, start: datetime, end: datetime) -> pd.DataFrame:
    """Return the analyses and charges in `(start, end]`, each at the time it became known."""
    records = [record for record in simulator.records(DEFAULT_FURNACE, start, end) if record.values]
    times = pd.DatetimeIndex([record.known_at for record in records], tz="UTC", name="time")
    return pd.DataFrame([record.values for record in records], times)


def history(simulator: Simulator, start: datetime, end: datetime, step: timedelta) -> pd.DataFrame:
    """Return readings and records in one table of tags, in order of time."""
    parts = [simulator.readings(start, end, step), record_table(simulator, start, end)]
    return pd.concat(parts).sort_index(kind="stable")
