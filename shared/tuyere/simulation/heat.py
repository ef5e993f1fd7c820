"""The hearth's heat. It shares no code with the hearth model, whose advice is tried against it."""

import numpy as np

from tuyere.plant.levers import Lever
from tuyere.simulation import operation as usual
from tuyere.simulation.operation import Operation, SetPoints
from tuyere.simulation.response import COKE_PER_HEAT, HEAT_STEP
from tuyere.simulation.times import DAY, HOUR, Floats, time_grid
from tuyere.simulation.upsets import Effect

_STEP = HEAT_STEP.total_seconds()
_AGES = np.arange(0, DAY, _STEP)


def heat_and_daily_iron(operation: Operation, t: Floats) -> tuple[Floats, Floats]:
    """Return the hearth's thermal state, and the tonnes of iron made in the last 24 hours.

    The thermal state has about zero mean and unit variance in normal running.
    """
    past = time_grid(t[0] - DAY - _STEP, t[-1], _STEP)
    planned = operation.set_points(past)

    def weighted(history: Floats, weights: Floats) -> Floats:
        # One step late, so that interpolation never reaches into the future.
        return np.interp(t, past[len(weights) - 1 :] + _STEP, np.convolve(history, weights, "valid"))

    def lagged(cause: Floats, mean_lag: float) -> Floats:
        response = _AGES**2 * np.exp(-3 * _AGES / mean_lag)
        return weighted(cause, response / response.sum())

    causes = _disturbances(operation, past)
    for lever, change in _lever_changes(planned).items():
        causes.append((operation.response.worths[lever] * change, operation.response.mean_lag(lever).total_seconds()))
    fuel = sum(lagged(cause, mean_lag) for cause, mean_lag in causes)
    heat = fuel / COKE_PER_HEAT + operation.upsets.at(Effect.HEAT, t)
    return heat, weighted(planned.iron * operation.upsets.wind(past), np.full(len(_AGES), _STEP / HOUR))


def _disturbances(operation: Operation, t: Floats) -> list[tuple[Floats, float]]:
    """Return what no lever sets, as its worth in kg of coke per tonne of iron, each with its mean delay."""
    drifts = operation.drifts
    upsets = operation.upsets
    losses = 12 * upsets.at(Effect.LEAK, t) + 25 * upsets.at(Effect.CHANNEL, t) + 14 * (1 - upsets.wind(t))
    shaft = 3 * drifts.reducibility(t) - 1.2 * drifts.wall_flow(t)
    return [(-losses, 2.5 * HOUR), (shaft, 4 * HOUR), (3.5 * drifts.coke_quality(t), 6 * HOUR)]


def _lever_changes(planned: SetPoints) -> dict[Lever, Floats]:
    """Return how far each lever is from its usual value, in the units of a `Response`."""
    return {
        Lever.COAL: 1000 * (planned.coal - usual.COAL) / planned.iron,
        Lever.BLAST_TEMPERATURE: planned.blast_temperature - usual.BLAST_TEMPERATURE,
        # Wind and oxygen make more iron, over which the same coal is spread.
        Lever.WIND: 1000 * usual.COAL * (1 / planned.iron - 1 / usual.IRON),
        Lever.COKE: planned.coke_rate - usual.COKE_RATE,
    }
