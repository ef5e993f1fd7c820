"""How a furnace's next minutes are forecast, and when a rise that was not forecast is a fault."""

from tuyere.durations import MINUTE
from tuyere.parameter_types import Factor, ParameterSection, Positive, Share, WindowLength


class ForecastParameters(ParameterSection):
    horizon: WindowLength = 5 * MINUTE
    """How far ahead. One step ahead, "no change" is hard to beat and a fault is predicted from its own start."""
    span_factor: Factor = 4
    """The forecast compares each feature with three of its averages, each this many times as long as the last."""
    dropout: Share = 0.25
    """The share of features hidden from the GRU in training, so that it does not depend on any one instrument."""
    amplitude_spread: Positive = 0.4
    """In training, features get a random log-normal gain with this σ, so that the GRU learns shapes and not sizes."""
    rise_margin: Factor = 2
    """A rise that was not forecast is at the limit when it is this many times the largest ordinary one."""
