"""Print how the commands do on a real workbook and a real export, each as saved and with a config.

Each config starts as the output of `tuyere sources draft`, with the commented lines for blast volume, permeability
and coal injection filled in. The workbook's must map every tag that the CSVs beside it hold.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from tuyere.plant.config import load_plant

STEP = pd.Timedelta("10min")
NEAR = pd.Timedelta("3h")


def fit_and_score(service: str, train: list[Path], test: list[Path], config: Path | None) -> pd.DataFrame:
    command = [str(Path(sys.executable).with_name("tuyere")), service]
    options = [f"--config={config}"] if config else []
    with TemporaryDirectory() as folder:
        model = Path(folder, "model")
        scores = Path(folder, "scores.csv")
        subprocess.run([*command, "fit", *train, "--out", model, *options], check=True)
        subprocess.run([*command, "score", model, *test, "--out", scores, *options], check=True)
        return pd.read_csv(scores, index_col="time", parse_dates=True)


def compare_workbook(folder: Path, config: Path) -> None:
    book = [folder / "workbook.xlsx"]
    csvs = sorted(folder.glob("*.csv"))
    from_book = fit_and_score("status", book, book, config)
    from_csvs = fit_and_score("status", csvs, csvs, None)
    from_book, from_csvs = from_book.align(from_csvs, axis=0)
    print(f"Workbook: {from_book['index'].count():,} hours with an index; CSVs: {from_csvs['index'].count():,}")
    for column in "index", "forecast":
        print(f"Largest difference in {column}: {(from_book[column] - from_csvs[column]).abs().max():.2g}")
    print(f"Hours with another grade: {(from_book.grade.fillna('') != from_csvs.grade.fillna('')).sum()}")


def stopped_steps(raw: pd.DataFrame, config: Path) -> pd.Series:
    """Mark the steps whose blast volume is under a fifth of its median, or blank while most other columns are not."""
    columns = load_plant(config).furnace()[1].columns
    flow = raw[next(heading for heading, column in columns.items() if column.tag == "blast_volume")]
    live = raw.notna().mean(axis=1) > 0.5
    off: pd.Series = (flow < flow.median() / 5) | flow.isna()
    return off[live].groupby(lambda time: time.ceil(STEP)).all()


def score_export(path: Path, config: Path) -> None:
    raw = pd.read_csv(path, index_col=0)
    raw.index = pd.to_datetime(raw.index, format="%d-%m-%y %H:%M").tz_localize(load_plant(config).time_zone)
    header, *lines = path.read_bytes().splitlines(keepends=True)
    july = int((raw.index.month == 7).sum())
    with TemporaryDirectory() as folder:
        train = Path(folder, "july.csv")
        test = Path(folder, "later.csv")
        train.write_bytes(b"".join([header, *lines[:july]]))
        test.write_bytes(b"".join([header, *lines[july:]]))
        scores = fit_and_score("monitor", [train], [test], config)

    days = len(scores) * STEP / pd.Timedelta("1D")
    raised = scores.alarm.diff().fillna(scores.alarm) == 1
    print(f"\nExport: {raised.sum()} alarms in {days:.0f} days, {raised.sum() / days:.2f} a day", end="; ")
    print(f"one is active in {scores.alarm.mean():.1%} of steps")
    print("Raised as:", scores.condition[raised].value_counts().to_dict())
    print("Led by:", scores.top_variable[raised].value_counts().to_dict())
    print("States:", scores.state.value_counts().to_dict())
    print_stoppages(scores, raised, stopped_steps(raw[july:], config))


def print_stoppages(scores: pd.DataFrame, raised: pd.Series, off: pd.Series) -> None:
    during = scores.assign(raised=raised, stoppage=(~off).cumsum()).loc[off.index[off]]
    shown = (during.state == "off_blast").groupby(during.stoppage)
    print(f"Stoppages: {shown.ngroups}, of which {shown.any().sum()} show as off blast", end="; ")
    print(f"so do {shown.sum().sum()} of their {len(during)} steps")
    print("States in stoppages:", during.state.value_counts().to_dict())
    print(f"Alarms in stoppages: {during.raised.sum()} raised; one is active in {during.alarm.sum()} steps")
    near = off.reindex(scores.index, fill_value=False).rolling(2 * NEAR + STEP, center=True).max() > 0
    print(f"Alarms within {NEAR.seconds // 3600} h of a stoppage: {(raised & near).sum()}")
    print(f"Off blast while blowing: {(scores.state[off.index[~off]] == 'off_blast').sum()} steps")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds furnace-hourly/ and as-saved/")
    parser.add_argument("--workbook-config", type=Path, help="for furnace-hourly/workbook.xlsx")
    parser.add_argument("--export-config", type=Path, help="for as-saved/furnace-10min.csv")
    options = parser.parse_args()
    if options.workbook_config:
        compare_workbook(options.data / "furnace-hourly", options.workbook_config)
    if options.export_config:
        score_export(options.data / "as-saved" / "furnace-10min.csv", options.export_config)


if __name__ == "__main__":
    main()
