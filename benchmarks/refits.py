"""Walk forward through a furnace's history, and print what refitting does beside never refitting.

The platform itself runs on a data folder, a day at a time. It trains its own first models, and every candidate that it
offers is approved at once. So each result comes from a model that knew nothing of what came later.
"""

import argparse
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import print_header, print_row
from sqlalchemy import select
from threadpoolctl import threadpool_limits

from tuyere.bootstrap.data_folder import Stores, open_folder
from tuyere.bootstrap.kinds import installed_kinds
from tuyere.bootstrap.pipeline import Pipeline
from tuyere.durations import DAY
from tuyere.messages.recording import observations
from tuyere.messages.schemas import EARLIEST, LATEST, ticks
from tuyere.plant.config import Furnace, Plant
from tuyere.storage import furnaces
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry
from tuyere.storage.history.verdict_blocks import read_verdicts
from tuyere.storage.models import jobs, promotion, versions
from tuyere.storage.schema import models as model_tables
from tuyere.storage.schema.models import activations
from tuyere.storage.schema.results import alarms, forecasts, hours
from tuyere.storage.spans import Span
from tuyere.tables import read_history
from tuyere.trainer import outcome, scheduler
from tuyere.trainer.job import run_job

# By name, `refit_days`; None approves nothing after the first models.
POLICIES = {"never": None, "default": Furnace().refit_days, "45 days": 45}
ENTRY = FurnaceEntry("a", "a", "UTC", DataOrigin.PLANT)
RESAMPLES = 2000


def walk_forward(history: pd.DataFrame, refit_days: int | None) -> dict[str, pd.DataFrame]:
    """Run the platform through the history, and return its tables by name."""
    entry = replace(ENTRY, settings={"refit_days": refit_days or 0})
    with TemporaryDirectory() as folder, open_folder(Path(folder)) as stores:
        with stores.database.begin() as connection:
            furnaces.register(connection, entry)
        pipeline = Pipeline(stores)
        for day, rows in history.groupby(history.index.ceil("D")):
            pipeline.feed([*observations(rows, Plant(), entry.id), *ticks(entry.id, day.to_pydatetime())])
            pipeline.run_maintenance()
            scheduler.RetrainScheduler(stores.database, installed_kinds()).check_furnace(entry, datetime.now(UTC))
            run_queued_jobs(stores, approve=refit_days is not None)
        with stores.database.connect() as connection:
            wanted = forecasts, hours, alarms, model_tables.versions, activations
            verdicts = pd.DataFrame(read_verdicts(connection, entry.id, Span(EARLIEST, LATEST)))
            return {table.name: pd.read_sql(select(table), connection) for table in wanted} | {"verdicts": verdicts}


def run_queued_jobs(stores: Stores, *, approve: bool) -> None:
    with stores.database.begin() as connection:
        job = jobs.next_job(connection, datetime.now(UTC))
        job = job and jobs.claim(connection, job, datetime.now(UTC))
    if job:
        ended = run_job(stores.database, stores.series, installed_kinds(), job, lambda *_: None, lambda _: None)
        with stores.database.begin() as connection:
            now = datetime.now(UTC)
            outcome.store_outcome(connection, installed_kinds(), job, ended, now)
            for model in versions.pending_candidates(connection).values() if approve else ():
                promotion.activate(connection, versions.find(connection, job.furnace, model), now, "benchmark")
        run_queued_jobs(stores, approve=approve)


def squared_errors(run: dict[str, pd.DataFrame], target: str) -> pd.DataFrame:
    made = run["forecasts"].query("target == @target").dropna(subset=["outcome", "latest"]).set_index("issued_at")
    errors = {"own": (made.outcome - made.value) ** 2, "no_change": (made.outcome - made.latest) ** 2}
    return pd.DataFrame(errors | {"held": made.outcome.between(made.low, made.high)})


def difference_interval(own: pd.DataFrame, never: pd.DataFrame) -> str:
    """Format a 90% interval for the difference of the two ratios to "no change", by resampling whole weeks."""
    weeks = pd.concat([own, never], axis=1, join="inner").drop(columns="held").resample("7D").sum()
    sums = weeks.to_numpy()[np.random.default_rng(0).integers(len(weeks), size=(RESAMPLES, len(weeks)))].sum(axis=1)
    low, high = np.quantile(np.sqrt(sums[:, 0] / sums[:, 1]) - np.sqrt(sums[:, 2] / sums[:, 3]), [0.05, 0.95])
    return f" ({low:+.3f} to {high:+.3f})"


def figures(run: dict[str, pd.DataFrame], never: dict[str, pd.DataFrame]) -> dict[str, str]:
    served = run["model_versions"][run["model_versions"].model_id.isin(run["activations"].model_id)]
    found = {}
    for kind, own in served.query("reason != 'first'").groupby("kind"):
        found[f"{kind} refits"] = ", ".join(f"{count} for {why}" for why, count in Counter(own.reason).items())
    for target in never["forecasts"].target.unique():
        errors = squared_errors(run, target)
        against = "" if run is never else difference_interval(errors, squared_errors(never, target))
        found[f'`{target}` error ÷ "no change"'] = f"{np.sqrt(errors.own.sum() / errors.no_change.sum()):.3f}{against}"
        found[f"`{target}` in band"] = f"{errors.held.mean():.0%}"
    graded = run["hours"].dropna(subset="first_index")
    found["mean index (SD)"] = f"{graded.first_index.mean():+.0f} ({graded.first_index.std():.0f})"
    found["hours POOR or WARNING"] = f"{graded.grade.isin(['POOR', 'WARNING']).mean():.0%}"
    judged = run["verdicts"].dropna(subset="statistic")
    found["alarms a day"] = f"{len(run['alarms']) / (len(judged) * judged.time.diff().median() / DAY):.2f}"
    found["time in alarm"] = f"{judged.alarm.mean():.1%}"
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="months of one furnace, with Tuyere's tag names")
    threadpool_limits(1)
    history = read_history(parser.parse_args().files, Plant(), Furnace()).values
    runs = {name: walk_forward(history, days) for name, days in POLICIES.items()}
    table = pd.DataFrame({name: figures(run, runs["never"]) for name, run in runs.items()}).fillna("none")
    print("; ".join(f"{len(runs['never'][name]):,} {name}" for name in ("hours", "verdicts")), end="\n\n")
    print_header("", *table.columns)
    for name, row in table.iterrows():
        print_row(name, *row)


if __name__ == "__main__":
    main()
