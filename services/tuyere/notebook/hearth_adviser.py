"""The hearth model as an estimator."""

from dataclasses import dataclass

import pandas as pd

from tuyere.advice.hours import KIND
from tuyere.advice.model import HearthModel
from tuyere.adviser.offline import score_hours
from tuyere.errors import Interface, messages_for
from tuyere.messages.recording import to_message_batches
from tuyere.models.modelfile import FittedModel
from tuyere.notebook.estimator import Estimator, tags_with_values
from tuyere.notebook.reading import PlantReader, warn
from tuyere.reports.hearth_table import hearth_columns

_NOT_FLOATS = {"time": "time", "state": "str", "reason": "str", "limit": "str"}


@dataclass(kw_only=True, repr=False, eq=False)
class HearthAdviser(Estimator):
    """Gives the hearth's state, its course and advice for each hour. No plant has tried the advice.

    Each call is independent, and knows nothing from before its `X`. Unusable data raises InputError.
    """

    _kind = KIND

    def score_table(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return the table that `tuyere hearth score` writes, indexed by time."""
        model = HearthModel.from_file(self._model())
        with messages_for(Interface.PYTHON):
            reader = self._reader()
            history = reader.read_frame(X, model.manifest.tags)
            warn(*model.require(tags_with_values(history)))
        batches = to_message_batches(history, reader.plant, reader.furnace_id)
        hours = score_hours(model, reader.plant, reader.furnace_id, reader.furnace, batches)
        return self._columns_to_frame(hearth_columns(hours), _NOT_FLOATS)

    def predict(self, X: pd.DataFrame) -> pd.Series:
        """Return for each row of `X` the level that was forecast at the last full hour, or NaN if none was."""
        return self._align_to_rows(self.score_table(X), X)["forecast"]

    def _fit_model(self, history: pd.DataFrame, reader: PlantReader, seed: int) -> FittedModel:
        from tuyere.advice.fitting import fit_hearth  # scoring does without its libraries

        return fit_hearth(history, reader.plant, reader.furnace)
