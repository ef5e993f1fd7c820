"""A simulated furnace with synthetic casts, and a monitor fitted to it."""

from functools import cache

import numpy as np
import pandas as pd

from support import DAY, HOUR, MINUTE, START
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.hearth.band import SILICON, SULPHUR, TEMPERATURE
from tuyere.plant.config import Furnace, Plant
from tuyere.simulation import Simulator

USUAL = {TEMPERATURE: 1500, SILICON: 0.45, SULPHUR: 0.025}
PER_DEGREE = {TEMPERATURE: 1, SILICON: 0.004, SULPHUR: -0.0002}
BLAST = ["blast_volume", "blast_pressure", "top_pressure"]
CHILL = START + DAY


def rows_with_casts(*moves, days=4, every=HOUR / 2, step=HOUR, tags=tuple(USUAL), start=START, episodes=()):
    """Each of the `moves` is a start, a length, and the °C by which the hearth is off its level meanwhile."""
    end = start + days * DAY
    times = pd.date_range(start + 7 * MINUTE, end, freq=every)
    heat = np.random.default_rng(0).normal(0, 3, len(times))
    for begins, length, degrees in moves:
        heat += degrees * ((times > begins) & (times <= begins + length))
    casts = pd.DataFrame({tag: USUAL[tag] + PER_DEGREE[tag] * heat for tag in tags}, times)
    return pd.concat([Simulator(0, episodes).readings(start, end, step)[BLAST], casts]).sort_index(kind="stable")


@cache
def fitted_model(tags=tuple(USUAL), step=HOUR, method=MonitorMethod.LINEAR, degrees=0):
    days = 20 if step == HOUR else 1
    start = START - days * DAY
    past = rows_with_casts((start, days * DAY, degrees), days=days, step=step, tags=tags, start=start)
    return fit_monitor(past, Plant(), Furnace(), method=method, step=step).file
