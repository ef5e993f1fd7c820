"""`tuyere models`: a furnace's models, from training to rollback."""

import sys
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from tuyere.cli import options
from tuyere.cli.output import atomic_write
from tuyere.errors import InputError, first_problem, listing
from tuyere.exports.csv_writer import CsvWriter
from tuyere.runtime.console import print_note

app = typer.Typer(help="Train models on stored history, compare them, and put them in service.")

KindName = Annotated[str, typer.Argument(metavar="KIND", help="monitor, status, hearth, or another that is installed.")]
ModelId = Annotated[str, typer.Argument(metavar="ID", help="As `models list` gives it.")]
Furnace = Annotated[str | None, typer.Option(metavar="ID", help="Needed if there are several.")]
Note = Annotated[str, typer.Option(metavar="TEXT", help="Why, for the record.")]
Detach = Annotated[bool, typer.Option("--detach", help="Leave the job to the trainer, and do not wait.")]
When = Annotated[str | None, typer.Option(metavar="TIME", help="Such as 2024-03-01T08:00, or 30d for ago.")]


@app.command()
def train(
    kind: KindName,
    since: When = None,
    until: When = None,
    tag: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Use only these. Repeatable.")] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="TIME/TIME", help="A span not to learn from. Repeatable.")
    ] = None,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="As for `fit`. Default: the active one's.")] = None,
    step: Annotated[
        timedelta | None,
        typer.Option(parser=options.parse_step, metavar="DURATION", help="Unless the kind has a fixed step."),
    ] = None,
    seed: options.Seed = 0,
    detach: Detach = False,
    furnace: Furnace = None,
    data_dir: options.OptionalDataDir = None,
) -> None:
    """Train a candidate, compare it with the active model, and print its id."""
    from pydantic import ValidationError

    from tuyere.cli.model_admin import BY, ModelAdmin
    from tuyere.models.lifecycle import submission
    from tuyere.storage.models.requests import TrainingRequest

    with ModelAdmin.open(data_dir, furnace) as admin:
        now = datetime.now(UTC)

        def parse(text: str | None) -> datetime | None:
            return None if text is None else options.parse_time(text, admin.entry.time_zone, now)

        if malformed := [span for span in exclude or () if span.count("/") != 1]:
            raise InputError(f"--exclude {malformed[0]} is not a span; write 2024-03-01T08:00/2024-03-01T20:00")
        excluded = [dict(zip(("start", "end"), map(parse, span.split("/")), strict=True)) for span in exclude or ()]
        period = {"start": parse(since), "end": parse(until), "excluded": excluded}
        choices = {"method": method, "step_s": step and step.total_seconds(), "seed": seed}
        try:
            request = TrainingRequest.model_validate({"kind": kind, "tags": tag, **period, **choices})
        except ValidationError as error:
            raise InputError(first_problem(error)) from None
        with admin.lock_furnace() as connection:
            job = submission.submit_training(connection, admin.kinds, admin.entry.id, request, now, BY)
        admin.wait_for_job(job, detach=detach)


@app.command()
def compare(
    model: ModelId, detach: Detach = False, furnace: Furnace = None, data_dir: options.OptionalDataDir = None
) -> None:
    """Back-test a model beside the active one, on the data and the verdicts that there are now."""
    from tuyere.cli.model_admin import BY, ModelAdmin
    from tuyere.models.lifecycle import submission

    with ModelAdmin.open(data_dir, furnace) as admin:
        with admin.lock_furnace() as connection:
            job = submission.submit_comparison(connection, admin.kinds, admin.entry.id, model, datetime.now(UTC), BY)
        admin.wait_for_job(job, detach=detach)


