"""`tuyere monitor`: fit the fault monitor, run it over files, and back-test it."""

from collections import Counter
from contextlib import ExitStack, nullcontext
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from zoneinfo import ZoneInfo

import typer

from tuyere.cli import options
from tuyere.cli.output import atomic_write, csv_file, format_counts
from tuyere.cli.reader import FileReader, reads_files
from tuyere.detection.method import DEFAULT_EPOCHS, DEFAULT_METHOD, MonitorMethod
from tuyere.errors import listing
from tuyere.runtime.console import print_note, progress_bar

if TYPE_CHECKING:
    from tuyere.evaluation import Evaluation
    from tuyere.monitor.offline import MonitorRun
    from tuyere.reports.close_ups import CloseUpCollector

app = typer.Typer(help="Detect faults from process readings.")


@app.command()
@reads_files()
def fit(
    reader: FileReader,
    files: options.Files,
    out: options.ModelOut,
    method: Annotated[
        MonitorMethod,
        typer.Option(case_sensitive=False, help="The default, the same without its GRU, or a recipe as published."),
    ] = DEFAULT_METHOD,
    step: Annotated[
        timedelta | None,
        typer.Option(
            parser=options.parse_step, metavar="DURATION", help="Such as 1min. Default: chosen from the data."
        ),
    ] = None,
    epochs: Annotated[int, typer.Option(min=1, max=1000, help="Passes in training the network.")] = DEFAULT_EPOCHS,
    seed: options.Seed = 0,
) -> None:
    """Learn normal running from history."""
    from tuyere.detection.fitting import fit_monitor

    history = reader.load_history(files)
    with atomic_write(out, [*files, reader.config]) as draft, progress_bar("Training") as progress:
        model, notes = fit_monitor(
            history.table.load().values,
            history.plant,
            history.furnace,
            method=method,
            step=step,
            epochs=epochs,
            seed=seed,
            progress=progress,
        )
        draft.write_bytes(model.to_bytes())
    manifest = model.manifest
    steps = f"{manifest.validation['training_steps']:,.0f} steps of {manifest.step_s:g} s"
    print_note(*notes, f"wrote {out}: method {method}, {len(manifest.tags)} tags, {steps}")


@app.command()
@reads_files()
def score(
    reader: FileReader,
    model: options.ModelPath,
    files: options.Files,
    out: options.CsvOut,
    contributions: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Also write each signal's actual and expected value at each step."),
    ] = None,
) -> None:
    """Write what the control room would have seen at each step."""
    from tuyere.cli.monitor_text import alarm_lines, caution_lines, notice_lines
    from tuyere.evaluation.trace import Trace
    from tuyere.messages.results import Result, Verdicts
    from tuyere.reports import monitor_table

    run = _load_run(reader, model, files)
    inputs = [model, *files, reader.config]
    zone = ZoneInfo(run.history.plant.time_zone)
    unit_of = cache(lambda tag: run.history.plant.tag(tag).unit)
    states: Counter[str] = Counter()
    with ExitStack() as outputs:
        table = outputs.enter_context(csv_file(out, inputs, zone.key, monitor_table.COLUMNS))
        shares = contributions and outputs.enter_context(
            csv_file(contributions, [*inputs, out], zone.key, monitor_table.CONTRIBUTION_COLUMNS)
        )

        def write(result: Result) -> Result:
            if isinstance(result, Verdicts):
                states.update(monitor_table.count_states(result))
                table.write_columns(monitor_table.verdict_columns(result))
                if shares:
                    shares.write_columns(monitor_table.contribution_columns(result, unit_of))
            return result

        trace = Trace.of(map(write, run.results(outputs.enter_context(progress_bar("Scoring")))))
    print_note(*alarm_lines(trace.alarms, zone))
    print_note(*caution_lines(trace.cautions, zone))
    print_note(*notice_lines(trace.notices, zone))
    print_note(f"wrote {out}: {format_counts(states, 'steps')}")


def _duration_option(meaning: str) -> Any:
    return typer.Option(parser=options.parse_duration, metavar="DURATION", help=meaning)


@app.command()
@reads_files()
def evaluate(
    reader: FileReader,
    model: options.ModelPath,
    files: options.Files,
    events: Annotated[Path, typer.Option(metavar="CSV", help="The event log: start, and perhaps end and condition.")],
    out: Annotated[Path | None, typer.Option(metavar="HTML", help="Also write a report with plots.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every event, alarm and caution.")] = False,
    lead: Annotated[
        timedelta | None, _duration_option("How early an alarm may catch an event. Default: 15min.")
    ] = None,
    recovery: Annotated[
        timedelta | None, _duration_option("How long after an event an alarm is not false. Default: 2h.")
    ] = None,
    length: Annotated[timedelta | None, _duration_option("How long an event with no end lasts. Default: 1h.")] = None,
) -> None:
    """Back-test against a log of events: catches, warnings, delay and false alarms."""
    from tuyere import evaluation
    from tuyere.reports import monitor_summary
    from tuyere.reports.close_ups import CloseUpCollector

    given = {"lead": lead, "recovery": recovery, "length": length}
    allowances = evaluation.Allowances(**{name: time for name, time in given.items() if time is not None})
    run = _load_run(reader, model, files)
    plant = run.history.plant
    log = reader.load_events(events, plant)
    print_note(*run.caveats())

    collector = CloseUpCollector(log if out else [], allowances, run.model.inputs.step)
    with atomic_write(out, [model, *files, events, reader.config]) if out else nullcontext() as draft:
        with progress_bar("Scoring") as progress:
            result = evaluation.evaluate(collector.collect(run.results(progress)), log, allowances)
        if draft:
            sources = {"Data": listing((f.name for f in files), 30), "Event log": events.name, "Model": model.name}
            draft.write_text(_report_page(run, result, collector, sources), encoding="utf-8", errors="replace")
    if as_json:
        print(monitor_summary.summary_json(result, ZoneInfo(plant.time_zone)))
    else:
        print(monitor_summary.summary_text(result))
    if out:
        print_note(f"wrote {out}")


def _report_page(
    run: "MonitorRun", result: "Evaluation", collector: "CloseUpCollector", sources: dict[str, str]
) -> str:
    from tuyere.reports.monitor import monitor_report  # matplotlib is slow to load

    return monitor_report(
        result,
        collector.close_ups,
        run.model.manifest,
        run.history.plant,
        furnace=run.history.furnace.name or run.history.furnace_id,
        sources=sources,
        notes=run.caveats(),
        casts=run.casts(),
    )


def _load_run(reader: FileReader, model: Path, files: list[Path]) -> "MonitorRun":
    """Read the model and the files. Raises InputError if the model cannot score them."""
    from tuyere.detection.model import open_monitor
    from tuyere.models.modelfile import ModelFile
    from tuyere.monitor.offline import MonitorRun

    fitted = open_monitor(ModelFile.read(model, "monitor"))
    run = MonitorRun(fitted, reader.load_history(files, fitted.manifest.tags))
    print_note(*run.check())
    return run
