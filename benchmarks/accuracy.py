"""Print the fault monitor's accuracy table. docs/benchmarks.md says where the data comes from."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import trials
from common import print_header, print_row
from threadpoolctl import threadpool_limits

from tuyere.detection.method import MonitorMethod

TRIALS = {
    "furnace-10s": trials.furnace,
    "furnace-hourly": partial(trials.hearth, "furnace-hourly"),
    "second-furnace-hourly": partial(trials.hearth, "second-furnace-hourly"),
    "tep": trials.tennessee_eastman,
    "skab": trials.skab,
    "simulated": trials.simulated,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds a folder for each trial")
    parser.add_argument("--method", action="append", type=MonitorMethod, choices=MonitorMethod, help="default: all")
    parser.add_argument("--trial", action="append", choices=TRIALS, help="default: all")
    options = parser.parse_args()
    methods = options.method or list(MonitorMethod)
    chosen = options.trial or list(TRIALS)
    if absent := [name for name in chosen if name != "simulated" and not (options.data / name).is_dir()]:
        parser.error(f"{options.data} has no {', '.join(absent)}; add it, or choose the others with --trial")

    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        runs = {
            (name, method): pool.submit(TRIALS[name], options.data, method)
            for name in chosen
            for method in methods
            # The other trials ask for named conditions, which the published methods do not give.
            if name in ("furnace-10s", "tep", "skab") or not method.is_published
        }
        print_header("Data", "Measure", *(f"`{method}`" for method in methods))
        for name in chosen:
            columns = [runs[name, method].result() if (name, method) in runs else {} for method in methods]
            for row, measure in enumerate(dict.fromkeys(measure for column in columns for measure in column)):
                print_row("" if row else name, measure, *(column.get(measure, "") for column in columns))


if __name__ == "__main__":
    main()
