"""The work behind `tuyere status`."""

from pathlib import Path
from typing import TYPE_CHECKING

from tuyere.cli import options
from tuyere.messages.results import INDEX
from tuyere.plant.read_options import ReadOptions
from tuyere.reports.status_table import Issued
from tuyere.runtime.console import print_note, progress_bar
from tuyere.scoring.choices import StatusMethod
from tuyere.scoring.model import StatusModel
from tuyere.status.service import StatusStep
from tuyere.streams.service import run_offline

if TYPE_CHECKING:
    from tuyere.scoring.fitting import FitResult


def fit_with_log(
    history: options.FileHistory,
    events: Path | None,
    reading: ReadOptions,
    report: Path | None,
    *,
    method: StatusMethod,
    horizon_h: int,
    seed: int,
) -> "FitResult":
    """Fit without the log's stoppages, and write the report if one is wanted."""
    from tuyere.evaluation import Allowances
    from tuyere.scoring.fitting import fit_status

    log = options.load_events(events, history.plant, reading) if events else []
    with progress_bar("Fitting") as progress:
        study = fit_status(
            history.values,
            history.plant,
            history.furnace,
            method=method,
            horizon_h=horizon_h,
            stoppages=Allowances().stoppages(log),
            seed=seed,
            progress=progress,
        )
    print_note(*study.notes)
    if report:
        from tuyere.reports.status import status_report
        from tuyere.scoring.lags import lag_table

        with progress_bar("Comparing lags") as progress:
            lags = lag_table(study.real_time_inputs, study.hours[INDEX], seed=seed, progress=progress)
        report.write_text(status_report(study, lags, log, history.plant), encoding="utf-8")
        print_note(f"the lag table suggests --horizon {lags.recommended}" if lags.recommended else "no lag stands out")
    return study


def issued_from(model: StatusModel, history: options.FileHistory) -> Issued:
    with progress_bar("Scoring") as progress:
        return Issued.of(model, run_offline(StatusStep({history.furnace_id: model}), history.recording(progress)))
