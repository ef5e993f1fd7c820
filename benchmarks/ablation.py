"""Print what each part of the fault monitor adds, by changing one part at a time."""

import argparse
from bisect import bisect_left
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import trials
from common import print_header, print_row
from threadpoolctl import threadpool_limits
from trials import Figures
from trouble import wind_cuts

from tuyere.detection.method import MonitorMethod
from tuyere.detection.parameters import Parameters
from tuyere.durations import HOUR, MINUTE
from tuyere.models.modelfile import ModelFile

# Each design's method, and the parameters that differ from the defaults.
FORECASTS = {
    "default": (MonitorMethod.ADAPTIVE, {}),
    "no GRU": (MonitorMethod.LINEAR, {}),
    "30 s ahead": (MonitorMethod.ADAPTIVE, {"forecast": {"horizon": 30}}),
    "20 min ahead": (MonitorMethod.ADAPTIVE, {"forecast": {"horizon": 1200}}),
    "usual from training alone": (MonitorMethod.ADAPTIVE, {"caution": {"training_spans": 2000, "usual_spans": 4000}}),
    "no alarm from the forecast": (MonitorMethod.ADAPTIVE, {"forecast": {"rise_margin": 100}}),
    "plain norm": (MonitorMethod.ADAPTIVE, {"prediction": {"kernel_width": 1000}}),
}
# With a very wide kernel, SVDD is a plain distance from a centre.
KERNELS = {"σ = 5": 5, "σ = 10": 10, "σ = 20, the default": 20, "plain norm": 1000}
FOUND_SHARE = 0.8


def alarm_delays(model: ModelFile, normal: list[pd.DataFrame], sizes: dict[str, float], minutes: int) -> list[float]:
    """Every 3 h, raise tags by `sizes` over `minutes` and hold them for 10 more. Return the minutes to each alarm."""
    found = []
    for rows in normal:
        starts = pd.date_range(rows.index[0] + 2 * HOUR, rows.index[-1] - HOUR, freq="3h")
        shape = [0, minutes, minutes + 10, minutes + 20], [0, 1, 1, 0]
        rise = sum(np.interp((rows.index - start) / MINUTE, *shape) for start in starts)
        added = {tag: rows[tag] + size * rise for name, size in sizes.items() for tag in rows.filter(like=name)}
        alarm = trials.verdicts_at(model, rows.assign(**added)).alarm
        for start in starts:
            during = alarm[start : start + (minutes + 10) * MINUTE]
            found.append((during.idxmax() - start) / MINUTE if during.any() else np.inf)
    return found


def rises_found(model: ModelFile, normal: list[pd.DataFrame], name: str, size: float) -> float:
    return float(np.isfinite(alarm_delays(model, normal, {name: size}, minutes=5)).mean())


def swings_found(model: ModelFile, normal: list[pd.DataFrame], factor: float) -> float:
    """Widen the swings of blast pressure and top for the last 8 h. Return the share of the last 5 h with a warning."""
    rows = max(normal, key=len)
    start = rows.index[-1] - 8 * HOUR
    moving = rows.filter(regex="blast_pressure|top_temperature")
    added = (factor - 1) * (moving - moving.rolling("2h").mean()).mul(rows.index > start, axis=0)
    shown = trials.verdicts_at(model, rows.assign(**(moving + added)))[start + 3 * HOUR :]
    return float((shown.alarm | shown.caution).mean())


def smallest_found(sizes: Sequence[float], found: Callable[[float], float]) -> str:
    place = bisect_left(sizes, FOUND_SHARE, key=found)
    return f"{sizes[place]:g}" if place < len(sizes) else f"over {sizes[-1]:g}"


def caution_auc(model: ModelFile, normal: list[pd.DataFrame], faulty: list[pd.DataFrame]) -> float:
    """Return the chance that the caution level is higher in the hour before a wind cut than in normal time."""
    calm = pd.concat(trials.verdicts_at(model, rows).caution_level for rows in normal).dropna().astype(float)
    runs = [(trials.verdicts_at(model, rows).caution_level, wind_cuts(rows)) for rows in faulty]
    before = pd.concat(level[cut - HOUR : cut] for level, cuts in runs for cut in cuts).dropna().astype(float)
    return float(np.mean([(calm < level).mean() + (calm == level).mean() / 2 for level in before]))


def forecast_trial(data: Path, method: MonitorMethod, changes: dict[str, dict[str, float]]) -> Figures:
    training, normal, faulty = trials.furnace_periods(data)
    parameters = Parameters.model_validate(changes)
    model = trials.fit(training, method, parameters)
    hangs = alarm_delays(model, normal, {"blast_pressure": 25, "top_temperature": 250}, minutes=20)
    months = trials.hearth("furnace-hourly", data, method, parameters)
    return trials.warning_figures(model, normal, faulty) | {
        "caution level before a cut over normal, AUC": f"{caution_auc(model, normal, faulty):.3f}",
        "smallest added swings detected, times normal": smallest_found(
            [tenths / 10 for tenths in range(11, 31)], partial(swings_found, model, normal)
        ),
        "smallest added rise in pressure drop alarmed, kPa": smallest_found(
            range(20, 51), partial(rises_found, model, normal, "blast_pressure")
        ),
        "smallest added rise of the top alarmed, °C": smallest_found(
            range(100, 251, 5), partial(rises_found, model, normal, "top_temperature")
        ),
        "added hang that builds for 20 min: median minutes to the alarm": f"{np.median(hangs):.1f}",
        "furnace-hourly: time in caution": months["time in caution"],
        **trials.gru_gain(model),
    }


def kernel_trial(data: Path, width: float) -> Figures:
    parameters = Parameters.model_validate({"prediction": {"kernel_width": width}})
    runs = {"tep": trials.tennessee_eastman, "skab": trials.skab}
    return {
        f"{name}: {measure}": figure
        for name, trial in runs.items()
        for measure, figure in trial(data, MonitorMethod.LINEAR, parameters).items()
        if measure == "F1" or "over the limit" in measure
    }


def print_table(columns: dict[str, Figures]) -> None:
    print_header("Measure", *columns)
    for measure in next(iter(columns.values())):
        print_row(measure, *(column[measure] for column in columns.values()))
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds furnace-10s/, furnace-hourly/, tep/ and skab/")
    data = parser.parse_args().data
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        forecasts = {name: pool.submit(forecast_trial, data, *design) for name, design in FORECASTS.items()}
        kernels = {name: pool.submit(kernel_trial, data, width) for name, width in KERNELS.items()}
        for runs in forecasts, kernels:
            print_table({name: run.result() for name, run in runs.items()})


if __name__ == "__main__":
    main()
