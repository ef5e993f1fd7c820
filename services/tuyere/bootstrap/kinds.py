"""The model kinds. Each has a scoring service of the same name, which reads the log."""

from functools import partial
from typing import Any

from sqlalchemy import Engine

from tuyere.hearth.band import NO_TARGETS, HearthTargets
from tuyere.storage import furnaces
from tuyere.storage.history import summary_settings
from tuyere.storage.models.active import ActiveModelCache
from tuyere.streams.log import MessageLog
from tuyere.streams.runner import Runner


def kind_names() -> list[str]:
    return ["monitor", "status"]


def build_runner(name: str, log: MessageLog, database: Engine) -> Runner[Any]:
    """Build the runner of one kind's scoring service."""
    if name == "monitor":
        from tuyere.detection.model import open_monitor
        from tuyere.monitor.service import MonitorStep

        monitors = ActiveModelCache(database, ("monitor", open_monitor))
        return Runner(MonitorStep(monitors.models, monitors.stored, partial(_hearth_targets, database)), log, monitors)

    from tuyere.scoring.model import StatusModel
    from tuyere.status.service import StatusStep

    indexes = ActiveModelCache(database, ("status", StatusModel.from_file))
    # Its results come by the hour, so it can collect messages for longer.
    return Runner(StatusStep(indexes.models, indexes.stored), log, indexes, poll_wait_s=1)


def _hearth_targets(database: Engine, furnace: str) -> HearthTargets:
    """Read them for each batch, so that a change of the config needs no restart."""
    with database.connect() as connection:
        entry = furnaces.find(connection, furnace)
    return HearthTargets.of(summary_settings.from_entry(entry)[0], entry.furnace) if entry else NO_TARGETS
