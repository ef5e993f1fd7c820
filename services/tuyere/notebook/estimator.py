"""What both estimators share: their model file, and the way between DataFrames and a service's step."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from tuyere import tables
from tuyere.errors import Interface, messages_for
from tuyere.models.modelfile import FittedModel, ModelFile
from tuyere.notebook.reading import FilePath, Reader


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Once fitted it has `model_`, with that file's `tags_` and `validation_` figures, and the fit's `notes_`."""

    _kind: ClassVar[str]
    model_: ModelFile
    seed: int
    config: FilePath | None
    furnace: str | None
    time_zone: str | None

    def save(self, path: FilePath) -> None:
        """Write the model file, as the command's `fit` does."""
        Path(path).write_bytes(self._model().to_bytes())

    @classmethod
    def load(cls, path: FilePath, **parameters: Any) -> Self:
        """Open a model file. It holds no config, so give `config`, `furnace` and `time_zone` as the data needs."""
        file = ModelFile.read(Path(path), cls._kind)
        loaded = cls(**{"method": file.manifest.method, "seed": file.manifest.seed} | cls._options(file) | parameters)
        return loaded._keep(file)

    @staticmethod
    def _options(file: ModelFile) -> dict[str, Any]:
        """Its own kind's parameters, as far as the file shows them."""
        raise NotImplementedError

    def _fit(self, frame: pd.DataFrame, learn: Callable[[pd.DataFrame, Reader, int], FittedModel]) -> Self:
        seed = whole_number(self.seed, "seed", 0, 2**32 - 1)
        # One thread, as the commands have, so that both give the same model.
        with messages_for(Interface.PYTHON), threadpool_limits(1):
            reader = self._reader()
            return self._keep(*learn(reader.frame(frame), reader, seed))

    def _keep(self, file: ModelFile, notes: Iterable[str] = ()) -> Self:
        self.model_, self.tags_, self.validation_ = file, [*file.manifest.tags], {**file.manifest.validation}
        self.notes_ = list(notes)
        return self

    def _model(self) -> ModelFile:
        check_is_fitted(self)
        return self.model_

    def _reader(self) -> Reader:
        options = {name: getattr(self, name) for name in tables.ReadOptions.model_fields}
        return Reader.of(self.config, self.furnace, self.time_zone, **options)

    def _table(self, rows: Iterable[Sequence[object]], kinds: Mapping[str, str]) -> pd.DataFrame:
        """Indexed by its first column. `kinds` has each column's dtype, so that one with no value keeps it."""
        times = pd.DatetimeTZDtype("us", ZoneInfo(self._reader().plant.time_zone))
        cells = pd.DataFrame(list(rows), columns=list(kinds), dtype=object)
        words = {name: cells[name].map(str, "ignore") for name, kind in kinds.items() if kind == "str"}  # not enums
        table = cells.assign(**words).astype({name: times if kind == "time" else kind for name, kind in kinds.items()})
        return table.set_index(next(iter(kinds)))

    def _by_row(self, table: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
        """For each row of the frame, the step that had last ended by its time, so that none looks ahead."""
        reader, step = self._reader(), pd.Timedelta(seconds=self._model().manifest.step_s)
        times = tables.row_times(frame, ZoneInfo(reader.plant.time_zone), reader.options.date_order)
        latest = table.index.get_indexer(times, method="ffill", tolerance=step - pd.Timedelta(microseconds=1))
        return table.reset_index(drop=True).reindex(np.where(times.isna(), -1, latest)).set_axis(frame.index)


def whole_number(given: object, parameter: str, least: int, most: int) -> int:
    return int(check_scalar(given, parameter, (int, np.integer), min_val=least, max_val=most))


def present(history: pd.DataFrame) -> list[str]:
    """The tags that have any value."""
    return list(history.columns[history.notna().any()])
