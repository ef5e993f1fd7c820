"""Every tuned number of the default monitor. A model stores those it was fitted with, and scores by them.

A model file that lacks one gets its default. Physical constants, numerical guards and size limits are not here.

The field names are stored in model files, so some use older words: a "sign" is one of the built-in furnace features, a
"signal" is any feature, and a "normal" is a baseline.
"""

from tuyere.durations import DAY, HOUR, MINUTE
from tuyere.hearth.parameters import HearthParameters
from tuyere.parameter_types import Count, Duration, Factor, ParameterSection, Positive, Share, WindowLength


class SensorParameters(ParameterSection):
    """When a sensor counts as faulty, and its tag is set aside."""

    recovery: Duration = 3 * MINUTE
    """A tag is used again after this long without a fault."""
    notice_delay: Duration = 10 * MINUTE
    """A tag gets a notice after this long aside. An analyser's purge and its recovery are shorter."""
    notice_steps: Count = 5
    """In slow data it needs this many steps aside, of which that time is the first."""
    release_share: Share = 0.5
    """A tag that disagreed with the others has recovered when only this share of its error is left."""
    wide_factor: Factor = 2
    """A limit is this many times as wide where a tag can move further, or where less is known of it."""
    memory_steps: Count = 30
    """For how many steps a spike or a jump is remembered."""
    spikes: Count = 3
    """About this many spikes within that memory set a tag aside."""
    jump_factor: Factor = 10
    """A jump is this many times a tag's median move in a step."""
    move_quantile: Share = 0.95
    """A jump is also well beyond this quantile of its moves, for a tag that is mostly calm."""
    freeze_factor: Factor = 5
    """A tag is frozen after this many times its longest ordinary run of one value."""
    freeze_steps: Count = 20
    """The fewest repeats of one value that are a freeze."""
    rod_freeze: Duration = 2 * HOUR
    """The shortest freeze of a rod, which stands still for as long as the burden hangs."""

    follow_share: Share = 0.5
    """A jump is accepted at once if a related tag makes this share of it."""
    support_share: Share = 0.15
    """A related tag confirms a move if it makes this share of it."""
    mismatch_share: Share = 1 / 3
    """Like sensors disagree at this share: an uptake this cold, rods that move this little, this much water lost."""
    oxides_share: Share = 0.2
    """How far CO + CO₂ can be from its usual sum, as a share of it. In one step it can move less."""
    uptake_k: Positive = 250
    """How far one uptake can move without the others, in K."""
    uptake_memory: Duration = HOUR
    """The time within which it cannot."""
    rod_m: Positive = 1
    """How far one rod can move without the others, in m."""

    blast_jump: Share = 0.12
    """The share by which wind or a pressure cannot jump alone. A hang takes minutes to move one this far."""
    least_pressure: Positive = 50
    """A pressure that is usually lower, in kPa, is not taken for dead when it is near zero."""
    blast_still: Share = 0.02
    """Wind or a pressure that moves by less than this share stands still."""
    blast_error: Positive = 0.45
    """How far from the gas law no furnace can be, as a logarithm. It is wider once there are earlier readings."""
    blast_zero: Share = 0.03
    """A gauge's error at zero, as a share of its usual level."""
    stove_loss: Share = 0.08
    """The stoves never cost this share of the blast pressure more than usual."""

    least_stair: Share = 0.002
    """A move of this share of the value, after steps without one, is a stair in data that was filled forward."""
    mostly_flat: Share = 0.4
    """A tag that stands still in this share of steps was filled forward."""
    seldom_flat: Share = 0.1
    """A tag that stands still in less than this share of steps was not."""
    stair_memory: Duration = 3 * HOUR
    """The time over which those shares are taken."""

    @property
    def blast_unusual(self) -> float:
        """The share by which wind or a pressure must be off to count as clearly wrong."""
        return self.wide_factor * self.blast_jump


