"""Turning aligned hours into the statuses that are stored and shown."""

from collections.abc import Sequence
from math import nan

import numpy as np

from tuyere.messages.results import HourStatus
from tuyere.messages.rounding import round_decimals, round_significant_array
from tuyere.messages.sparse import rows_to_dicts
from tuyere.models.modelfile import Array
from tuyere.plant.states import Grade, State
from tuyere.scoring.aligned_hours import AlignedHours
from tuyere.scoring.columns import Columns, to_table
from tuyere.scoring.model import StatusModel


class GradedHours:
    """Hours as one model grades them. `index` is NaN in those that it cannot."""

    def __init__(self, model: StatusModel, hours: AlignedHours) -> None:
        self._model = model
        self._hours = hours
        self._score = model.settings.index.score(hours.values, hours.lost, hours.levels)
        self.index = round_significant_array(np.where(hours.usable, self._score.index, nan))

    def statuses(self, furnace: str, first_index: Array) -> list[HourStatus]:
        hours = self._hours
        formula = self._model.settings.index
        model_id = self._model.manifest.id
        tags = list(formula.parameters)
        completeness = round_decimals(np.where(hours.usable, formula.completeness_of(hours.values), nan), 3)
        ages_s = {
            tag: np.where(np.isnan(column.value), nan, (hours.ends - column.sampled_at) / 1e6)
            for tag, column in hours.analyses.items()
        }
        rows = zip(
            hours.times,
            hours.obstacles,
            *map(with_none, (self.index, first_index, completeness)),
            self._points(self._score.factors),
            self._points(self._score.parameters),
            rows_to_dicts(tags, round_significant_array(self._table(hours.values, tags, hours.usable))),
            rows_to_dicts(tags, self._table(ages_s, tags, hours.usable)),
            strict=True,
        )
        return [
            HourStatus(
                furnace=furnace,
                time=time,
                model_id=model_id,
                state=obstacle or (State.INCOMPLETE if index is None else State.GRADED),
                index=index,
                grade=None if index is None else Grade.of(index),
                first_index=first,
                completeness=share,
                factors=factors,
                parameters=parameters,
                values=values,
                ages_s=ages,
                missing=[] if obstacle else [tag for tag in tags if tag not in values],
            )
            for time, obstacle, index, first, share, factors, parameters, values, ages in rows
        ]

    def _points(self, points: Columns) -> list[dict[str, float]]:
        names = list(points)
        return rows_to_dicts(names, round_decimals(self._table(points, names, ~np.isnan(self.index)), 4))

    def _table(self, columns: Columns, names: Sequence[str], shown: Array) -> Array:
        return np.where(shown[:, None], to_table(columns, names, len(shown)), nan)


def with_none(values: Array) -> list[float | None]:
    """Return the values as a list, with None in place of NaN."""
    return list(np.where(np.isnan(values), np.array(None), values).tolist())
