"""The base of the estimators: the shared parameters, the model file, and results as DataFrames."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any, ClassVar, Self
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from tuyere.errors import InputError, Interface, messages_for, suggestion
from tuyere.models.modelfile import FittedModel, ModelFile
from tuyere.notebook.reading import Codes, FilePath, Headings, PlantReader
from tuyere.plant.read_options import ReadOptions
from tuyere.tables.as_written import row_times


# scikit-learn expects estimators to compare by identity.
@dataclass(kw_only=True, repr=False, eq=False)
class Estimator:
    """A fitted estimator has `model_`, that file's `tags_` and `validation_` figures, and the fit's `notes_`.

    It has scikit-learn's interface without its base class, which takes over a second to import.
    """

    _estimator_type: ClassVar[str | None] = None
    _kind: ClassVar[str]
    seed: int = 0
    config: FilePath | None = None
    furnace: str | None = None
    time_zone: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    tag_column: Headings = None
    value_column: Headings = None
    good_quality: Codes = None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **parameters: Any) -> Self:
        for name, value in parameters.items():
            if name not in self.get_params():
                raise InputError(f"there is no parameter {name!r}; {suggestion(name, self.get_params())}")
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = self._defaults()
        texts = {name: repr(value) for name, value in sorted(self.get_params().items())}
        changed = [f"{name}={text}" for name, text in texts.items() if text != repr(defaults[name])]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(self._estimator_type, TargetTags(required=False))

    def fit(self, X: pd.DataFrame, y: None = None) -> Self:
        seed = whole_number(self.seed, "seed", 0, 2**32 - 1)
        # The commands use one thread too, so both give the same model.
        with messages_for(Interface.PYTHON), threadpool_limits(1):
            reader = self._reader()
            return self._set_model(*self._fit_model(reader.read_frame(X), reader, seed))

    def save(self, path: FilePath) -> None:
        """Write the model file, as the command's `fit` does."""
        Path(path).write_bytes(self._model().to_bytes())

    @classmethod
    def load(cls, path: FilePath, **parameters: Any) -> Self:
        """Open a model file. It holds no config, so give `config`, `furnace` and `time_zone` as the data needs."""
        file = ModelFile.read(Path(path), cls._kind)
        saved: dict[str, Any] = {"seed": file.manifest.seed}
        return cls(**saved | cls._saved_parameters(file) | parameters)._set_model(file)

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        """The parameters are those of the constructor, which a user's subclass may replace."""
        parameters = signature(cls).parameters.values()
        return {each.name: each.default for each in parameters if each.kind is not each.VAR_KEYWORD}

    @staticmethod
    def _saved_parameters(file: ModelFile) -> dict[str, Any]:
        """Return the subclass's own parameters, as far as the model file shows them."""
        return {}

    def _fit_model(self, history: pd.DataFrame, reader: PlantReader, seed: int) -> FittedModel:
        raise NotImplementedError

    def _set_model(self, file: ModelFile, notes: Iterable[str] = ()) -> Self:
        self.model_ = file
        self.tags_ = list(file.manifest.tags)
        self.validation_ = dict(file.manifest.validation)
        self.notes_ = list(notes)
        return self

    def _model(self) -> ModelFile:
        if not hasattr(self, "model_"):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"this {type(self).__name__} has no model yet; call `fit`, or use `load`")
        return self.model_

    def _reader(self) -> PlantReader:
        options = {name: getattr(self, name) for name in ReadOptions.model_fields}
        return PlantReader.from_parameters(self.config, self.furnace, self.time_zone, **options)

    def _to_frame(self, rows: Iterable[Sequence[object]], dtypes: Mapping[str, str]) -> pd.DataFrame:
        """Build a frame indexed by its first column. With `dtypes`, even an empty column gets the right dtype."""
        return self._set_dtypes(pd.DataFrame(list(rows), columns=list(dtypes), dtype=object), dtypes)

    def _columns_to_frame(self, columns: Mapping[str, Any], not_floats: Mapping[str, str]) -> pd.DataFrame:
        """Build a frame from the columns of a `score` command, whose times are in UTC."""
        cells = pd.DataFrame(columns)
        dtypes = dict.fromkeys(cells.columns, "float") | dict(not_floats)
        return self._set_dtypes(cells.assign(time=cells["time"].dt.tz_localize("UTC")), dtypes)

    def _set_dtypes(self, cells: pd.DataFrame, dtypes: Mapping[str, str]) -> pd.DataFrame:
        """Give each column its dtype, and make the first one the index."""
        times = pd.DatetimeTZDtype("us", ZoneInfo(self._reader().plant.time_zone))
        words = {name: cells[name].map(str, "ignore") for name, dtype in dtypes.items() if dtype == "str"}  # not enums
        table = cells.assign(**words).astype(
            {name: times if dtype == "time" else dtype for name, dtype in dtypes.items()}
        )
        return table.set_index(next(iter(dtypes)))

    def _align_to_rows(self, table: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
        """Give each row of `frame` the last step that had ended by its time, so that no row looks ahead."""
        reader = self._reader()
        step = pd.Timedelta(seconds=self._model().manifest.step_s)
        times = row_times(frame, ZoneInfo(reader.plant.time_zone), reader.options.date_order)
        latest = table.index.get_indexer(times, method="ffill", tolerance=step - pd.Timedelta(microseconds=1))
        return table.reset_index(drop=True).reindex(np.where(times.isna(), -1, latest)).set_axis(frame.index)


def whole_number(given: object, parameter: str, low: int, high: int) -> int:
    if not isinstance(given, int | np.integer):
        raise TypeError(f"{parameter} must be a whole number, not {type(given).__name__}")
    if not low <= given <= high:
        raise InputError(f"{parameter} == {given}, but must be from {low} to {high}")
    return int(given)


def tags_with_values(history: pd.DataFrame) -> list[str]:
    return list(history.columns[history.notna().any()])