@app.command("score-past")
def score_past(
    kind: Annotated[str | None, typer.Argument(metavar="[KIND]", help="By default, each that has a model.")] = None,
    detach: Detach = False,
    furnace: Furnace = None,
    data_dir: options.OptionalDataDir = None,
) -> None:
    """Score the stored history that has no results yet. It calls nobody, and resumes if run again."""
    from tuyere.cli.model_admin import BY, ModelAdmin
    from tuyere.models.lifecycle.past import submit_scoring

    with ModelAdmin.open(data_dir, furnace) as admin:
        with admin.lock_furnace() as connection:
            queued = submit_scoring(connection, admin.kinds, admin.entry.id, kind, datetime.now(UTC), BY)
        admin.wait_for_scoring(queued, detach=detach)


@app.command("import")
def import_model(
    model: options.ModelPath, detach: Detach = False, furnace: Furnace = None, data_dir: options.OptionalDataDir = None
) -> None:
    """Make a model file a candidate, compare it with the active model, and print its id."""
    from tuyere.cli.model_admin import BY, ModelAdmin
    from tuyere.models.lifecycle import submission
    from tuyere.models.modelfile import ModelFile

    file = ModelFile.read(model)
    with ModelAdmin.open(data_dir, furnace) as admin:
        with admin.lock_furnace() as connection:
            job = submission.submit_import(connection, admin.kinds, admin.entry.id, file, datetime.now(UTC), BY)
        admin.wait_for_job(job, detach=detach)


@app.command()
def export(
    model: ModelId, out: options.ModelOut, furnace: Furnace = None, data_dir: options.OptionalDataDir = None
) -> None:
    """Write a model as the file that `fit` writes."""
    from tuyere.cli.model_admin import ModelAdmin
    from tuyere.storage.models import registry, versions

    with ModelAdmin.open(data_dir, furnace) as admin, admin.database.connect() as connection:
        file = registry.load(connection, versions.find(connection, admin.entry.id, model).model_id)
    with atomic_write(out) as draft:
        draft.write_bytes(file.to_bytes())
    print_note(f"wrote {out}")


@app.command()
def activate(
    model: Annotated[str, typer.Argument(metavar="ID|MODEL", help="One of the furnace's, or a file written by `fit`.")],
    furnace: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Needed if there are several. Repeatable.")
    ] = None,
    note: Note = "",
    data_dir: options.OptionalDataDir = None,
) -> None:
    """Put a model in service. The one before it goes on scoring until it can take over."""
    from tuyere.bootstrap.backends import open_backend
    from tuyere.bootstrap.kinds import installed_kinds
    from tuyere.cli.model_admin import BY, is_model_id
    from tuyere.cli.model_text import mismatch_lines
    from tuyere.models.kind import require_kind
    from tuyere.models.lifecycle.activation import activate_checked
    from tuyere.models.modelfile import ModelFile
    from tuyere.storage import furnaces
    from tuyere.storage.models import registry, versions
    from tuyere.storage.registration import require_furnace
    from tuyere.trainer.backtest import smoke_test

    kinds = installed_kinds()
    file = None if is_model_id(model) else ModelFile.read(Path(model))
    if file:
        smoke_test(require_kind(kinds, file.manifest.kind), file)
    warnings: list[str] = []
    with open_backend(data_dir) as backend:
        with backend.database.connect() as connection:
            names: Sequence[str | None] = furnace or [None]
            chosen = sorted({require_furnace(connection, name).id for name in names})
        with backend.database.begin() as connection:
            for key in chosen:
                furnaces.lock(connection, key)
            now = datetime.now(UTC)
            for key in chosen:
                if file:
                    version = versions.add(connection, key, file, now, BY)
                else:
                    version = versions.find(connection, key, model)
                activate_checked(connection, kinds, version, now, BY, note)
                manifest = registry.manifest_of(connection, version.model_id)
                warnings += mismatch_lines(connection, kinds, require_furnace(connection, key), manifest)
    print_note(f"{version.model_id} is the {version.kind} model of {listing(chosen)}", *warnings)


