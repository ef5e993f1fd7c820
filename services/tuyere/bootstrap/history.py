"""Sending history through the services: `replay` into a data folder, `publish` to the servers, and `backfill`."""

import hashlib
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import pandas as pd
from sqlalchemy import Connection, Engine

from tuyere.bootstrap.backends import open_backend
from tuyere.bootstrap.data_folder import DATABASE, FolderInUseError, open_folder, write_to_folder
from tuyere.bootstrap.kinds import installed_kinds
from tuyere.bootstrap.pipeline import Pipeline
from tuyere.errors import InputError
from tuyere.ingest.backfill import Backfill, BackfillPeriod, send_and_wait
from tuyere.models.kind import require_kind
from tuyere.models.modelfile import ModelFile
from tuyere.plant.config import Plant
from tuyere.runtime.console import print_note, progress_bar
from tuyere.runtime.retries import retry_on_outage
from tuyere.storage import furnaces, set_aside
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry
from tuyere.storage.models import promotion, registry
from tuyere.storage.registration import require_furnace, require_zone, tags_in_service
from tuyere.streams.log import Appender, publish
from tuyere.tables.file_history import FileHistory
from tuyere.trainer.backtest import smoke_test


def tags_in_folder(folder: Path) -> list[str]:
    if not (folder / DATABASE).exists():
        return []
    with open_folder(folder) as stores, stores.database.connect() as connection:
        return tags_in_service(connection)


def run_replay(history: FileHistory, models: Sequence[ModelFile], folder: Path) -> None:
    """Activate the models and replay the history, or go on with it if this same replay was cut short.

    Results are never rewritten, so whatever would spoil them is refused before anything is stored.
    """
    history.table.require_past(datetime.now(UTC))
    models = sorted(models, key=_kind_order)
    for model in models:
        kind = installed_kinds()[model.manifest.kind]
        if sum(other.manifest.kind == kind.name for other in models) > 1:
            raise InputError(f"more than one {kind.name} model was given; give one of each kind")
        smoke_test(kind, model)
        kind.check_tags(kind.open(model), history.table.present)
    with write_to_folder(folder) as stores:
        Pipeline(stores).catch_up()
        with stores.database.begin() as connection:
            clock = _register(connection, history, models, folder)
        pipeline = Pipeline(stores)  # a new one, which has not cached the furnace's earlier settings
        pipeline.catch_up()  # a new model may bring back a furnace that was set aside
        _require_not_set_aside(stores.database, history.furnace_id, folder)
        with progress_bar("Replaying") as progress:
            for batch in history.batches(progress, after=clock):
                pipeline.feed(batch)
            pipeline.run_maintenance()
    earlier = history.rows_until(clock) if clock else 0
    print_note(
        f"replayed {history.table.rows - earlier:,} rows as furnace {history.furnace_id}"
        + (f" ({earlier:,} were there already)" if earlier else "")
        + f"; see them with: tuyere serve --data-dir {shlex.quote(str(folder))}"
    )


def publish_history(history: FileHistory, log: Appender, database: Engine, *, check_zone: bool) -> None:
    """Append the history of a registered furnace to the log, for the running services to process."""
    history.table.require_past(datetime.now(UTC))
    with database.connect() as connection:
        entry = require_furnace(connection, history.furnace_id)
        feed = furnaces.feed(connection, entry.id)
    if check_zone:
        require_zone(entry, history.plant)
    with progress_bar("Publishing") as progress:
        for batch in history.batches(progress):
            retry_on_outage(partial(publish, log, batch))
    print_note(f"published {history.table.rows:,} rows as furnace {entry.id}")
    if feed and feed.clock and (late := history.rows_until(feed.clock)):
        print_note(f"{late:,} of them are not after {feed.clock:%Y-%m-%d %H:%M:%S} UTC, so are archived but not scored")


@contextmanager
def open_backfill(folder: Path | None, plant: Plant, period: BackfillPeriod) -> Iterator[Backfill]:
    """Open a backfill into a data folder, or else the servers. If no process has the folder, run its consumers here."""
    with ExitStack() as opened:
        try:
            stores = opened.enter_context(write_to_folder(folder)) if folder else None
        except FolderInUseError:
            stores = None
        if stores:
            pipeline = Pipeline(stores)
            yield Backfill(plant, period, stores.database, pipeline.feed, may_add_furnaces=True)
            pipeline.run_maintenance()
        else:
            backend = opened.enter_context(open_backend(folder))
            yield Backfill(plant, period, backend.database, partial(send_and_wait, backend), may_add_furnaces=False)


def _kind_order(model: ModelFile) -> int:
    """A replay that is run again is the same one, in whatever order its models are given."""
    kinds = installed_kinds()
    return list(kinds).index(require_kind(kinds, model.manifest.kind).name)


def _register(
    connection: Connection, history: FileHistory, models: Sequence[ModelFile], folder: Path
) -> datetime | None:
    """Register the furnace and its models, and return the time up to which it already has history."""
    furnace = history.furnace_id
    before = furnaces.find(connection, furnace)
    feed = furnaces.feed(connection, furnace)
    clock = feed.clock if before and feed else None
    fingerprint = _fingerprint(history, models)
    if before and clock:
        if before.time_zone != history.plant.time_zone:
            raise InputError(f"furnace {furnace} in {folder} keeps {before.time_zone} time; give that --time-zone")
        if before.recording != fingerprint and history.rows_until(clock):
            raise InputError(
                f"{folder} already has furnace {furnace} up to {clock:%Y-%m-%d %H:%M:%S} UTC; "
                "replay later files, or use another --furnace or --data-dir"
            )

    entry = FurnaceEntry.of(history.plant, furnace, DataOrigin.REPLAY, before)
    if before and history.plant.model_fields_set <= {"time_zone"}:  # there is no config
        entry = replace(before, time_zone=entry.time_zone, source=entry.source)
    elif before and (entry.tags, entry.settings, entry.shifts) != (before.tags, before.settings or {}, before.shifts):
        print_note(f"furnace {furnace} had other tags, limits or settings; it now has those of this config")
    furnaces.register(connection, replace(entry, recording=fingerprint))
    for model in models:
        promotion.install(connection, furnace, model, datetime.now(UTC))
    active = registry.active(connection, furnace)
    for name, kind in installed_kinds().items():
        if name in active:
            print_note(*kind.check_tags(kind.open(registry.load(connection, active[name].id)), history.table.present))
    if not active:
        print_note("no --model was given, so there will be trends only")
    return clock


def _require_not_set_aside(database: Engine, furnace: str, folder: Path) -> None:
    """The messages of a furnace that is set aside are only kept, so the replay would succeed with no results."""
    with database.connect() as connection:
        entries = [entry for entry in set_aside.all_entries(connection).values() if entry.furnace == furnace]
    if entries:
        service = entries[0].consumer
        raise InputError(
            f"{service} has set {furnace} aside after an error ({entries[0].reason}); give another model, or run "
            f"`tuyere set-aside reset {furnace} {service} --data-dir {shlex.quote(str(folder))}`"
        )


def _fingerprint(history: FileHistory, models: Sequence[ModelFile]) -> str:
    """A hash by which the same replay is recognised when it is run again."""
    digest = hashlib.sha256(repr([*history.table.tags, *(model.manifest.id for model in models)]).encode())
    for piece in history.table.pieces():
        digest.update(pd.util.hash_pandas_object(piece).to_numpy().tobytes())
    return digest.hexdigest()
