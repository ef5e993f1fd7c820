"""The fault monitor as an outlier detector."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any, Self

import pandas as pd
from sklearn.base import OutlierMixin

from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import DEFAULT_EPOCHS, DEFAULT_METHOD, MonitorMethod
from tuyere.detection.model import open_monitor
from tuyere.errors import InputError, Interface, messages_for
from tuyere.hearth.band import HearthTargets
from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import Alarm, Caution, Result, Verdict
from tuyere.models.modelfile import FittedModel, ModelFile
from tuyere.monitor.service import MonitorStep
from tuyere.notebook.estimator import Estimator, present, whole_number
from tuyere.notebook.messages import warn
from tuyere.notebook.reading import Codes, FilePath, Headings, Reader, one_of
from tuyere.plant.states import SCORED_STATES, State
from tuyere.reports.monitor_table import COLUMNS, spacing_notes, verdict_row
from tuyere.reports.wording import grounds, leading_tags, reading
from tuyere.streams.service import run_offline

_STEPS = dict.fromkeys(COLUMNS, "str") | {
    "time": "time",
    "statistic": "float",
    "limit": "float",
    "exceeded": "boolean",
    "alarm": "boolean",
    "caution": "boolean",
    "caution_level": "float",
}
_ALARMS = {
    "raised_at": "time",
    "ended_at": "time",
    "ended_by": "str",
    "condition": "str",
    "peak": "float",
    "leading": "str",
    "evidence": "str",
}
_CAUTIONS = {"raised_at": "time", "ended_at": "time", "causes": "str", "peak": "float", "evidence": "str"}


class FaultMonitor(OutlierMixin, Estimator):  # type: ignore[misc]
    """Learns a furnace's normal running, and says when it leaves that. The parameters are `tuyere monitor fit`'s.

    Each call starts afresh, and knows nothing from before its `X`. Data that will not do raises InputError.
    """

    _kind = "monitor"

    def __init__(
        self,
        *,
        method: str = DEFAULT_METHOD.value,
        step: str | timedelta | None = None,
        epochs: int = DEFAULT_EPOCHS,
        seed: int = 0,
        config: FilePath | None = None,
        furnace: str | None = None,
        time_zone: str | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
        tag_column: Headings = None,
        value_column: Headings = None,
        good_quality: Codes = None,
    ) -> None:
        self.method, self.step, self.epochs, self.seed = method, step, epochs, seed
        self.config, self.furnace, self.time_zone, self.date_order = config, furnace, time_zone, date_order
        self.encoding = encoding
        self.tag_column = tag_column
        self.value_column = value_column
        self.good_quality = good_quality

    def fit(self, X: pd.DataFrame, y: None = None) -> Self:
        method, epochs = one_of(MonitorMethod, self.method, "method"), whole_number(self.epochs, "epochs", 1, 1000)
        step = None if self.step is None else _step_length(self.step)

        def learn(history: pd.DataFrame, reader: Reader, seed: int) -> FittedModel:
            return fit_monitor(
                history, reader.plant, reader.furnace, method=method, step=step, epochs=epochs, seed=seed
            )

        return self._fit(X, learn)

    def score_table(self, X: pd.DataFrame) -> pd.DataFrame:
        """A row for each step, as `tuyere monitor score` writes it, by time."""
        return self._table((verdict_row(each) for each in self._results(X) if isinstance(each, Verdict)), _STEPS)

    def alarms(self, X: pd.DataFrame) -> pd.DataFrame:
        """A row for each alarm, by when it was raised. One that stands at the end has no `ended_at`."""
        latest = {each.raised_at: each for each in self._results(X) if isinstance(each, Alarm)}
        return self._table(map(_alarm_row, latest.values()), _ALARMS).sort_index()

    def cautions(self, X: pd.DataFrame) -> pd.DataFrame:
        """A row for each caution, by when it was raised. One that stands at the end has no `ended_at`."""
        latest = {each.raised_at: each for each in self._results(X) if isinstance(each, Caution)}
        return self._table(map(_caution_row, latest.values()), _CAUTIONS)

    def predict(self, X: pd.DataFrame) -> pd.Series:
        """For each row of `X`: 1 if normal or only under a caution, -1 in alarm, and 0 if the monitor cannot tell."""
        steps = self._by_row(self.score_table(X), X)
        return steps["state"].eq(State.NORMAL).astype(int).mask(steps["alarm"].fillna(False), -1).rename(None)

    def decision_function(self, X: pd.DataFrame) -> pd.Series:
        """For each row of `X`, the limit less the statistic: negative beyond it, and NaN if the monitor cannot tell."""
        steps = self._by_row(self.score_table(X), X)
        return (steps["limit"] - steps["statistic"]).where(steps["state"].isin(SCORED_STATES))

    @staticmethod
    def _options(file: ModelFile) -> dict[str, Any]:
        return {"step": timedelta(seconds=file.manifest.step_s)}

    def _results(self, frame: pd.DataFrame) -> Iterator[Result]:
        model = open_monitor(self._model())
        with messages_for(Interface.PYTHON):
            reader = self._reader()
            history = reader.frame(frame, model.manifest.tags)
            warn(*model.require(present(history)), *spacing_notes(model, history))
        targets = HearthTargets.of(reader.plant, reader.furnace)
        monitor = MonitorStep({reader.furnace_id: model}, targets=lambda _: targets)
        return run_offline(monitor, to_message_batches(history, reader.plant, reader.furnace_id))


def _step_length(given: str | timedelta) -> timedelta:
    with suppress(ValueError):
        seconds = pd.Timedelta(given).total_seconds()
        if seconds.is_integer() and 1 <= seconds <= 86_400:
            return timedelta(seconds=seconds)
    raise InputError(f"step cannot be {given!r}; give whole seconds up to a day, such as '10s' or '1min'")


def _alarm_row(alarm: Alarm) -> tuple[object, ...]:
    condition, clues = (alarm.diagnosis.condition, alarm.diagnosis.evidence) if alarm.diagnosis else (None, [])
    leading = ";".join(leading_tags(alarm))
    evidence = "; ".join(f"{clue.tag} {reading(clue)}" for clue in clues)
    return alarm.raised_at, alarm.ended_at, alarm.ended_by, condition, alarm.peak, leading, evidence


def _caution_row(caution: Caution) -> tuple[object, ...]:
    causes = ";".join(reason.cause for reason in caution.reasons)
    return caution.raised_at, caution.ended_at, causes, caution.peak, grounds(caution)
