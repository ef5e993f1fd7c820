"""Finds trouble in a plant's own records by plain rules, since the public data sets log no onsets."""

import pandas as pd

from tuyere.durations import HOUR, MINUTE


def wind_cuts(rows: pd.DataFrame) -> list[pd.Timestamp]:
    """Return when the top pressure left a steady half hour, on its way down by a quarter within 20 minutes."""
    pressure = rows.top_pressure.resample(MINUTE).median()
    cuts: list[pd.Timestamp] = []
    for time in pressure.index[pressure < pressure.shift(5)]:
        earlier = pressure[time - 34 * MINUTE : time - 5 * MINUTE].dropna()
        usual = earlier.median()
        was_steady = len(earlier) >= 25 and earlier.min() > 0.9 * usual
        falls = pressure[time] < 0.95 * usual and pressure[time : time + 19 * MINUTE].min() < 0.75 * usual
        if was_steady and falls and not (cuts and time - cuts[-1] < HOUR):
            cuts.append(time)
    return cuts


def degrees_under_usual(rows: pd.DataFrame) -> pd.Series:
    """Return by hour how many °C the median of the last 4 h of casts is under that of the last 30 days."""
    casts = rows.hot_metal_temperature
    casts = casts[casts.between(1300, 1650)]
    under = casts.rolling("30D").median() - casts.rolling("4h", min_periods=3).median()
    return under.resample(HOUR, closed="right", label="right").last().ffill(limit=1)


def cold_spells(under: pd.Series) -> pd.DatetimeIndex:
    """Return each second hour in a row at 40 °C or more under, after 12 h with no such hour."""
    cold = under.index[under.rolling(2).min() >= 40].to_series()
    return cold.index[~(cold.diff() <= 12 * HOUR)]
