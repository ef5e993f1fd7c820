"""Print the file reader's time and peak memory on generated CSVs of two sizes, beside `pandas.read_csv`.

python benchmarks files [--megabytes 1024] [--backfill] [SHAPE...]
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from common import in_new_process, print_header, print_row

SHAPES = {
    "wide": "100 columns, in order",
    "wide-shuffled": "100 columns, in no order",
    "widest": "2,000 columns, in order",
    "narrow": "2 columns, day first, decimal commas",
    "long": "100 tags, by tag then time",
    "long-shuffled": "100 tags, in no order",
}
COLUMNS = {"wide": 100, "widest": 2000, "narrow": 2, "long": 1}
ZONE = "Europe/Berlin"


def generate(path: Path, shape: str, size: int) -> int:
    """Write about `size` bytes of readings a second apart on a local clock, and return the number of values."""
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = shape.split("-")[0]
    random = np.random.default_rng(0)
    columns = COLUMNS[kind]
    tags = 100 if kind == "long" else 1
    separator, decimal_mark, day = (";", ",", "%d.%m.%Y ") if kind == "narrow" else (",", ".", "%Y-%m-%d ")
    seconds = -(-size // (20 + 6 * columns + 8 * (tags > 1)) // tags)
    order = random.permutation(seconds * tags) if shape.endswith("shuffled") else np.arange(seconds * tags)
    numbers = pa.array([f"{n / 100:.2f}".replace(".", decimal_mark) for n in range(1000, 10_000)])
    names = pa.array([f"tag_{n:03}" for n in range(tags)])
    clocks = pa.array([f"{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}" for n in range(86_400)])
    days = pa.array(pd.date_range("2023-01-01", periods=seconds // 86_400 + 2).strftime(day), pa.string())
    headings = ["time", "tag", "value"] if tags > 1 else ["time", *(f"tag_{n}" for n in range(columns))]
    with path.open("w") as file:
        print(*headings, sep=separator, file=file)
        for chunk in np.array_split(order, len(order) * columns // 10**6 + 1):
            utc = pd.Timestamp("2023-01-01", tz=ZONE) + pd.to_timedelta(chunk % seconds, unit="s")
            local = (utc.tz_localize(None) - pd.Timestamp("2023-01-01")).total_seconds().astype(int).to_numpy()
            cells = [pc.binary_join_element_wise(days.take(local // 86_400), clocks.take(local % 86_400), "")]
            cells += [names.take(chunk // seconds)] if tags > 1 else []
            cells += map(numbers.take, random.integers(len(numbers), size=(columns, len(chunk))))
            print("\n".join(pc.binary_join_element_wise(*cells, separator).to_pylist()), file=file)
    return len(order) * columns


def read(path: Path) -> tuple[float, float, int]:
    """Read every piece of a file. Return the CPU seconds, the peak MB and the number of values."""
    from tuyere.plant.config import Plant
    from tuyere.plant.date_order import DateOrder
    from tuyere.plant.read_options import ReadOptions
    from tuyere.tables import open_history

    plant = Plant(time_zone=ZONE)
    began = time.process_time()
    with open_history(
        [path], plant, plant.furnace()[1], options=ReadOptions(date_order=DateOrder.DAY_FIRST)
    ) as history:
        values = sum(int((piece.to_numpy() > 0).sum()) for piece in history.pieces())
    return time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, values


def backfill(path: Path) -> tuple[float, float, int]:
    """Measure the same for `tuyere backfill` into a data folder, through the log to the archive and its rollups."""
    import gc

    from tuyere.bootstrap.data_folder import open_folder
    from tuyere.cli import sources
    from tuyere.durations import DAY
    from tuyere.messages.schemas import EARLIEST, LATEST
    from tuyere.storage import furnaces
    from tuyere.storage.history import aggregates
    from tuyere.storage.history.aggregates import Origin
    from tuyere.storage.spans import Span

    gc.set_threshold(100_000)  # as the command does
    folder = path.with_name("data")
    began = time.process_time()
    sources.backfill([path], data_dir=folder, time_zone=ZONE, date_order="day-first")
    seconds = time.process_time() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    with open_folder(folder) as stores, stores.database.connect() as connection:
        [furnace] = furnaces.registered(connection)
        tags = aggregates.tags(connection, furnace, Origin.READING)
        ever = Span(EARLIEST, LATEST)
        days = aggregates.read(connection, furnace, {Origin.READING: tags}, ever, DAY)[Origin.READING].values()
        return seconds, peak, sum(int(own["readings"].sum() + own["invalid"].sum()) for own in days)


def baseline(path: Path, shape: str) -> float:
    """Time pandas parsing the file in chunks, with a known format and no zone, sorting or pivoting."""
    import pandas as pd

    form = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M:%S"} if shape == "narrow" else {}
    began = time.process_time()
    for _ in pd.read_csv(path, parse_dates=["time"], chunksize=10**6 // COLUMNS[shape.split("-")[0]], **form):
        pass
    return time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", default=["wide", "long"], help=", ".join(SHAPES))
    parser.add_argument("--megabytes", type=int, default=1024, help="The larger size; the smaller is a tenth.")
    parser.add_argument("--backfill", action="store_true", help="Load each file too, which takes far longer.")
    options = parser.parse_args()
    if unknown := set(options.shapes) - SHAPES.keys():
        parser.error(f"{', '.join(unknown)} is not among {', '.join(SHAPES)}")
    print_header("File", "MB", "Million values", "CPU s", "Times `read_csv`", "Peak MB")
    for shape in options.shapes:
        for megabytes in (options.megabytes / 10, options.megabytes):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "export.csv"
                written = in_new_process(generate, path, shape, int(megabytes * 2**20))
                seconds, peak, values = in_new_process(backfill if options.backfill else read, path)
                if values != written:
                    raise SystemExit(f"{shape}: read {values:,} values of {written:,}")
                ratio = seconds / in_new_process(baseline, path, shape)
                figures = f"{values / 1e6:.1f}", f"{seconds:.1f}", f"{ratio:.1f}", f"{peak:.0f}"
                print_row(f"{shape}: {SHAPES[shape]}", f"{path.stat().st_size / 2**20:.0f}", *figures)


if __name__ == "__main__":
    main()
