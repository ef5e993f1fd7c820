"""`tuyere status`: fit the status index and its forecasters, and run them over files."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tuyere.cli import options
from tuyere.cli.output import atomic_write, csv_file, format_counts
from tuyere.plant.states import State
from tuyere.runtime.console import print_note
from tuyere.scoring.choices import DEFAULT_HORIZON_H, DEFAULT_METHOD, MAX_HORIZON_H, StatusMethod

if TYPE_CHECKING:
    from tuyere.tables import ReadOptions

app = typer.Typer(help="Grade each hour, and forecast the grade.")


@app.command()
@options.reads_files
def fit(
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
    config: options.Config = None,
    furnace: options.FurnaceChoice = None,
    time_zone: options.TimeZone = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Learn the index and its forecasters from months of history."""
    from tuyere.cli.status_run import fit_with_log

    history = options.load_history(files, config, furnace, time_zone, reading)
    inputs = [*files, config, events]
    with ExitStack() as outputs:
        model_draft = outputs.enter_context(atomic_write(out, inputs))
        report_draft = report and outputs.enter_context(atomic_write(report, [*inputs, out]))
        study = fit_with_log(history, events, reading, report_draft, method=method, horizon_h=horizon, seed=seed)
        model_draft.write_bytes(study.file.to_bytes())
    figures, index = study.file.manifest.validation, study.index
    print_note(
        f"wrote {out}: {figures['training_hours']:,.0f} hours, {len(index.parameters)} parameters, "
        f"factors {', '.join(factor.name for factor in index.factors)} "
        f"explaining {figures['variance_explained']:.0%}, KMO {figures['kmo']:.2f}"
    )


@app.command()
@options.reads_files
def score(
    model: options.ModelPath,
    files: options.Files,
    out: options.CsvOut,
    breakdown: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Also write each factor's and parameter's points and change.")
    ] = None,
    config: options.Config = None,
    furnace: options.FurnaceChoice = None,
    time_zone: options.TimeZone = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Write each hour's index, grade and forecasts as first issued."""
    from tuyere.cli.status_run import issued_from
    from tuyere.models.modelfile import ModelFile
    from tuyere.reports.status_table import BREAKDOWN_COLUMNS, breakdown_rows
    from tuyere.scoring.model import StatusModel

    fitted = StatusModel.from_file(ModelFile.read(model, "status"))
    history = options.load_history(files, config, furnace, time_zone, reading, expected=fitted.manifest.tags)
    print_note(*fitted.require(history.present))
    issued = issued_from(fitted, history)

    inputs, zone = [model, *files, config], history.plant.time_zone
    with ExitStack() as outputs:
        table = outputs.enter_context(csv_file(out, inputs, zone, issued.columns))
        for hour in issued.hours:
            table.write(*issued.row(hour))
        if breakdown:
            table = outputs.enter_context(csv_file(breakdown, [*inputs, out], zone, BREAKDOWN_COLUMNS))
            for row in breakdown_rows(issued.hours, fitted.manifest.units):
                table.write(*row)
    states: Counter[State] = Counter(hour.state for hour in issued.hours)
    print_note(*issued.track_record(), f"wrote {out}: {format_counts(states, 'hours')}")
