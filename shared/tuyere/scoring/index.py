"""The status index: points from each parameter, gathered into factors, summed."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import nan

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from tuyere.hearth.band import SILICON, TEMPERATURE
from tuyere.models.modelfile import Array
from tuyere.plant.states import GOOD_ABOVE, POOR_BELOW
from tuyere.scoring.columns import or_else

WIND = "blast_volume"

# By tag, one value or one for each hour. NaN is none.
Values = Mapping[str, ArrayLike]

# Parameters that a wind cut improves keep all their gains down to the first share of the usual wind, and none below
# the second.
FULL_CREDIT = 0.97
NO_CREDIT = 0.9
_ZERO = np.zeros(())


class Parameter(BaseModel):
    """How a tag is standardised: clipped to `lowest` and `highest`, and counted in `deviation`s from `centre`."""

    centre: float
    deviation: float
    lowest: float
    highest: float

    def z(self, value: ArrayLike) -> Array:
        return (np.maximum(self.lowest, np.minimum(value, self.highest)) - self.centre) / self.deviation


class Term(BaseModel):
    """Points for each deviation below and above a parameter's centre. `offset` makes their usual sum zero."""

    below: float
    above: float
    offset: float = 0

    def points(self, z: Array) -> Array:
        return np.asarray(z * np.where(z < 0, self.below, self.above) + self.offset)


class Chill(BaseModel):
    """What a cold hearth costs beyond its term: `cost` points for each unit under `start`, down to `lowest`.

    Hard driving must not make up for a cold hearth. So between `start` and `severe` the index falls to a ceiling.
    `usual` is its mean loss in training, which is given back so that the average hour stays at zero.
    """

    start: float
    severe: float
    lowest: float
    cost: float
    usual: float = 0

    def loss(self, value: ArrayLike) -> Array:
        return self.cost * np.maximum(self.start - np.maximum(value, self.lowest), 0)

    def severity(self, value: ArrayLike) -> Array:
        return _within_0_and_1(np.subtract(self.start, value) / (self.start - self.severe))

    def ceiling(self, value: ArrayLike) -> Array:
        """Just POOR at `severe`, and lower as the chill deepens."""
        return np.asarray(POOR_BELOW - 1 - np.maximum(self.loss(value) - self.loss(self.severe), 0))


class Factor(BaseModel):
    """`weight` is its share of the explained variance; `leading` are the parameters that load on it most."""

    name: str
    weight: float
    leading: list[str]
    terms: dict[str, Term]


@dataclass(frozen=True)
class Score:
    """Both `factors` and `parameters` sum to `index`. A parameter is NaN in an hour that lacks it."""

    index: Array
    factors: dict[str, Array]
    parameters: dict[str, Array]


