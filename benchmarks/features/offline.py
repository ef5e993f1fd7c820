"""The jobs that need no running platform: commands, and the notebook's classes. Each is timed as a whole process."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from features.inputs import READINGS_SPAN, START
from features.workspace import TimedJob, Workspace
from tuyere.durations import DAY
from tuyere.exports.formats import Format

_NOTEBOOK = "import sys, tuyere.notebook as notebook; _, model, *files = sys.argv; data = notebook.read(files); "


def command_jobs(work: Workspace, size: int) -> Iterator[TimedJob]:
    short = work.inputs.short
    export = work.inputs.export
    readings = work.inputs.readings
    hourly = work.inputs.hourly
    days = size * READINGS_SPAN / DAY

    def write(*arguments: object) -> float:
        return work.write(*arguments).seconds

    def monitor(command: str, *options: object) -> float:
        return write("monitor", command, work.monitor_model.path, *readings, *options, "--out")

    def status_score(*options: object) -> float:
        return write("status", "score", work.status_model.path, *hourly, *options, "--out")

    def status_report() -> float:
        return write("status", "fit", *hourly, "--report", work.new_path(), "--out")

    def on_export(*command: str) -> float:
        return work.command(*command, *export, "--date-order", "day-first")

    def train_status() -> float:
        return work.command("models", "train", "status", "--data-dir", work.replayed_hours.path)

    def train_hearth() -> float:
        return work.command("models", "train", "hearth", "--data-dir", work.replayed_hearth.path)

    def export_tags(format: Format) -> float:
        stored = "--data-dir", work.backfilled_wide.path
        return write("export", *stored, "--start", START.isoformat(), "--format", format, "--out")

    def score_past(files: list[Path], model: Path) -> float:
        stored = "--data-dir", work.write("backfill", *files, "--data-dir").path
        work.command("models", "activate", model, *stored)
        return work.command("models", "score-past", *stored)

    jobs = {
        "read a short file": (short, partial(work.command, "read", *short)),
        "read an export": (export, partial(on_export, "read")),
        "sources draft": (export, partial(on_export, "sources", "draft")),
        "factors": (export, partial(on_export, "factors", "--clean", "--screen", "--compare")),
        "simulate": (
            readings,
            partial(write, "simulate", "--step=10s", f"--days={days}", "--out"),
        ),
        "monitor fit": (readings, lambda: work.monitor_model.seconds),
        "monitor score": (readings, partial(monitor, "score")),
        "monitor score with contributions": (readings, lambda: monitor("score", "--contributions", work.new_path())),
        "monitor evaluate with report": (readings, partial(monitor, "evaluate", "--events", work.inputs.events)),
        "status fit": (hourly, lambda: work.status_model.seconds),
        "status fit with report and lags": (hourly, status_report),
        "status score": (hourly, status_score),
        "status score with breakdown": (hourly, lambda: status_score("--breakdown", work.new_path())),
        "hearth fit": (hourly, lambda: work.hearth_model.seconds),
        "hearth score": (hourly, lambda: write("hearth", "score", work.hearth_model.path, *hourly, "--out")),
        "calculate readings": (readings, partial(write, "calculate", *readings, "--out")),
        "calculate hours": (hourly, partial(write, "calculate", *hourly, "--out")),
        "backfill readings": (readings, partial(write, "backfill", *readings, "--data-dir")),
        "backfill hours": (hourly, partial(write, "backfill", *hourly, "--data-dir")),
        "score past readings": (readings, lambda: score_past(readings, work.monitor_model.path)),
        "score past hours": (hourly, lambda: score_past(hourly, work.status_model.path)),
        "replay readings": (readings, lambda: work.replayed_readings.seconds),
        "replay hours": (hourly, lambda: work.replayed_hours.seconds),
        "replay hours for the hearth": (hourly, lambda: work.replayed_hearth.seconds),
        "backup": (readings, lambda: write("backup", "--data-dir", work.replayed_readings.path)),
        "training job for status": (hourly, train_status),
        "training job for hearth": (hourly, train_hearth),
        **{f"export tags as {format}": (work.inputs.wide, partial(export_tags, format)) for format in Format},
    }
    return (TimedJob(f"{feature}, command", *job) for feature, job in jobs.items())


def notebook_jobs(work: Workspace) -> Iterator[TimedJob]:
    export = work.inputs.export
    readings = work.inputs.readings
    hourly = work.inputs.hourly

    def fit(estimator: str, files: list[object]) -> float:
        return work.python(f"{_NOTEBOOK}notebook.{estimator}().fit(data).save(model)", work.new_path(), *files)

    def score(estimator: str, model: object, files: list[object]) -> float:
        return work.python(f"{_NOTEBOOK}notebook.{estimator}.load(model).score_table(data)", model, *files)

    def export_tags() -> float:
        code = "import sys; from tuyere.notebook import export; export(sys.argv[1], start=sys.argv[2])"
        return work.python(code, work.backfilled_wide.path, START.isoformat())

    read = "import sys; from tuyere.notebook import read; read(sys.argv[1], date_order='day-first')"
    jobs = {
        "read an export": (export, partial(work.python, read, *export)),
        "export tags": (work.inputs.wide, export_tags),
        "monitor fit": (readings, partial(fit, "FaultMonitor", readings)),
        "monitor score": (readings, lambda: score("FaultMonitor", work.monitor_model.path, readings)),
        "status fit": (hourly, partial(fit, "StatusIndex", hourly)),
        "status score": (hourly, lambda: score("StatusIndex", work.status_model.path, hourly)),
        "hearth fit": (hourly, partial(fit, "HearthAdviser", hourly)),
        "hearth score": (hourly, lambda: score("HearthAdviser", work.hearth_model.path, hourly)),
    }
    return (TimedJob(f"{feature}, notebook", *job) for feature, job in jobs.items())
