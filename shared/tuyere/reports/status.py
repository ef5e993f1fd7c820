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

MAX_EVENTS = 100
# Which way the index should go as a parameter rises, below its centre and above it.
_WANTED_SIGNS = {Better.HIGHER: (1, 1), Better.LOWER: (-1, -1), Better.TARGET: (1, -1), Better.NEITHER: (0, 0)}


class ParameterWeight(NamedTuple):
    """`points` are what the index gains when the parameter is one scale below its centre, and one above."""

    tag: Tag
    parameter: Parameter
    points: tuple[float, float]
    rewards_worse: bool


def status_report(fit: FitResult, lags: LagTable, events: Sequence[Event], plant: Plant) -> str:
    """Return the report as HTML."""
    zone = ZoneInfo(plant.time_zone)
    index = fit.hours[INDEX]
    manifest = fit.file.manifest
    shown_events = [
        event
        for event in sorted(events, key=lambda event: event.start)
        if event.start <= manifest.trained_to and Allowances().end_of(event) >= manifest.trained_from
    ]
    loadings = _sort_by_factor(orient_factors(fit.analysis, plant)[0])
    return page.render(
        "status.html",
        plant,
        manifest,
        fit=fit,
        horizon_h=fit.validations[INDEX].forecaster.spec.horizon_h,
        grades=index.dropna().map(Grade.of).value_counts(normalize=True).reindex(list(Grade), fill_value=0),
        events=shown_events,
        events_outside=len(events) - len(shown_events),
        index_plot=status_plots.plot_index(index, shown_events, zone),
        weights=parameter_weights(fit.index, plant),
        forecasts={name: status_plots.plot_forecast(each.held_out, zone) for name, each in fit.validations.items()},
        lags=lags,
        scree_plot=status_plots.plot_scree(fit.analysis.eigenvalues, len(loadings.columns)),
        loadings=loadings,
        extractions=communalities_by_extraction(fit.factored),
        min_lag_hours=MIN_LAG_HOURS,
        leading_loading=LEADING_LOADING,
        max_events=MAX_EVENTS,
    )


def parameter_weights(index: IndexFormula, plant: Plant) -> list[ParameterWeight]:
    """Return each parameter's weight in the index, heaviest first."""
    rows = []
    for name, (below, above) in index.slopes.items():
        tag = plant.tag(name)
        wanted_below, wanted_above = _WANTED_SIGNS[tag.better]
        rewards_worse = below * wanted_below < 0 or above * wanted_above < 0
        rows.append(ParameterWeight(tag, index.parameters[name], (-below, above), rewards_worse))
    return sorted(rows, key=lambda row: -sum(map(abs, row.points)))


def _sort_by_factor(loadings: pd.DataFrame) -> pd.DataFrame:
    """Sort the parameters by their main factor, strongest first, so that the pattern shows."""
    strength = loadings.abs()
    order = pd.DataFrame({"factor": strength.to_numpy().argmax(axis=1), "weakness": -strength.max(axis=1)})
    return loadings.loc[order.sort_values(["factor", "weakness"]).index]