class IndexFormula(BaseModel):
    """Computes the index from hours' values. It is stored in the model's manifest."""

    parameters: dict[str, Parameter]
    factors: list[Factor]
    least_complete: float  # with less of its weight, an index would mostly be the average hour, so there is none
    flattered: list[str] = []  # parameters that a wind cut alone improves, so their gains fade with the wind
    chills: dict[str, Chill] = {}  # by tag; only the first that has a value counts
    least_reassuring: float | None = None  # the share of the weight that NORMAL or GOOD needs: see `score`

    @cached_property
    def slopes(self) -> dict[str, tuple[float, float]]:
        """Each parameter's points per deviation, below and above its centre, over all factors."""
        terms = {tag: [factor.terms[tag] for factor in self.factors if tag in factor.terms] for tag in self.parameters}
        return {tag: (sum(term.below for term in own), sum(term.above for term in own)) for tag, own in terms.items()}

    def completeness(self, present: Collection[str]) -> float:
        """Return the share of the index's weight that these parameters carry."""
        return float(self.completeness_of(dict.fromkeys(present, 0)))

    def completeness_of(self, values: Values) -> Array:
        """Return that share for the parameters that each hour has."""
        weights = {tag: abs(below) + abs(above) for tag, (below, above) in self.slopes.items()}
        return np.asarray(sum(weight * _has(values, tag) for tag, weight in weights.items()) / sum(weights.values()))

    def is_enough_for_normal(self, values: Values) -> Array:
        """Whether each hour has enough parameters to be called NORMAL or GOOD. The wind and casts are needed."""
        if self.least_reassuring is None:
            return np.array(True)
        sees_wind = _has(values, WIND) | (WIND not in self.parameters)
        sees_hearth = sum(_has(values, tag) for tag in self.chills) >= bool(self.chills)
        return np.asarray(sees_wind & sees_hearth & (self.completeness_of(values) >= self.least_reassuring))

    def score(self, values: Values, lost: Values | None = None, levels: Values | None = None) -> Score:
        """Score hours. The index is NaN where too much is missing. A missing parameter gives no points, as on average.

        That must not make an hour NORMAL or GOOD. So it is also NaN if too little is left for those grades, or if
        the last values of the tags that were lately `lost` would lower the grade.

        A chill goes by the casts' `levels` where they are given, so one sample neither makes it nor ends it.
        """
        levels = levels or {}
        score = self._sum(values, levels)
        is_shown = self.completeness_of(values) >= self.least_complete
        if self.least_reassuring is not None:
            is_raised = self._is_raised_by_loss(score.index, values, levels, lost or {})
            is_shown = is_shown & ((score.index < POOR_BELOW) | (self.is_enough_for_normal(values) & ~is_raised))
        return Score(np.where(is_shown, score.index, nan), score.factors, score.parameters)

    def _is_raised_by_loss(self, index: Array, values: Values, levels: Values, lost: Values) -> Array:
        """Whether a NORMAL or GOOD grade would differ with the lost tags' last bad values. Good ones do not count."""
        restored = {}
        for tag in lost.keys() & self.parameters.keys():
            filled = or_else(values.get(tag, nan), lost[tag])
            is_bad = self._sum({**values, tag: filled}, levels).index < index
            restored[tag] = np.where(is_bad, filled, values.get(tag, nan))
        other = self._sum({**values, **restored}, levels).index if restored else index
        return np.asarray((other < POOR_BELOW) | ((other > GOOD_ABOVE) != (index > GOOD_ABOVE)))

    def _sum(self, values: Values, levels: Values) -> Score:
        z = {tag: parameter.z(values[tag]) for tag, parameter in self.parameters.items() if tag in values}
        factors = dict.fromkeys((factor.name for factor in self.factors), _ZERO)
        parameters = dict.fromkeys(z, _ZERO)
        credit = self._wind_credit(values)
        for factor in self.factors:
            for tag in filter(z.__contains__, factor.terms):
                points = or_else(factor.terms[tag].points(z[tag]), 0)
                if tag in self.flattered:
                    points = np.where(points > 0, points * credit, points)
                factors[factor.name] = factors[factor.name] + points
                parameters[tag] = parameters[tag] + points
        for tag, points in self._chill_points(values, levels, sum(parameters.values(), _ZERO)):
            home = next(factor for factor in self.factors if tag in factor.terms)
            factors[home.name] = factors[home.name] + points
            parameters[tag] = parameters[tag] + points
        parameters = {tag: np.where(np.isnan(z[tag]), nan, points) for tag, points in parameters.items()}
        return Score(sum(factors.values(), _ZERO), factors, parameters)

    def _chill_points(self, values: Values, levels: Values, earned: Array) -> Iterator[tuple[str, Array]]:
        """Yield what a chill adds to the points of temperature and silicon, in hours that have `earned` so many."""
        is_counted = np.array(False)
        for lead in filter(values.__contains__, self.chills):
            chill = self.chills[lead]
            leads = _has(values, lead) & ~is_counted
            is_counted = is_counted | leads
            value = or_else(levels.get(lead, nan), values[lead])
            loss = chill.loss(value)
            points = {lead: chill.usual - loss}
            if lead == TEMPERATURE and SILICON in self.chills and SILICON in values:
                # High silicon is no sign of heat in cold metal. If it still cost points, its fall would win them back.
                excess = np.maximum(self.parameters[SILICON].z(values[SILICON]), 0)
                points[SILICON] = or_else(np.minimum(loss, -self.slopes[SILICON][1] * excess), 0)
            index = earned + sum(points.values())
            points[lead] = points[lead] - chill.severity(value) * np.maximum(index - chill.ceiling(value), 0)
            yield from ((tag, np.where(leads, added, 0)) for tag, added in points.items())

    def _wind_credit(self, values: Values) -> Array:
        centre = self.parameters[WIND].centre if WIND in self.parameters else nan
        share = np.divide(values.get(WIND, nan), centre)
        return or_else(_within_0_and_1((share - NO_CREDIT) / (FULL_CREDIT - NO_CREDIT)), 1)


def _has(values: Values, tag: str) -> Array:
    return ~np.isnan(values.get(tag, nan))


def _within_0_and_1(values: Array) -> Array:
    return np.maximum(0, np.minimum(values, 1))
