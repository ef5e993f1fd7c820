"""How strongly each input is related to the status index some hours later."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tuyere.models.modelfile import Array
from tuyere.scoring.mic import mic

MIN_LAG_HOURS = 200
MAX_LAG_HOURS = 10_000  # the time taken grows faster than the hours do
SHIFTS = 6
MARGIN = 4.0  # in standard deviations; wide, because one lucky input among many would be enough to recommend a lag
MIN_SPREAD = 0.125  # of the mean, since so few shifts often agree by luck
MAX_THREADS = 4


@dataclass(frozen=True)
class LagTable:
    """The MIC of each input with the later index, beside what chance would give."""

    values: pd.DataFrame
    """A row an input, a column a lag in hours. NaN for an input with too few hours."""
    independent_floor: float
    """What MIC comes to when the hours are shuffled, on average over the inputs that vary. NaN if none does."""
    noise_floor: pd.Series
    """By input, the most that MIC is likely to reach by chance, given how slowly both series move."""
    recommended: int | None
    """Among lags of an hour or more, the one at which most inputs peak, the shortest if they tie.

    Only peaks above the noise floor count. None if there is no such peak.
    """


def lag_table(
    inputs: pd.DataFrame,
    index: pd.Series,
    lags: Iterable[int] = range(9),
    *,
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
) -> LagTable:
    """Compare each input with the index `lags` hours later. Both are by the hour, and may have gaps and NaN.

    All lags of an input are judged on the same hours of the index: the latest `MAX_LAG_HOURS` for which the input is
    known at every lag. Fewer than `MIN_LAG_HOURS` give NaN. `progress` gets the share of inputs done.
    """
    hours = sorted(set(lags))
    random = np.random.default_rng(seed)
    if not hours:
        raise ValueError("there must be at least one lag")
    index = index.dropna().sort_index()
    values = pd.DataFrame(np.nan, index=inputs.columns, columns=hours)
    floors = pd.Series(np.nan, index=inputs.columns)
    shuffled = []
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool:
        for row, (_, readings) in enumerate(inputs.items()):
            earlier, later = _aligned(readings, index, hours)
            if len(later) >= MIN_LAG_HOURS:
                candidates = [*earlier, *_shifted(earlier[0], random), random.permutation(earlier[0])]
                scores = np.array(list(pool.map(mic, candidates, [later] * len(candidates))))
                values.iloc[row] = scores[: len(hours)]
                chance = scores[len(hours) : -1]
                floors.iloc[row] = chance.mean() + MARGIN * max(chance.std(ddof=1), MIN_SPREAD * chance.mean())
                if np.ptp(earlier[0]):
                    shuffled.append(scores[-1])
            progress((row + 1) / len(values))
    return LagTable(values, float(np.mean(shuffled)) if shuffled else np.nan, floors, _recommend_lag(values, floors))


def _aligned(readings: pd.Series, index: pd.Series, lags: list[int]) -> tuple[Array, Array]:
    """Return the lagged readings, with a row a lag, and the index in the same hours."""
    times = pd.DatetimeIndex(index.index)
    earlier = np.array([readings.reindex(times - pd.Timedelta(hours=lag)).to_numpy(float) for lag in lags])
    kept = np.flatnonzero(~np.isnan(earlier).any(axis=0))[-MAX_LAG_HOURS:]
    return earlier[:, kept], index.to_numpy(float)[kept]


def _shifted(readings: Array, random: np.random.Generator) -> list[Array]:
    """Return copies rotated by a tenth to nine tenths of their length, which keeps their drift but not their timing."""
    shares = 0.1 + 0.8 * (np.arange(SHIFTS) + random.random()) / SHIFTS  # spread out, as near shifts score alike
    return [np.roll(readings, int(share * len(readings))) for share in shares]


def _recommend_lag(values: pd.DataFrame, floors: pd.Series) -> int | None:
    ahead = values[[lag for lag in values.columns if int(lag) >= 1]]
    significant = ahead[ahead.max(axis=1) > floors]
    return None if significant.empty else int(significant.idxmax(axis=1).mode().min())