@app.command()
def rollback(
    kind: KindName, note: Note = "", furnace: Furnace = None, data_dir: options.OptionalDataDir = None
) -> None:
    """Undo the last activation that has not been undone."""
    from tuyere.cli.model_admin import BY, ModelAdmin
    from tuyere.models.kind import require_kind
    from tuyere.storage.models import promotion

    with ModelAdmin.open(data_dir, furnace) as admin, admin.lock_furnace() as connection:
        require_kind(admin.kinds, kind)
        version = promotion.roll_back(connection, admin.entry.id, kind, datetime.now(UTC), BY, note)
    print_note(f"{version.model_id} is the {kind} model of {version.furnace} again")


@app.command()
def dismiss(model: ModelId, note: Note = "", furnace: Furnace = None, data_dir: options.OptionalDataDir = None) -> None:
    """Decide against a candidate. It is kept."""
    from tuyere.cli.model_admin import BY, ModelAdmin
    from tuyere.storage.models import promotion, versions

    with ModelAdmin.open(data_dir, furnace) as admin, admin.lock_furnace() as connection:
        promotion.dismiss(connection, versions.find(connection, admin.entry.id, model), datetime.now(UTC), BY, note)
    print_note(f"{model} is dismissed")


@app.command("list")
def list_models(furnace: Furnace = None, data_dir: options.OptionalDataDir = None) -> None:
    """Print a furnace's models as CSV, newest first."""
    from tuyere.cli.model_admin import ALL_ROWS, ModelAdmin
    from tuyere.storage.models import registry, versions

    of_version = "model_id", "kind", "number", "standing", "reason", "created_at", "created_by"
    of_manifest = "method", "trained_from", "trained_to"
    with ModelAdmin.open(data_dir, furnace) as admin, admin.database.connect() as connection:
        table = CsvWriter(sys.stdout, admin.entry.time_zone, of_version + of_manifest)
        for version in versions.list_versions(connection, admin.entry.id, None, ALL_ROWS)[0]:
            manifest = registry.manifest_of(connection, version.model_id)
            table.write(
                *(getattr(version, name) for name in of_version), *(getattr(manifest, name) for name in of_manifest)
            )


@app.command()
def show(model: ModelId, furnace: Furnace = None, data_dir: options.OptionalDataDir = None) -> None:
    """Print where a model came from, its data-quality report, its latest comparison and its activations."""
    from tuyere.cli.model_admin import ModelAdmin
    from tuyere.cli.model_text import version_lines

    with ModelAdmin.open(data_dir, furnace) as admin, admin.database.connect() as connection:
        print(*version_lines(connection, admin.kinds, admin.entry, model), sep="\n")


@app.command()
def health(furnace: Furnace = None, data_dir: options.OptionalDataDir = None) -> None:
    """Print how the active models are doing, or how much data the first ones still need."""
    from tuyere.cli.model_admin import ModelAdmin
    from tuyere.cli.model_text import health_lines

    with ModelAdmin.open(data_dir, furnace) as admin, admin.database.connect() as connection:
        print(*health_lines(connection, admin.kinds, admin.entry), sep="\n")


@app.command("jobs")
def list_jobs(furnace: Furnace = None, data_dir: options.OptionalDataDir = None) -> None:
    """Print a furnace's jobs as CSV, newest first."""
    from tuyere.cli.model_admin import ALL_ROWS, ModelAdmin
    from tuyere.storage.models import jobs

    names = "id", "task", "kind", "reason", "asked_at", "asked_by", "state", "progress", "model_id", "problem"
    with ModelAdmin.open(data_dir, furnace) as admin, admin.database.connect() as connection:
        table = CsvWriter(sys.stdout, admin.entry.time_zone, names)
        for job in jobs.list_jobs(connection, admin.entry.id, ALL_ROWS)[0]:
            table.write(*(getattr(job, name) for name in names))


@app.command()
def cancel(
    number: Annotated[int, typer.Argument(metavar="JOB", min=1, max=2**63 - 1)],
    furnace: Furnace = None,
    data_dir: options.OptionalDataDir = None,
) -> None:
    """Stop a job. Only what it has scored of the past is kept."""
    from tuyere.cli.model_admin import ModelAdmin

    with ModelAdmin.open(data_dir, furnace) as admin:
        admin.cancel(number)
