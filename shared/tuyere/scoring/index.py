"""The status index: points from each parameter, gathered into factors, summed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel

from tuyere.hearth.band import SILICON, TEMPERATURE
from tuyere.plant.states import POOR_BELOW, Grade

WIND = "blast_volume"

Values = Mapping[str, float]

# Parameters that a wind cut improves keep all their gains down to the first share of the usual wind, and none below
# the second.
FULL_CREDIT = 0.97
NO_CREDIT = 0.9


class Parameter(BaseModel):
    """How a tag is standardised: clipped to `lowest` and `highest`, and counted in `deviation`s from `centre`."""

    centre: float
    deviation: float
    lowest: float
    highest: float

    def z(self, value: float) -> float:
        return (max(self.lowest, min(value, self.highest)) - self.centre) / self.deviation


class Term(BaseModel):
    """Points for each deviation below and above a parameter's centre. `offset` makes their usual sum zero."""

    below: float
    above: float
    offset: float = 0

    def points(self, z: float) -> float:
        return z * (self.below if z < 0 else self.above) + self.offset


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

    def loss(self, value: float) -> float:
        return self.cost * max(self.start - max(value, self.lowest), 0)

    def severity(self, value: float) -> float:
        return max(0, min((self.start - value) / (self.start - self.severe), 1))

    def ceiling(self, value: float) -> float:
        """Just POOR at `severe`, and lower as the chill deepens."""
        return POOR_BELOW - 1 - max(self.loss(value) - self.loss(self.severe), 0)


class Factor(BaseModel):
    """`weight` is its share of the explained variance; `leading` are the parameters that load on it most."""

    name: str
    weight: float
    leading: list[str]
    terms: dict[str, Term]


@dataclass(frozen=True)
class Score:
    """Both `factors` and `parameters` sum to `index`."""

    index: float
    factors: dict[str, float]
    parameters: dict[str, float]


class IndexFormula(BaseModel):
    """Computes the index from an hour's values. It is stored in the model's manifest."""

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
        weights = {tag: abs(below) + abs(above) for tag, (below, above) in self.slopes.items()}
        return sum(weight for tag, weight in weights.items() if tag in present) / sum(weights.values())

    def is_enough_for_normal(self, present: Collection[str]) -> bool:
        """Whether these parameters are enough to call an hour NORMAL or GOOD. The wind and casts are needed."""
        if self.least_reassuring is None:
            return True
        sees_wind = WIND in present or WIND not in self.parameters
        sees_hearth = not self.chills or any(tag in present for tag in self.chills)
        return sees_wind and sees_hearth and self.completeness(present) >= self.least_reassuring

    def score(self, values: Values, lost: Values | None = None, levels: Values | None = None) -> Score | None:
        """Score an hour, or return None if too much is missing. A missing parameter gives no points, as on average.

        That must not make an hour NORMAL or GOOD. So it is also None if too little is left for those grades, or if
        the last values of the tags that were lately `lost` would lower the grade.

        A chill goes by the casts' `levels` where they are given, so one sample neither makes it nor ends it.
        """
        if self.completeness(values) < self.least_complete:
            return None
        levels = levels or {}
        score = self._sum(values, levels)
        if self.least_reassuring is None or score.index < POOR_BELOW:
            return score
        if not self.is_enough_for_normal(values) or self._is_raised_by_loss(score, values, levels, lost or {}):
            return None
        return score

    def _is_raised_by_loss(self, score: Score, values: Values, levels: Values, lost: Values) -> bool:
        """Whether the grade would be lower with the last bad values of the lost tags. Lost good values do not count."""
        gone = [tag for tag in lost if tag in self.parameters and tag not in values]
        bad = {tag: lost[tag] for tag in gone if self._sum({**values, tag: lost[tag]}, levels).index < score.index}
        return bool(bad) and Grade.of(self._sum({**values, **bad}, levels).index) is not Grade.of(score.index)

    def _sum(self, values: Values, levels: Values) -> Score:
        z = {tag: parameter.z(values[tag]) for tag, parameter in self.parameters.items() if tag in values}
        factors = dict.fromkeys((factor.name for factor in self.factors), 0.0)
        parameters = dict.fromkeys(z, 0.0)
        credit = self._wind_credit(values)
        for factor in self.factors:
            for tag in filter(z.__contains__, factor.terms):
                points = factor.terms[tag].points(z[tag])
                points *= credit if points > 0 and tag in self.flattered else 1
                factors[factor.name] += points
                parameters[tag] += points
        for tag, points in self._chill_points(values, levels, parameters).items():
            home = next(factor for factor in self.factors if tag in factor.terms)
            factors[home.name] += points
            parameters[tag] += points
        return Score(sum(factors.values()), factors, parameters)

    def _chill_points(self, values: Values, levels: Values, earned: Values) -> dict[str, float]:
        """Return what a chill adds to the points that temperature and silicon have `earned` by their terms."""
        lead = next((tag for tag in self.chills if tag in values), None)
        if lead is None:
            return {}
        chill = self.chills[lead]
        value = levels.get(lead, values[lead])
        loss = chill.loss(value)
        points = {lead: chill.usual - loss}
        if lead == TEMPERATURE and SILICON in self.chills and SILICON in values:
            # High silicon is no sign of heat in cold metal. If it still cost points, its fall would win them back.
            excess = max(self.parameters[SILICON].z(values[SILICON]), 0)
            points[SILICON] = min(loss, -self.slopes[SILICON][1] * excess)
        index = sum(earned.values()) + sum(points.values())
        points[lead] -= chill.severity(value) * max(index - chill.ceiling(value), 0)
        return points

    def _wind_credit(self, values: Values) -> float:
        if WIND not in values or WIND not in self.parameters:
            return 1
        share = values[WIND] / self.parameters[WIND].centre
        return max(0, min((share - NO_CREDIT) / (FULL_CREDIT - NO_CREDIT), 1))
