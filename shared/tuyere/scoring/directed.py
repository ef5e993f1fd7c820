"""The default index: as near the paper's as it can be, with each parameter worth what makes sense in a furnace."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq, lsq_linear

from tuyere.hearth.band import SILICON, TEMPERATURE
from tuyere.models.modelfile import Array
from tuyere.plant.config import Plant
from tuyere.plant.tag_types import Better, Tag
from tuyere.scoring.factors import FactorAnalysis
from tuyere.scoring.index import WIND, Chill, IndexFormula, Parameter, Term
from tuyere.scoring.scales import MIN_SCALES, min_scale
from tuyere.scoring.weighting import LEAST_COMPLETE, factor_of, orient_factors, published_index

# Every parameter with a better direction counts for at least this share of the average weight.
FLOOR = 0.3
# Further out than this, a value is more likely a bad instrument than news, and must not swamp the rest.
REACH = 4.0
SELDOM = 0.05
# A furnace that was steady in everything gets a narrower index than the paper's, so that noise is not graded.
MOST_STRETCH = 2.0
# An hour is NORMAL or GOOD only if this share of the weight was measured.
LEAST_REASSURING = 0.75

# The fewest and the most points for one least scale. Within these, the furnace's own history decides.
USUAL_WORTH = (2.0, 20.0)
WIND_WORTH = (12, 21)
# These follow from the wind. The first two count it again, and the other two improve when it falls.
MOST_WORTH = {"blast_kinetic_energy": 6, "permeability": 12, "blast_per_ton": 6, "oxygen_enrichment": 10}
# Under the target and over it. A cold hearth is far worse than a hot one.
HEARTH_WORTH = {TEMPERATURE: ((5, 8), (1.5, 3)), SILICON: ((3, 12), (1.5, 3))}

_DRIVING = (WIND, "blast_kinetic_energy")
_FLATTERED = ("pressure_drop", "permeability", "heat_load", "gas_utilisation")
# They follow the ore and so make a factor of their own, but few furnaces are run for them. A config entry lifts this.
_TRACE = ("hot_metal_ti", "hot_metal_v")


class ChillRule(NamedTuple):
    """A chill starts `margin` under the target, and costs `cost` points a unit.

    From its start, it is severe after `severe` units, and counts for at most `depth`. The unit is the tag's own, or
    if the rule `is_relative`, the target.
    """

    margin: float
    severe: float
    cost: float
    depth: float
    is_relative: bool = False


# The casts' level scatters by about these margins in good running. A severe chill is about where the monitor alarms.
# Silicon also moves with the burden, so it comes second, and counts only where there is no temperature.
CHILLS = {
    TEMPERATURE: ChillRule(margin=20, severe=20, cost=1.3, depth=150),
    SILICON: ChillRule(margin=0.2, severe=0.3, cost=100, depth=0.8, is_relative=True),
}

Bands = Mapping[str, tuple[float, float]]


class Side(NamedTuple):
    """One way in which a parameter earns points. Under and over a target are weighed apart, and both lose."""

    tag: Tag
    shape: Term


def directed_index(
    rows: pd.DataFrame, levels: pd.DataFrame, analysis: FactorAnalysis, plant: Plant, bands: Bands
) -> IndexFormula:
    """The index nearest the paper's in which every parameter counts, and none can gain by getting worse.

    It has the same spread if the weights' bounds allow, so the same grades apply. Each parameter belongs to the factor
    it loads on most. `levels` are the same hours as a chill judges them, and `bands` the furnace's target bands by tag.
    """
    published = published_index(rows, analysis, plant)
    tags = [plant.tag(name) for name in rows.columns]
    parameters = {tag.name: _parameter(tag, rows[tag.name], bands) for tag in tags}
    chills = {
        name: _chill(plant.tag(name), levels[name], bands)
        for name in CHILLS
        if name in parameters and plant.tag(name).better in (Better.TARGET, Better.HIGHER)
    }
    terms = _terms(rows, parameters, _chill_points(levels, chills), published, plant)
    loadings, _ = orient_factors(analysis, plant)
    home = loadings.abs().idxmax(axis=1).astype(str)
    factors = [
        factor_of(loadings[factor.name], factor.weight, own)
        for factor in published.factors
        if (own := {tag: term for tag, term in terms.items() if home[tag] == factor.name})
    ]
    return IndexFormula(
        parameters=parameters,
        factors=factors,
        least_complete=LEAST_COMPLETE,
        flattered=[tag for tag in parameters if tag in _FLATTERED],
        chills=chills,
        least_reassuring=LEAST_REASSURING,
    )


def _target(tag: Tag, values: pd.Series, bands: Bands) -> float:
    """A plant that names no target is taken to have been aiming at what it usually got."""
    if tag.name in bands:
        return sum(bands[tag.name]) / 2
    return values.median() if tag.target is None else tag.target


def _parameter(tag: Tag, values: pd.Series, bands: Bands) -> Parameter:
    mean = values.mean()
    deviation = max(values.std(), min_scale(tag, mean))
    centre = _target(tag, values, bands) if tag.better is Better.TARGET else mean
    # A real cut in wind is many deviations, and must go on counting.
    lowest = 0 if tag.name in _DRIVING else min(mean, centre) - REACH * deviation
    return Parameter(centre=centre, deviation=deviation, lowest=lowest, highest=max(mean, centre) + REACH * deviation)


def _chill(tag: Tag, values: pd.Series, bands: Bands) -> Chill:
    rule = CHILLS[tag.name]
    target = _target(tag, values, bands)
    unit = max(target, min_scale(tag, target)) if rule.is_relative else 1
    start = target - rule.margin * unit
    to_severe = rule.severe * unit
    if tag.name in bands:
        # Metal under the furnace's own band is always in a chill, and metal within it is never in a severe one.
        low = bands[tag.name][0]
        start = max(low, min(start, low + to_severe))
    chill = Chill(start=start, severe=start - to_severe, lowest=start - rule.depth * unit, cost=rule.cost / unit)
    chill.usual = values.dropna().map(chill.loss).mean()
    return chill


def _terms(
    rows: pd.DataFrame, parameters: dict[str, Parameter], chill_points: Array, paper: IndexFormula, plant: Plant
) -> dict[str, Term]:
    weights = pd.Series({tag: below for tag, (below, _) in paper.slopes.items()})
    aim = ((rows - rows.mean()) / rows.std()).fillna(0) @ weights
    sides = [side for name in parameters for side in _sides(plant.tag(name))]
    z = {name: rows[name].dropna().map(parameter.z) for name, parameter in parameters.items()}
    merits = pd.DataFrame({n: z[side.tag.name].map(side.shape.points) for n, side in enumerate(sides)}, rows.index)
    floor = FLOOR * weights.abs().mean()
    bounds = [
        _bounds(side, rows[side.tag.name], floor, minor=_is_minor(side, merits[n], plant))
        for n, side in enumerate(sides)
    ]
    centred = (merits - merits.mean()).fillna(0).to_numpy()
    sizes = _sizes(centred, chill_points, aim.to_numpy(), *np.transpose(bounds))

    terms = {name: Term(below=0, above=0) for name in parameters}
    for side, size, usual in zip(sides, sizes.tolist(), merits.mean(), strict=True):
        term = terms[side.tag.name]
        term.below += size * side.shape.below
        term.above += size * side.shape.above
        term.offset -= size * usual
    return terms


def _sides(tag: Tag) -> list[Side]:
    if tag.better is Better.TARGET:
        return [Side(tag, Term(below=1, above=0)), Side(tag, Term(below=0, above=-1))]
    return [Side(tag, Term(below=tag.better.sign or 1, above=tag.better.sign or 1))]


def _is_minor(side: Side, merits: pd.Series, plant: Plant) -> bool:
    """A trace element, or the side of a target that the furnace was too seldom on to show what it is worth."""
    is_trace = side.tag.name in _TRACE and side.tag.name not in plant.tags
    return is_trace or (merits.dropna() != 0).mean() < SELDOM


def _bounds(side: Side, values: pd.Series, floor: float, *, minor: bool) -> tuple[float, float]:
    """The fewest and the most points that a side may have for one deviation."""
    tag = side.tag
    scale = min_scale(tag, values.mean())
    # How many least scales make a deviation. Of a plant's own tag, too little is known to count on that.
    scales = max(values.std() / scale, 1) if tag.name in MIN_SCALES else 1
    fewest, most = USUAL_WORTH
    if tag.better is Better.NEITHER:
        return -most, most
    if tag.name == WIND:
        return WIND_WORTH[0] * scales, WIND_WORTH[1] * scales
    if tag.name in HEARTH_WORTH and tag.better is Better.TARGET:
        fewest, most = HEARTH_WORTH[tag.name][0 if side.shape.below else 1]
        return fewest * scales, most * scales
    most = min(most, MOST_WORTH.get(tag.name, most) * scales)
    least = min(max(floor, fewest * scales), most / 2)
    return least, 2 * least if minor else most


def _chill_points(levels: pd.DataFrame, chills: dict[str, Chill]) -> Array:
    points = pd.Series(np.nan, levels.index)
    for name, chill in chills.items():
        points = points.fillna(chill.usual - levels[name].dropna().map(chill.loss))
    return points.fillna(0).to_numpy()


def _sizes(merits: Array, fixed: Array, aim: Array, least: Array, most: Array) -> Array:
    """The sizes within their bounds that bring `merits` plus the `fixed` points nearest `aim`, with its spread."""

    def fitted(stretch: float) -> Array:
        sizes: Array = lsq_linear(merits, stretch * aim - fixed, bounds=(least, most), method="bvls").x
        return sizes

    def excess(stretch: float) -> float:
        return float(np.std(merits @ fitted(stretch) + fixed) - aim.std())

    if excess(0) >= 0:
        return fitted(0)
    if excess(MOST_STRETCH) <= 0:
        return fitted(MOST_STRETCH)
    return fitted(brentq(excess, 0, MOST_STRETCH, xtol=1e-3))
