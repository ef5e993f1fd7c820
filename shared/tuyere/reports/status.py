"""The report of a status model's fit."""

from collections.abc import Sequence
from typing import NamedTuple
from zoneinfo import ZoneInfo

import pandas as pd

from tuyere.evaluation import Allowances, Event
from tuyere.messages.results import INDEX
from tuyere.plant.config import Plant
from tuyere.plant.states import Grade
from tuyere.plant.tag_types import Better, Tag
from tuyere.reports import page, status_plots
from tuyere.scoring.factors import communalities_by_extraction
from tuyere.scoring.fitting import FitResult
from tuyere.scoring.index import IndexFormula, Parameter
from tuyere.scoring.lags import MIN_LAG_HOURS, LagTable
from tuyere.scoring.weighting import LEADING_LOADING, orient_factors

MOST_EVENTS = 100
# Which way the index should go as a parameter rises, below its centre and above it.
_WANTED = {Better.HIGHER: (1, 1), Better.LOWER: (-1, -1), Better.TARGET: (1, -1), Better.NEITHER: (0, 0)}


class Weight(NamedTuple):
    """`points` are what the index gains with the parameter a deviation below its centre, and one above."""

    tag: Tag
    parameter: Parameter
    points: tuple[float, float]
    rewards_worse: bool


def status_report(study: FitResult, lags: LagTable, events: Sequence[Event], plant: Plant) -> str:
    """The page, as HTML."""
    zone, index, manifest = ZoneInfo(plant.time_zone), study.hours[INDEX], study.file.manifest
    within = [
        event
        for event in sorted(events, key=lambda event: event.start)
        if event.start <= manifest.trained_to and Allowances().end_of(event) >= manifest.trained_from
    ]
    loadings = _by_factor(orient_factors(study.analysis, plant)[0])
    return page.render(
        "status.html",
        plant,
        manifest,
        study=study,
        horizon_h=study.validations[INDEX].forecaster.spec.horizon_h,
        grades=index.dropna().map(Grade.of).value_counts(normalize=True).reindex(list(Grade), fill_value=0),
        events=within,
        events_outside=len(events) - len(within),
        course=status_plots.course(index, within, zone),
        weights=parameter_weights(study.index, plant),
        forecasts={target: status_plots.forecast(trial.held_out, zone) for target, trial in study.validations.items()},
        lags=lags,
        scree=status_plots.scree(study.analysis.eigenvalues, len(loadings.columns)),
        loadings=loadings,
        extractions=communalities_by_extraction(study.factored),
        fewest_lag_hours=MIN_LAG_HOURS,
        leading_loading=LEADING_LOADING,
        most_events=MOST_EVENTS,
    )


def parameter_weights(index: IndexFormula, plant: Plant) -> list[Weight]:
    """The heaviest first."""
    rows = []
    for name, (below, above) in index.slopes.items():
        tag = plant.tag(name)
        backwards = any(slope * wanted < 0 for slope, wanted in zip((below, above), _WANTED[tag.better], strict=True))
        rows.append(Weight(tag, index.parameters[name], (-below, above), backwards))
    return sorted(rows, key=lambda row: -sum(map(abs, row.points)))


def _by_factor(loadings: pd.DataFrame) -> pd.DataFrame:
    """Each factor's parameters together, strongest first, so that the pattern shows."""
    strength = loadings.abs()
    order = pd.DataFrame({"factor": strength.to_numpy().argmax(axis=1), "weakness": -strength.max(axis=1)})
    return loadings.loc[order.sort_values(["factor", "weakness"]).index]
