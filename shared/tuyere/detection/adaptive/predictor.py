"""Predicting each step from those before: a linear model, and perhaps a GRU for what that leaves."""

from collections.abc import Mapping
from math import ceil

import numpy as np

from tuyere.detection.adaptive.gru import has_gru, run_gru
from tuyere.detection.arithmetic import or_zero
from tuyere.detection.memory import Memory
from tuyere.models.modelfile import Array

LAGS = 2  # the fewest that show a change
# More features than this are predicted in groups of neighbours, so that the work grows in line with their number.
MAX_GROUP_SIZE = 256


def predict_next_step(memory: Memory, weights: Mapping[str, Array], inputs: Array, gru_reach: float) -> Array:
    """Predict each row from the rows before it. An unknown input counts as no deviation."""
    lags = lagged_inputs(memory, inputs)
    predicted = predict_linear(lags, weights["linear"])
    if has_gru(weights):
        predicted += run_gru(memory, weights, gru_inputs(lags), gru_reach)
    return predicted


def predict_linear(lags: Array, linear: Array) -> Array:
    """Apply the linear model. It has a column for each feature, and a row for each lag of each feature in its group."""
    groups = feature_groups(linear)
    return np.concatenate([group_lags(lags, group) @ group_weights(linear, group) for group in groups], axis=1)


def feature_groups(linear: Array) -> list[slice]:
    """The columns of each group of features that are predicted from each other."""
    size = len(linear) // LAGS
    count = linear.shape[1]
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def group_lags(lags: Array, group: slice) -> Array:
    return lags.reshape(len(lags), LAGS, -1)[:, :, group].reshape(len(lags), -1)


def group_weights(linear: Array, group: slice) -> Array:
    """A view of one group's weights. The last group may be smaller, and then leaves the last rows unused."""
    return linear[: LAGS * (group.stop - group.start), group]


def empty_linear(features: int) -> Array:
    """A linear model of zeros. Its groups are of about one size, so that none has too few features to predict from."""
    groups = ceil(features / MAX_GROUP_SIZE)
    return np.zeros((LAGS * ceil(features / groups), features))


def select_features(linear: Array, columns: Array) -> Array:
    """The linear model among some of the features, without the weights that would then join two groups."""
    selected = empty_linear(len(columns))
    for new in feature_groups(selected):
        own = columns[new]
        weights = group_weights(selected, new)
        for old in feature_groups(linear):
            [places] = np.nonzero((own >= old.start) & (own < old.stop))
            within = own[places] - old.start
            for lag, given in enumerate(np.split(group_weights(linear, old), LAGS)):
                weights[np.ix_(lag * len(own) + places, places)] = given[np.ix_(within, within)]
    return selected


def lagged_inputs(memory: Memory, inputs: Array) -> Array:
    """For each step, the inputs of the last LAGS steps side by side, the latest first."""
    rows = or_zero(memory.with_history("lags", inputs, LAGS))
    return np.concatenate([rows[LAGS - lag : len(rows) - lag] for lag in range(1, LAGS + 1)], axis=1)


def is_predictable(memory: Memory, inputs: Array) -> Array:
    """Where a feature is known, and was in the steps that it is predicted from."""
    return np.asarray(memory.run_length("predictable", ~np.isnan(inputs)) > LAGS)


def gru_inputs(lags: Array) -> Array:
    """Each feature's latest value and its latest change, which is too small beside the value to be learned from it."""
    latest, before = np.split(lags, LAGS, axis=1)
    return np.hstack([latest, latest - before])
