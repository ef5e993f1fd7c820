"""What is learned from a history, and when the result is fit to use."""

from tuyere.durations import DAY, MINUTE
from tuyere.parameter_types import Count, Duration, Factor, ParameterSection, Share


class TrainingParameters(ParameterSection):
    enough_steps: Count = 2000
    """Fast data is averaged up to the longest step that leaves this many."""
    most_missing: Share = 0.5
    """A tag or a feature that is missing in a larger share of steps is left out."""
    ordinary_quantile: Share = 0.99
    """The share of a tag's values, and of its runs of one value, that are ordinary."""
    daily_quantile: Share = 0.998
    """A feature's range on a day reaches to this quantile on either side."""
    parts: Count = 8
    """The history is cut into this many parts, to compare them and to predict each from the others."""
    drifting_share: Share = 0.6
    """A variable drifts if this share of its variance lies between those parts."""
    drift_memory_share: Share = 0.05
    """It is then compared with its average over this share of the history's length."""
    upset_factor: Factor = 3
    """An upset is this many times beyond the range of an ordinary day."""
    upset_margin: Duration = 15 * MINUTE
    """This much is left out on either side of an upset."""
    upset_margin_share: Share = 0.02
    """In a short history, only about this share of it is."""
    held_out_share: Share = 0.25
    """The latest share of the history, on which the fit is checked."""
    most_over_limit: Share = 0.1
    """A model is not fit to use if a larger share of those steps is over the limit."""
    most_upset: Share = 0.25
    """Nor is it if a larger share of the time on blast is upsets."""
    shortest_history: Duration = DAY
    """Nor is a furnace's, with less normal running than this."""
