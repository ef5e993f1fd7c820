"""The monitor's live step, run over files."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd

from tuyere.detection.hearth_alarm import check_hearth_targets
from tuyere.detection.interface import MonitorModel
from tuyere.hearth.band import HEARTH_TAGS, HearthTargets
from tuyere.messages.results import Result
from tuyere.monitor.service import MonitorStep
from tuyere.reports.monitor_table import spacing_notes
from tuyere.streams.service import run_offline
from tuyere.tables.file_history import FileHistory


@dataclass(frozen=True)
class MonitorRun:
    model: MonitorModel
    history: FileHistory

    @property
    def _targets(self) -> HearthTargets:
        return HearthTargets.of(self.history.plant, self.history.furnace)

    def check(self) -> list[str]:
        """Return notes on how the files suit the model. Raises InputError if it cannot score them."""
        return [
            *self.model.require(self.history.table.present),
            *spacing_notes(self.model, next(self.history.table.pieces())),
            *check_hearth_targets(self.model, self._targets),
        ]

    def results(self, progress: Callable[[float], None]) -> Iterator[Result]:
        targets = self._targets
        monitor = MonitorStep({self.history.furnace_id: self.model}, targets=lambda _: targets)
        return run_offline(monitor, self.history.batches(progress))

    def casts(self) -> pd.DataFrame:
        return pd.concat([piece.filter(list(HEARTH_TAGS)).dropna(how="all") for piece in self.history.table.pieces()])

    def caveats(self) -> list[str]:
        """Return the reasons why a back-test on these files would make the model look better than it is."""
        manifest = self.model.manifest
        rows_to_training_end = self.history.rows_until(manifest.trained_to - self.model.inputs.step)
        if rows_to_training_end > self.history.rows_until(manifest.trained_from):
            return ["the files overlap the model's training period, so expect more false alarms in service"]
        return []