class FeatureParameters(ParameterSection):
    """How the furnace features are calculated. A swing is the least that one moves in normal running.

    About two swings are over the limit.
    """

    pressure_drop_swing: Share = 0.09
    """As a share of the drop that the wind accounts for."""
    blast_pressure_swing: Share = 0.05
    """As a share of the pressure that the wind accounts for."""
    top_pressure_swing: Share = 0.1
    """As a share of the usual top pressure."""
    top_temperature_swing: Positive = 75
    """In K."""
    top_spread_swing: Positive = 60
    """In K, between the hottest uptake and the coldest."""
    gas_utilisation_swing: Positive = 2
    """In percentage points."""
    heat_load_swing: Share = 0.25
    """As a share of the load."""
    stockline_swing: Positive = 0.25
    """In m."""
    rod_travel_swing: Share = 0.4
    """As a share of the travel that the wind accounts for."""
    top_h2_swing: Positive = 0.4
    """In percentage points."""
    water_loss_swing: Share = 0.002
    """As a share of the usual flow of soft water."""

    hydrogen_from_coal: Positive = 280
    """Top gas H₂ in %, for each t/h of coal over Nm³/min of wind: 4% hydrogen, about half of which the ore uses."""
    leeway: Factor = 2
    """A move in a feature's better direction must be this many times as large to count."""
    pressure_leeway: Factor = 1.5
    """The same for the pressures, whose fall may be a channel."""
    smoothing: WindowLength = 1.5 * MINUTE
    """A feature is a median over this time, so that a glitch does not count."""
    known_windows: Count = 4
    """A median needs half a window of known steps within about this many windows."""
    charging_cycle: WindowLength = 10 * MINUTE
    """A time that holds a whole charge. Rods, hydrogen and water are taken over it."""
    memory: Duration = 8 * HOUR
    """A feature is compared with its own past over this time."""
    leak_memory: Duration = 72 * HOUR
    """The same for the features that show a leak, which grows slowly."""
    stand_in_memory: Duration = 30 * MINUTE
    """The average over this time replaces a wind or a pressure that is missing."""
    fast_step: Duration = MINUTE
    """In steps no longer than this, a jump can be told from a ramp."""
    rod_step: Duration = 2 * MINUTE
    """Rods can be followed in steps no longer than this."""


class WindParameters(ParameterSection):
    """What is routine for the blast, and what is a cut."""

    routine_share: Share = 0.08
    """Wind within this share of its usual level is routine, and that is its swing. Wind that stays lower was cut."""
    release_share: Share = 0.5
    """A cut is over when the wind is short by less than this share of what is routine."""
    longest_cut: Duration = 3 * DAY
    """A lower wind that is kept for this long is the new operating point."""
    low_share: Share = 0.8
    """Under this share of its usual level the wind is held down, and nothing is learned."""
    stretch: Positive = 4
    """Limits widen by this many times the share by which the wind is beyond routine."""
    quick_cut: Duration = 10 * MINUTE
    """Wind that falls within this time was cut, and not ramped down."""
    stove_change: Duration = 20 * MINUTE
    """The longest that a stove change disturbs the blast."""
    top_share: Share = 0.55
    """The share of the blast pressure that is held at the top, for plants that do not log it."""
    drop_exponent: Positive = 1.2
    """The power of the flow by which the pressure drop grows, for plants that do not log the top pressure."""


class BaselineParameters(ParameterSection):
    """How each feature's baseline follows the furnace."""

    cold_start: Duration = HOUR
    """Until a feature has been seen for about this long, its baseline rests on training that may be months old."""
    cold_start_stretch: Positive = 0.5
    """Limits are wider by this share at a cold start."""
    away_swings: Factor = 1.2
    """A feature this many swings from its baseline is at another level."""
    settling: Duration = 2 * HOUR
    """How long a feature must stay at another level for that to be its new baseline."""
    longest_hang: Duration = 3 * DAY
    """The same for a rise in resistance that may be a hang, since no rods show that the burden moves."""
    settling_parts: Factor = 6
    """A feature's recent level is its average over `settling` divided by this."""
    trend_parts: Factor = 2
    """Its trend is the recent level less its average over `settling` divided by this."""
    rest_share: Share = 0.25
    """A feature is steady when its trend is under this share of its deviation, or of a swing."""


class PredictionParameters(ParameterSection):
    """How steps are predicted, and where the limit is put."""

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


class ForecastParameters(ParameterSection):
    """How a furnace's next minutes are forecast, and when a rise that was not forecast is a fault."""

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


