"""Fitting a fault monitor of any method."""

from collections.abc import Callable
from datetime import timedelta

import pandas as pd

from tuyere.detection.adaptive.fitting.model import fit_adaptive
from tuyere.detection.fit_options import FitOptions
from tuyere.detection.method import DEFAULT_EPOCHS, DEFAULT_METHOD, MonitorMethod
from tuyere.detection.parameters import DEFAULT_PARAMETERS, Parameters
from tuyere.detection.published.fitting import fit_published
from tuyere.models.modelfile import FittedModel
from tuyere.plant.config import Furnace, Plant


def fit_monitor(
    history: pd.DataFrame,
    plant: Plant,
    furnace: Furnace,
    *,
    method: MonitorMethod = DEFAULT_METHOD,
    step: timedelta | None = None,
    epochs: int = DEFAULT_EPOCHS,
    seed: int = 0,
    progress: Callable[[float], None] = lambda _: None,
    parameters: Parameters = DEFAULT_PARAMETERS,
) -> FittedModel:
    """Fit a monitor to a table of tags. Raises InputError if the history is not usable.

    `step` is chosen from the data unless given. `progress` is called with the share of the work done. The published
    methods use the paper's numbers, and ignore `parameters`.
    """
    fit = fit_published if method.is_published else fit_adaptive
    fitted = fit(history, FitOptions(plant, furnace, method, step, epochs, seed, progress, parameters))
    progress(1.0)
    return fitted
