"""The status index and its forecast as an estimator."""

from typing import Any, Self

import pandas as pd

from tuyere.errors import Interface, messages_for
from tuyere.evaluation import Allowances
from tuyere.messages.recording import to_message_batches
from tuyere.models.modelfile import FittedModel, ModelFile
from tuyere.notebook.estimator import Estimator, present, whole_number
from tuyere.notebook.messages import warn
from tuyere.notebook.reading import Codes, FilePath, Headings, Reader, one_of
from tuyere.reports.status_table import Issued
from tuyere.scoring.choices import DEFAULT_HORIZON_H, DEFAULT_METHOD, MAX_HORIZON_H, StatusMethod
from tuyere.scoring.fitting import fit_status
from tuyere.scoring.model import StatusModel
from tuyere.status.service import StatusStep
from tuyere.streams.service import run_offline

_NOT_FLOATS = {"time": "time", "grade": "str", "state": "str", "oldest_min": "Int64", "missing": "str"}


class StatusIndex(Estimator):
    """Grades each hour, and forecasts the index `horizon` hours on. The parameters are `tuyere status fit`'s.

    Each call starts afresh, and knows nothing from before its `X`. Data that will not do raises InputError.
    """

    _kind = "status"

    def __init__(
        self,
        *,
        method: str = DEFAULT_METHOD.value,
        horizon: int = DEFAULT_HORIZON_H,
        events: FilePath | None = None,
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
        self.method, self.horizon, self.events, self.seed = method, horizon, events, seed
        self.config, self.furnace, self.time_zone, self.date_order = config, furnace, time_zone, date_order
        self.encoding = encoding
        self.tag_column = tag_column
        self.value_column = value_column
        self.good_quality = good_quality

    def fit(self, X: pd.DataFrame, y: None = None) -> Self:
        method = one_of(StatusMethod, self.method, "method")
        horizon = whole_number(self.horizon, "horizon", 1, MAX_HORIZON_H)

        def learn(history: pd.DataFrame, reader: Reader, seed: int) -> FittedModel:
            stoppages = Allowances().stoppages(reader.events(self.events) if self.events else [])
            study = fit_status(
                history, reader.plant, reader.furnace, method=method, horizon_h=horizon, stoppages=stoppages, seed=seed
            )
            return FittedModel(study.file, study.notes)

        return self._fit(X, learn)

    def score_table(self, X: pd.DataFrame) -> pd.DataFrame:
        """A row for each hour, as `tuyere status score` writes it, by time."""
        model = StatusModel.from_file(self._model())
        with messages_for(Interface.PYTHON):
            reader = self._reader()
            history = reader.frame(X, model.manifest.tags)
            warn(*model.require(present(history)))
        batches = to_message_batches(history, reader.plant, reader.furnace_id)
        issued = Issued.of(model, run_offline(StatusStep({reader.furnace_id: model}), batches))
        return self._table(map(issued.row, issued.hours), dict.fromkeys(issued.columns, "float") | _NOT_FLOATS)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """For each row of `X`, the index and its factors for the last full hour. NaN if that was not graded."""
        return self._by_row(self.score_table(X).filter(regex="^index$|^factor_"), X)

    def predict(self, X: pd.DataFrame) -> pd.Series:
        """For each row of `X`, the forecast that was issued at the last full hour. NaN if there was none."""
        return self._by_row(self.score_table(X), X)["forecast"]

    @staticmethod
    def _options(file: ModelFile) -> dict[str, Any]:
        return {"horizon": StatusModel.from_file(file).settings.forecasts[0].horizon_h}
