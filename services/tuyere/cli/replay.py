"""Sending a furnace's history through the services, once."""

import hashlib
import shlex
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
from sqlalchemy import Connection, Engine

from tuyere.bootstrap.data_folder import DATABASE, open_folder, write_to_folder
from tuyere.bootstrap.pipeline import Pipeline
from tuyere.cli.options import FileHistory
from tuyere.errors import InputError
from tuyere.models.modelfile import ModelFile
from tuyere.runtime.console import print_note, progress_bar
from tuyere.storage import furnaces, set_aside
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry
from tuyere.storage.models import promotion, registry
from tuyere.storage.registration import tags_in_service
from tuyere.trainer.backtest import open_model, smoke_test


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
    for model in models:
        smoke_test(model).require(history.present)
    with write_to_folder(folder) as stores:
        pipeline = Pipeline(stores)
        pipeline.catch_up()
        with stores.database.begin() as connection:
            clock = _enrol(connection, history, models, folder)
        pipeline.catch_up()  # a new model may bring back a furnace that was set aside
        _require_in_service(stores.database, history.furnace_id, folder)
        with progress_bar("Replaying") as progress:
            for batch in history.recording(progress, after=clock):
                pipeline.feed(batch)
            pipeline.tidy()
    earlier = history.rows_until(clock) if clock else 0
    print_note(
        f"replayed {history.table.rows - earlier:,} rows as furnace {history.furnace_id}"
        + (f" ({earlier:,} were there already)" if earlier else "")
        + f"; see them with: tuyere serve --data-dir {shlex.quote(str(folder))}"
    )


def _enrol(connection: Connection, history: FileHistory, models: Sequence[ModelFile], folder: Path) -> datetime | None:
    """Register the furnace and its models, and give the time up to which it has history already."""
    furnace, plant = history.furnace_id, history.plant
    before, feed = furnaces.find(connection, furnace), furnaces.feed(connection, furnace)
    recording, clock = _fingerprint(history, models), feed.clock if before and feed else None
    if before and clock:
        if before.time_zone != plant.time_zone:
            raise InputError(f"furnace {furnace} in {folder} keeps {before.time_zone} time; give that --time-zone")
        if before.recording != recording and history.rows_until(clock):
            raise InputError(
                f"{folder} already has furnace {furnace} up to {clock:%Y-%m-%d %H:%M:%S} UTC; "
                "replay later files, or use another --furnace or --data-dir"
            )

    furnaces.register(
        connection, replace(FurnaceEntry.of(plant, furnace, DataOrigin.REPLAY, before), recording=recording)
    )
    for model in models:
        promotion.install(connection, furnace, model, datetime.now(UTC))
    active = [registry.load(connection, manifest.id) for manifest in registry.active(connection, furnace).values()]
    print_note(*(note for file in active for note in open_model(file).require(history.present)))
    if not active:
        print_note("no --monitor-model or --status-model was given, so there will be trends only")
    return clock


def _require_in_service(database: Engine, furnace: str, folder: Path) -> None:
    """Otherwise the history would only be kept, and the replay would end well with no results."""
    with database.connect() as connection:
        entries = [entry for entry in set_aside.all_entries(connection).values() if entry.furnace == furnace]
    if entries:
        service = entries[0].consumer
        raise InputError(
            f"{service} has set {furnace} aside after an error ({entries[0].reason}); give another model, or run "
            f"`tuyere set-aside reset {furnace} {service} --data-dir {shlex.quote(str(folder))}`"
        )


def _fingerprint(history: FileHistory, models: Sequence[ModelFile]) -> str:
    digest = hashlib.sha256(repr([*history.table.tags, *(model.manifest.id for model in models)]).encode())
    for piece in history.table.pieces():
        digest.update(pd.util.hash_pandas_object(piece).to_numpy().tobytes())
    return digest.hexdigest()
