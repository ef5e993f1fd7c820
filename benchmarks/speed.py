"""Print the fault monitor's speed table: whole commands on simulated files, beside the paper's way of scoring."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from multiprocessing import get_context
from pathlib import Path
from typing import Any

START, DAY = datetime(2024, 1, 1, tzinfo=UTC), timedelta(days=1)
COMMON_TAGS = [
    *("blast_volume", "blast_temperature", "blast_pressure", "cold_blast_pressure", "oxygen_flow", "top_pressure"),
    *("top_co", "top_co2", "top_h2", *(f"top_temperature_{number}" for number in range(1, 5))),
]


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    """Run in another process, so that this one stays small: a command's peak memory counts its parent's."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def simulate(path: Path, first_day: int, days: int, step_s: int, tags: list[str] | None) -> tuple[int, int]:
    """Write readings, and give their rows and columns."""
    from tuyere.simulation import Simulator

    start = START + first_day * DAY
    readings = Simulator(0).readings(start, start + days * DAY, timedelta(seconds=step_s))
    readings = readings[tags] if tags else readings
    readings.to_csv(path)
    return readings.shape


def window_per_sample(tags: int, samples: int = 1000) -> float:
    """Samples a second when torch runs the paper's network over its whole window for each. Its best thread count."""
    import torch

    from tuyere.detection.method import MonitorMethod
    from tuyere.detection.published.network import PaperNetwork
    from tuyere.detection.published.predictors import WINDOW

    network, rows, rates = PaperNetwork(MonitorMethod.PAPER, tags).eval(), torch.randn(WINDOW + samples, 1, tags), []
    for threads in {1, os.cpu_count() or 1}:
        torch.set_num_threads(threads)
        with torch.inference_mode():
            began = time.perf_counter()
            for sample in range(samples):
                network(rows[sample : sample + WINDOW])
            rates.append(samples / (time.perf_counter() - began))
    return max(rates)


def run(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak MB of a whole command."""
    began = time.perf_counter()
    process = subprocess.Popen(
        [Path(sys.executable).with_name("tuyere"), *map(str, arguments)], stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"tuyere {' '.join(map(str, arguments))} failed; run it to see why")
    return time.perf_counter() - began, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    print("| Job | Tags | Seconds | Peak MB | Samples/s | Window per sample, samples/s | Ratio |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        past, year, model, out = (Path(scratch) / name for name in ("past.csv", "year.csv", "model", "out.csv"))
        for tags in COMMON_TAGS, None:
            for step_s in 10, 60:
                _, width = apart(simulate, past, -30, 30, step_s, tags)
                seconds, megabytes = run("monitor", "fit", past, "--out", model)
                print(f"| Fit 30 days at {step_s} s | {width} | {seconds:.0f} | {megabytes:.0f} | | | |", flush=True)
            rows, width = apart(simulate, year, 0, 365, 60, tags)
            seconds, megabytes = run("monitor", "score", model, year, "--out", out)
            rate, baseline = rows / seconds, apart(window_per_sample, width)
            figures = f"{seconds:.0f} | {megabytes:.0f} | {rate:,.0f} | {baseline:.0f} | {rate / baseline:.0f}"
            print(f"| Score a year at 60 s | {width} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
