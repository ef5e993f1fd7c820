"""The fault monitor as an outlier detector."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from tuyere.detection.method import DEFAULT_EPOCHS, DEFAULT_METHOD, MonitorMethod
from tuyere.detection.model import open_monitor
from tuyere.errors import InputError, Interface, messages_for
from tuyere.evaluation.trace import Trace
from tuyere.hearth.band import HearthTargets
from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import Alarm, Caution, Result, Verdicts
from tuyere.models.modelfile import FittedModel, ModelFile
from tuyere.monitor.service import MonitorStep
from tuyere.notebook.estimator import Estimator, tags_with_values, whole_number
from tuyere.notebook.reading import PlantReader, parse_choice, warn
from tuyere.plant.states import SCORED_STATES, State
from tuyere.reports.formatting import format_clue, format_reasons, leading_tags
from tuyere.reports.monitor_table import COLUMNS, spacing_notes, verdict_columns
from tuyere.streams.service import run_offline

_STEP_DTYPES = dict.fromkeys(COLUMNS, "str") | {
    "time": "time",
    "statistic": "float",
    "limit": "float",
    "exceeded": "boolean",
    "alarm": "boolean",
    "caution": "boolean",
    "caution_level": "float",
}
_ALARM_DTYPES = {
    "raised_at": "time",
    "ended_at": "time",
    "ended_by": "str",
    "condition": "str",
    "peak": "float",
    "leading": "str",
    "evidence": "str",
}
_CAUTION_DTYPES = {"raised_at": "time", "ended_at": "time", "causes": "str", "peak": "float", "evidence": "str"}


@dataclass(kw_only=True, repr=False, eq=False)
class FaultMonitor(Estimator):
    """Learns a furnace's normal operation, and detects departures from it. See `tuyere monitor fit` for parameters.

    Each call is independent, and knows nothing from before its `X`. Unusable data raises InputError.
    """

    _estimator_type = "outlier_detector"
    _kind = "monitor"
    method: str = DEFAULT_METHOD.value
    step: str | timedelta | None = None
    epochs: int = DEFAULT_EPOCHS

    def score_table(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return the table that `tuyere monitor score` writes, indexed by time."""
        batches = [verdict_columns(result) for result in self._results(X) if isinstance(result, Verdicts)]
        if not batches:
            return self._to_frame([], _STEP_DTYPES)
        cells = pd.DataFrame(dict(zip(COLUMNS, map(np.concatenate, zip(*batches, strict=True)), strict=True)))
        return self._set_dtypes(cells.assign(time=cells["time"].dt.tz_localize("UTC")), _STEP_DTYPES)

    def alarms(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return a row for each alarm, indexed by `raised_at`. One that is still active has no `ended_at`."""
        return self._to_frame(map(_alarm_row, Trace.of(self._results(X)).alarms), _ALARM_DTYPES)

    def cautions(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return a row for each caution, indexed by `raised_at`. One that is still active has no `ended_at`."""
        return self._to_frame(map(_caution_row, Trace.of(self._results(X)).cautions), _CAUTION_DTYPES)

    def predict(self, X: pd.DataFrame) -> pd.Series:
        """Return for each row of `X`: 1 if normal or only under a caution, -1 in alarm, and 0 if unknown."""
        steps = self._align_to_rows(self.score_table(X), X)
        return steps["state"].eq(State.NORMAL).astype(int).mask(steps["alarm"].fillna(False), -1).rename(None)

    def fit_predict(self, X: pd.DataFrame, y: None = None) -> pd.Series:
        return self.fit(X).predict(X)

    def decision_function(self, X: pd.DataFrame) -> pd.Series:
        """Return the limit minus the statistic for each row of `X`: negative beyond the limit, and NaN if unknown."""
        steps = self._align_to_rows(self.score_table(X), X)
        return (steps["limit"] - steps["statistic"]).where(steps["state"].isin(SCORED_STATES))

    @staticmethod
    def _saved_parameters(file: ModelFile) -> dict[str, Any]:
        return {"method": file.manifest.method, "step": timedelta(seconds=file.manifest.step_s)}

    def _fit_model(self, history: pd.DataFrame, reader: PlantReader, seed: int) -> FittedModel:
        from tuyere.detection.fitting import fit_monitor  # scoring does without its libraries

        method = parse_choice(MonitorMethod, self.method, "method")
        epochs = whole_number(self.epochs, "epochs", 1, 1000)
        step = None if self.step is None else _parse_step(self.step)
        return fit_monitor(history, reader.plant, reader.furnace, method=method, step=step, epochs=epochs, seed=seed)

    def _results(self, frame: pd.DataFrame) -> Iterator[Result]:
        model = open_monitor(self._model())
        with messages_for(Interface.PYTHON):
            reader = self._reader()
            history = reader.read_frame(frame, model.manifest.tags)
            warn(*model.require(tags_with_values(history)), *spacing_notes(model, history))
        targets = HearthTargets.of(reader.plant, reader.furnace)
        monitor = MonitorStep({reader.furnace_id: model}, targets=lambda _: targets)
        return run_offline(monitor, to_message_batches(history, reader.plant, reader.furnace_id))


def _parse_step(given: str | timedelta) -> timedelta:
    with suppress(ValueError):
        seconds = pd.Timedelta(given).total_seconds()
        if seconds.is_integer() and 1 <= seconds <= 86_400:
            return timedelta(seconds=seconds)
    raise InputError(f"step cannot be {given!r}; give whole seconds up to a day, such as '10s' or '1min'")


def _alarm_row(alarm: Alarm) -> tuple[object, ...]:
    condition = alarm.diagnosis.condition if alarm.diagnosis else None
    clues = alarm.diagnosis.evidence if alarm.diagnosis else []
    leading = ";".join(leading_tags(alarm))
    evidence = "; ".join(f"{clue.tag} {format_clue(clue)}" for clue in clues)
    return alarm.raised_at, alarm.ended_at, alarm.ended_by, condition, alarm.peak, leading, evidence


def _caution_row(caution: Caution) -> tuple[object, ...]:
    causes = ";".join(reason.cause for reason in caution.reasons)
    return caution.raised_at, caution.ended_at, causes, caution.peak, format_reasons(caution)
