"""Print how long the lag table takes on synthetic hours, beside the same estimator in plain loops."""

import math
import time
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd
from common import print_header, print_row
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

from tuyere.models.modelfile import Array
from tuyere.scoring.lags import SHIFTS, lag_table
from tuyere.scoring.mic import mic

HOURS = 7000
INPUTS = 12
LAGS = 9
PLANTED = 3


def plain_mic(x: Array, y: Array, alpha: float = 0.7, clumps: int = 15) -> float:
    """Compute MICe a cell at a time, for values without ties."""
    n = len(x)
    best = 0.0
    cells = int(n**alpha)
    n_log_n = [0.0] + [count * math.log(count) for count in range(1, n + 1)]
    for across, up in (x, y), (y, x):
        ranks = up[across.argsort()].argsort().argsort().tolist()
        for rows in range(2, cells // 2 + 1):
            columns = min(rows, cells // rows)
            row = [(2 * rank + 1) * rows // (2 * n) for rank in ranks]
            edges = [0, *(at for at in range(1, n) if row[at] != row[at - 1]), n]
            if len(edges) - 1 > (parts := clumps * columns):
                part = [(start + end) * parts // (2 * n) for start, end in pairwise(edges)]
                edges = [0, *(edges[at] for at in range(1, len(part)) if part[at] != part[at - 1]), n]
            before = [[0] * rows]
            for start, end in pairwise(edges):
                before.append(before[-1].copy())
                for at in range(start, end):
                    before[-1][row[at]] += 1
            costs = [
                [
                    n_log_n[edges[t] - edges[s]]
                    - sum(n_log_n[b - a] for a, b in zip(before[s], before[t], strict=True))
                    for s in range(t + 1)
                ]
                for t in range(len(edges))
            ]
            cheapest = [ending[0] for ending in costs]
            for count in range(2, columns + 1):
                cheapest = [min(cheapest[s] + cost for s, cost in enumerate(ending)) for ending in costs]
                best = max(best, (costs[-1][0] - cheapest[-1]) / n / math.log(count))
    return best


def timed(work: Callable[[], object]) -> tuple[object, float]:
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def main() -> None:
    threadpool_limits(1)  # as the command does
    noise = np.random.default_rng(0).normal(size=(HOURS, INPUTS))
    hours = pd.date_range("2024-01-01", periods=HOURS, freq="h", tz="UTC")
    inputs = pd.DataFrame(lfilter([1], [1, -0.9], noise, axis=0), index=hours)
    index = inputs.iloc[:, :4].sum(axis=1).shift(PLANTED).fillna(0.0)
    x = inputs[0].to_numpy()
    y = index.to_numpy()

    plain, baseline = timed(lambda: plain_mic(x, y))
    lag, table = timed(lambda: lag_table(inputs, index, range(LAGS)).recommended)
    value, pair = timed(lambda: mic(x, y))  # after the table, whose time includes compiling
    pairs = INPUTS * (LAGS + SHIFTS + 1)
    print_header(f"Job, {HOURS:,} hours", "Seconds", "Plain loops, seconds", "Ratio")
    print_row("One pair", f"{pair:.2f}", f"{baseline:.1f}", f"{baseline / pair:.0f}")
    estimate = f"{pairs * baseline:,.0f} ({pairs} × one pair)"
    print_row(f"{INPUTS} × {LAGS} table with floors", f"{table:.0f}", estimate, f"{pairs * baseline / table:.0f}")
    print(f"\nThe pair's MIC is {value:.4f}, and {plain:.4f} by plain loops. Lag planted: {PLANTED}. Found: {lag}.")


if __name__ == "__main__":
    main()
