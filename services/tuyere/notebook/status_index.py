"""The status index and its forecast as an estimator."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from tuyere.errors import Interface, messages_for
from tuyere.evaluation import Allowances
from tuyere.messages.recording import to_message_batches
from tuyere.models.modelfile import FittedModel, ModelFile
from tuyere.notebook.estimator import Estimator, tags_with_values, whole_number
from tuyere.notebook.reading import FilePath, PlantReader, parse_choice, warn
from tuyere.reports.status_table import StatusTable
from tuyere.scoring.choices import DEFAULT_HORIZON_H, DEFAULT_METHOD, MAX_HORIZON_H, StatusMethod
from tuyere.scoring.model import StatusModel
from tuyere.status.service import StatusStep
from tuyere.streams.service import run_offline

_NOT_FLOATS = {"time": "time", "grade": "str", "state": "str", "oldest_min": "Int64", "missing": "str"}


@dataclass(kw_only=True, repr=False, eq=False)
class StatusIndex(Estimator):
    """Grades each hour, and forecasts the index `horizon` hours ahead. See `tuyere status fit` for parameters.

    Each call is independent, and knows nothing from before its `X`. Unusable data raises InputError.
    """

    _kind = "status"
    method: str = DEFAULT_METHOD.value
    horizon: int = DEFAULT_HORIZON_H
    events: FilePath | None = None

    def score_table(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return the table that `tuyere status score` writes, indexed by time."""
        model = StatusModel.from_file(self._model())
        with messages_for(Interface.PYTHON):
            reader = self._reader()
            history = reader.read_frame(X, model.manifest.tags)
            warn(*model.require(tags_with_values(history)))
        batches = to_message_batches(history, reader.plant, reader.furnace_id)
        issued = StatusTable.of(model, run_offline(StatusStep({reader.furnace_id: model}), batches))
        return self._columns_to_frame(issued.columns(), _NOT_FLOATS)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return for each row of `X` the index and factors of the last full hour, or NaN if that was not graded."""
        return self._align_to_rows(self.score_table(X).filter(regex="^index$|^factor_"), X)

    def predict(self, X: pd.DataFrame) -> pd.Series:
        """Return for each row of `X` the forecast issued at the last full hour, or NaN if there was none."""
        return self._align_to_rows(self.score_table(X), X)["forecast"]

    def _fit_model(self, history: pd.DataFrame, reader: PlantReader, seed: int) -> FittedModel:
        from tuyere.scoring.fitting import fit_status  # scoring does without its libraries

        method = parse_choice(StatusMethod, self.method, "method")
        horizon = whole_number(self.horizon, "horizon", 1, MAX_HORIZON_H)
        stoppages = Allowances().stoppages(reader.read_events(self.events) if self.events else [])
        result = fit_status(
            history, reader.plant, reader.furnace, method=method, horizon_h=horizon, stoppages=stoppages, seed=seed
        )
        return FittedModel(result.file, result.notes)

    @staticmethod
    def _saved_parameters(file: ModelFile) -> dict[str, Any]:
        return {"method": file.manifest.method, "horizon": StatusModel.from_file(file).settings.forecasts[0].horizon_h}