class CautionParameters(ParameterSection):
    """When a furnace is restless or drifting, and when a caution ends."""

    unrest_span: Duration = 90 * MINUTE
    """The forecast's errors are averaged over this time, which holds a stove change and many charges."""
    fewest_steps: Count = 12
    """In slow data they are averaged over at least this many steps."""
    least_error: Positive = 0.05
    """A smaller error, in swings, counts as this. So a small change does not make a very quiet furnace restless."""
    usual_spans: Count = 48
    """The usual error is the median of this many spans: three days, which a restless day does not move."""
    training_spans: Count = 16
    """At a cold start, the errors in training count as this many spans. With fewer, the usual error is unknown."""
    unrest_limit: Factor = 1.75
    """A furnace is restless when the errors are this many times the usual."""
    degraded_feed_factor: Factor = 1.4
    """A feed with half of its tags or samples lost may have errors this many times the usual: about √2."""
    resistance_alone: Share = 0.85
    """With a calm top, the resistance's error ratio is raised to this power. So about twice the usual is restless."""
    calm_quantile: Share = 0.98
    """The limit is at least this quantile of the error ratio in training."""
    drift_share: Share = 0.65
    """A furnace is drifting when its two worst features together have gone this share of the way to an alarm."""
    drift_span: Duration = 5 * MINUTE
    """They are averaged over this time, so that the top's rise and fall with each charge does not count."""
    drift_calm: Share = 0.5
    """Up to this share of the way to that caution is ordinary running, and the level is 0."""
    release: Share = 0.7
    """A cause ends under this share of the level at which it began."""
    clear_after: Duration = 20 * MINUTE
    """A caution ends when it has had no cause for this long. A stove change can hide a high resistance for less."""


class DiagnosisParameters(ParameterSection):
    """When a condition is named, and when a fast rule fires."""

    limit_swings: Positive = 2
    """A feature with little noise reaches the limit by itself at about this many swings."""
    clear_swings: Positive = 1.5
    """A feature that deviates by this many swings can name a condition. At half as many it can support one."""
    clue_share: Share = 0.5
    """Where no condition is named, a feature is a clue if it has this share of the strongest one's evidence."""
    slip_share: Share = 0.5
    """In a slip, a rod ends below its recent deepest point by this share of the furnace's `slip_m`."""
    surge_k: Positive = 30
    """A slip heats the top at once by this much, in K."""
    emergency_share: Share = 0.7
    """A stop straight from this share of the wind is an emergency. A planned stop comes down in stages."""

    @property
    def noticeable_swings(self) -> float:
        return self.clear_swings / 2


class AlarmParameters(ParameterSection):
    """When a step is scored, and when an alarm is raised and ends."""

    least_known: Share = 0.5
    """With a smaller share of its features known, a step is not called normal."""
    warm_up: Duration = 5 * MINUTE
    """For this long after a start, a step with too few features is WARMING_UP and not INCOMPLETE."""
    raise_steps: Count = 3
    """An alarm is raised after this many steps in a row over the limit. Fewer may be a glitch."""
    raise_within: Duration = 10 * MINUTE
    """In slow data it is raised after this long."""
    clear_steps: Count = 30
    """An alarm ends after this many quiet steps in a row."""
    clear_within: Duration = 15 * MINUTE
    """In slow data it ends after this long."""
    clear_share: Share = 0.1
    """An old alarm must be quiet for this share of its age."""
    handover_patience: Duration = 3 * HOUR
    """The longest that a new model waits to take over while it alone is in alarm. It must be over `settling`."""
    one_event: Duration = 30 * MINUTE
    """Within this time an alarm without a name is renamed, and a second slip or a low stock is part of the first.
    Trouble that comes back after it has been calm for longer, at low wind, is a new alarm."""
    side_effect_delay: Duration = 3 * MINUTE
    """The end of a hang, or a slip, looks like channeling for up to this long."""


class TrainingParameters(ParameterSection):
    """What is learned from a history, and when the result is fit to use."""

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


class Parameters(ParameterSection):
    sensors: SensorParameters = SensorParameters()
    signs: FeatureParameters = FeatureParameters()
    wind: WindParameters = WindParameters()
    normals: BaselineParameters = BaselineParameters()
    prediction: PredictionParameters = PredictionParameters()
    forecast: ForecastParameters = ForecastParameters()
    caution: CautionParameters = CautionParameters()
    diagnosis: DiagnosisParameters = DiagnosisParameters()
    alarms: AlarmParameters = AlarmParameters()
    hearth: HearthParameters = HearthParameters()
    training: TrainingParameters = TrainingParameters()


DEFAULT_PARAMETERS = Parameters()
