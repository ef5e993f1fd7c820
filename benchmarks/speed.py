"""Print the fault monitor's speed table: whole commands on simulated files, beside the paper's way of scoring."""

import os
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from common import in_new_process, print_header, print_row

from tuyere.durations import DAY

START = datetime(2024, 1, 1, tzinfo=UTC)
COMMON_TAGS = [
    *("blast_volume", "blast_temperature", "blast_pressure", "cold_blast_pressure", "oxygen_flow", "top_pressure"),
    *("top_co", "top_co2", "top_h2", *(f"top_temperature_{number}" for number in range(1, 5))),
]


def simulate(path: Path, first_day: int, days: int, step_s: int, tags: list[str] | None) -> tuple[int, int]:
    """Write readings, and return the numbers of rows and columns."""
    from tuyere.simulation import Simulator

    start = START + first_day * DAY
    readings = Simulator(0).readings(start, start + days * DAY, timedelta(seconds=step_s))
    readings = readings[tags] if tags else readings
    readings.to_csv(path)
    return readings.shape


def window_per_sample(tags: int, samples: int = 1000) -> float:
    """Return the best samples a second when torch runs the paper's network over a whole window for each sample."""
    import torch

    from tuyere.detection.method import MonitorMethod
    from tuyere.detection.published.network import PaperNetwork
    from tuyere.detection.published.predictors import WINDOW

    network = PaperNetwork(MonitorMethod.PAPER, tags).eval()
    rows = torch.randn(WINDOW + samples, 1, tags)
    rates = []
    for threads in {1, os.cpu_count() or 1}:
        torch.set_num_threads(threads)
        with torch.inference_mode():
            began = time.perf_counter()
            for sample in range(samples):
                network(rows[sample : sample + WINDOW])
            rates.append(samples / (time.perf_counter() - began))
    return max(rates)


def run_command(*arguments: object) -> tuple[float, float]:
    """Return the seconds and the peak MB of a command. That peak counts this process's, which must stay small."""
    began = time.perf_counter()
    process = subprocess.Popen(
        [Path(sys.executable).with_name("tuyere"), *map(str, arguments)], stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"tuyere {' '.join(map(str, arguments))} failed; run it to see why")
    return time.perf_counter() - began, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    print_header("Job", "Tags", "Seconds", "Peak MB", "Samples/s", "Window per sample, samples/s", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        past, year, model, out = (Path(scratch) / name for name in ("past.csv", "year.csv", "model", "out.csv"))
        for tags in COMMON_TAGS, None:
            for step_s in 10, 60:
                _, width = in_new_process(simulate, past, -30, 30, step_s, tags)
                seconds, megabytes = run_command("monitor", "fit", past, "--out", model)
                print_row(f"Fit 30 days at {step_s} s", width, f"{seconds:.0f}", f"{megabytes:.0f}", "", "", "")
            rows, width = in_new_process(simulate, year, 0, 365, 60, tags)
            seconds, megabytes = run_command("monitor", "score", model, year, "--out", out)
            rate = rows / seconds
            baseline = in_new_process(window_per_sample, width)
            figures = f"{seconds:.0f}", f"{megabytes:.0f}", f"{rate:,.0f}", f"{baseline:.0f}", f"{rate / baseline:.0f}"
            print_row("Score a year at 60 s", width, *figures)


if __name__ == "__main__":
    main()
