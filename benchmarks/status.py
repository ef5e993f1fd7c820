"""Print the status forecasts' table: the default, the paper's and two baselines, on the last days of some files."""

import argparse
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_header, print_row

from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import Forecast
from tuyere.plant.config import Furnace, Plant
from tuyere.scoring.choices import DEFAULT_HORIZON_H, StatusMethod
from tuyere.scoring.fitting import fit_status
from tuyere.scoring.model import StatusModel
from tuyere.scoring.validation import Accuracy
from tuyere.status.service import StatusStep
from tuyere.streams.service import run_offline
from tuyere.tables import read_history


def forecasts(history: pd.DataFrame, split: pd.Timestamp, method: StatusMethod, horizon_h: int) -> pd.DataFrame:
    """Return every forecast that the service makes, with its outcome, by a model that knows nothing after `split`."""
    fit = fit_status(history[:split], Plant(), Furnace(), method=method, horizon_h=horizon_h)
    model = StatusModel.from_file(fit.file)
    results = run_offline(StatusStep({"a": model}), to_message_batches(history, Plant(), "a"))
    made = pd.DataFrame([result for result in results if isinstance(result, Forecast)])
    return made.drop_duplicates(["issued_at", "target"], keep="last").set_index("issued_at").sort_index()


def accuracy_cells(made: pd.DataFrame, split: pd.Timestamp) -> list[str]:
    test = made[split:].dropna(subset=["outcome", "latest"])
    ours = Accuracy.of(test.outcome, test.value)
    no_change = Accuracy.of(test.outcome, test.latest)
    trailing = Accuracy.of(test.outcome, test.trailing_mean).rmse
    errors = [f"{rmse:.3g}" for rmse in (ours.rmse, no_change.rmse, trailing)]
    in_band = np.mean(test.outcome.between(test.low, test.high))
    return [
        *errors,
        f"{ours.rmse / no_change.rmse:.3f}",
        f"{ours.rmse / trailing:.3f}",
        f"{ours.r2:.2f}",
        f"{in_band:.0%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="months of one furnace, with Tuyere's tag names")
    parser.add_argument("--days", type=int, default=60, help="how many of the last days to test on")
    parser.add_argument("--horizon", type=int, default=DEFAULT_HORIZON_H, help="how many hours ahead to forecast")
    options = parser.parse_args()
    history = read_history(options.files, Plant(), Furnace()).values
    split = history.index[-1].normalize() - timedelta(days=options.days)

    errors = "RMSE", '"No change"', "Trailing mean"
    print_header("Forecast", "Method", *errors, '÷ "no change"', "÷ trailing mean", "R²", "In band")
    for method in StatusMethod:
        for target, made in forecasts(history, split, method, options.horizon).groupby("target", sort=False):
            print_row(f"`{target}`", f"`{made.method.iloc[0]}`", *accuracy_cells(made, split))


if __name__ == "__main__":
    main()
