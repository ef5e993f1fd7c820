"""`tuyere status`: fit the status index and its forecasters, and run them over files."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tuyere.cli import options
from tuyere.cli.output import atomic_write, csv_file, format_counts
from tuyere.cli.reader import FileReader, reads_files
from tuyere.plant.states import State
from tuyere.runtime.console import print_note, progress_bar
from tuyere.scoring.choices import DEFAULT_HORIZON_H, DEFAULT_METHOD, MAX_HORIZON_H, StatusMethod

if TYPE_CHECKING:
    from tuyere.evaluation import Event
    from tuyere.plant.config import Plant
    from tuyere.scoring.fitting import FitResult

app = typer.Typer(help="Grade each hour, and forecast the grade.")


@app.command()
@reads_files()
def fit(
    reader: FileReader,
    files: options.Files,
    out: options.ModelOut,
    method: Annotated[
        StatusMethod, typer.Option(case_sensitive=False, help="The default, or the recipe as published.")
    ] = DEFAULT_METHOD,
    horizon: Annotated[
        int, typer.Option(min=1, max=MAX_HORIZON_H, metavar="HOURS", help="How far ahead to forecast.")
    ] = DEFAULT_HORIZON_H,
    events: Annotated[
        Path | None, typer.Option(metavar="CSV", help="The production log. Its stoppages are not learned from.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Also write a report, with the lag table.")
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Learn the index and its forecasters from months of history."""
    from tuyere.evaluation import Allowances
    from tuyere.scoring.fitting import fit_status

    history = reader.load_history(files)
    inputs = [*files, reader.config, events]
    with ExitStack() as outputs:
        model_draft = outputs.enter_context(atomic_write(out, inputs))
        report_draft = report and outputs.enter_context(atomic_write(report, [*inputs, out]))
        log = reader.load_events(events, history.plant) if events else []
        with progress_bar("Fitting") as progress:
            fitted = fit_status(
                history.table.load().values,
                history.plant,
                history.furnace,
                method=method,
                horizon_h=horizon,
                stoppages=Allowances().stoppages(log),
                seed=seed,
                progress=progress,
            )
        print_note(*fitted.notes)
        if report_draft:
            _write_report(report_draft, fitted, log, history.plant, seed)
        model_draft.write_bytes(fitted.file.to_bytes())
    figures = fitted.file.manifest.validation
    print_note(
        f"wrote {out}: {figures['training_hours']:,.0f} hours, {len(fitted.index.parameters)} parameters, "
        f"factors {', '.join(factor.name for factor in fitted.index.factors)} "
        f"explaining {figures['variance_explained']:.0%}, KMO {figures['kmo']:.2f}"
    )


def _write_report(path: Path, fitted: "FitResult", log: "Sequence[Event]", plant: "Plant", seed: int) -> None:
    from tuyere.messages.results import INDEX
    from tuyere.reports.status import status_report
    from tuyere.scoring.lags import lag_table

    with progress_bar("Comparing lags") as progress:
        lags = lag_table(fitted.real_time_inputs, fitted.hours[INDEX], seed=seed, progress=progress)
    path.write_text(status_report(fitted, lags, log, plant), encoding="utf-8")
    print_note(f"the lag table suggests --horizon {lags.recommended}" if lags.recommended else "no lag stands out")


@app.command()
@reads_files()
def score(
    reader: FileReader,
    model: options.ModelPath,
    files: options.Files,
    out: options.CsvOut,
    breakdown: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Also write each factor's and parameter's points and change.")
    ] = None,
) -> None:
    """Write each hour's index, grade and forecasts as first issued."""
    from tuyere.models.modelfile import ModelFile
    from tuyere.reports.status_table import BREAKDOWN_COLUMNS, StatusTable, breakdown_rows
    from tuyere.scoring.model import StatusModel
    from tuyere.status.service import StatusStep
    from tuyere.streams.service import run_offline

    fitted = StatusModel.from_file(ModelFile.read(model, "status"))
    history = reader.load_history(files, expected=fitted.manifest.tags)
    print_note(*fitted.require(history.table.present))
    with progress_bar("Scoring") as progress:
        batches = history.batches(progress)
        issued = StatusTable.of(fitted, run_offline(StatusStep({history.furnace_id: fitted}), batches))

    inputs = [model, *files, reader.config]
    zone = history.plant.time_zone
    with ExitStack() as outputs:
        columns = issued.columns()
        outputs.enter_context(csv_file(out, inputs, zone, columns)).write_columns(columns.values())
        if breakdown:
            table = outputs.enter_context(csv_file(breakdown, [*inputs, out], zone, BREAKDOWN_COLUMNS))
            for row in breakdown_rows(issued.hours, fitted.manifest.units):
                table.write(*row)
    states: Counter[State] = Counter(hour.state for hour in issued.hours)
    print_note(*issued.accuracy_notes(), f"wrote {out}: {format_counts(states, 'hours')}")
