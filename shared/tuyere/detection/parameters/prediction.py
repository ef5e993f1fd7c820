"""How steps are predicted, and where the limit is put."""

from tuyere.parameter_types import Count, Factor, ParameterSection, Positive, Share


class PredictionParameters(ParameterSection):
    gru_units: Count = 32
    """The size of the GRU's state."""
    gru_reach: Positive = 5
    """Its inputs are clipped at this many standard deviations, since it has learned nothing beyond."""
    shortest_window: Count = 16
    """The fewest steps in a window that it is trained on."""
    longest_window: Count = 64
    """The most steps in such a window."""
    window_memories: Count = 4
    """A window is this many times the features' correlation time. The first such time only warms the GRU up."""
    forgotten: Share = 0.5
    """The correlation time is the first lag at which the autocorrelation is under this."""
    fewest_windows: Count = 6
    """The history must hold the window this many times."""
    epoch_passes: Count = 8
    """An epoch passes over each step about this many times."""
    batch_windows: Count = 32
    """The windows in a batch."""
    most_batches: Count = 40
    """The most batches in an epoch."""
    learning_rate: Share = 0.005
    """Adam's step size."""
    patience: Count = 4
    """Training stops after this many epochs without a gain on held-out steps."""

    evidence_at_limit: Positive = 5
    """One feature alone is at the limit with this much evidence, unless held-out data asks for more."""
    evidence_noise: Positive = 1.5
    """The soft threshold on evidence, so that noise in many features cannot hide a fault in one."""
    discount_sharpness: Positive = 3
    """How sharp that threshold is."""
    shortest_span: Count = 2
    """A generic variable's residuals are averaged over at least this many steps."""
    longest_span: Count = 32
    """And over at most this many."""
    span_repeats: Count = 30
    """The history must hold that span this many times."""
    residual_cap: Positive = 4
    """A residual counts in those averages for at most this many deviations, so that a large fault soon fades."""
    ridge: Share = 0.01
    """Added to the residuals' correlation before it is inverted."""

    kernel_width: Positive = 20
    """SVDD's σ, in normal deviations."""
    outside_share: Share = 0.1
    """The share of training steps that SVDD may leave outside its sphere."""
    limit_quantile: Share = 0.995
    """Limits are set from this quantile of what held-out steps show."""
    margin: Factor = 1.2
    """Held-out evidence is enlarged by at least this factor before a limit is set."""
    margin_steps: Count = 300
    """A history of this many steps has its evidence doubled, since it shows less of what is normal."""
    release_share: Share = 0.25
    """An alarm is quiet under this share of the limit."""
    release_quantile: Share = 0.95
    """It is also quiet under this quantile of D² in training."""
