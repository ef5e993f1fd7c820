"""When a sensor counts as faulty, and its tag is set aside."""

from tuyere.durations import HOUR, MINUTE
from tuyere.parameter_types import Count, Duration, Factor, ParameterSection, Positive, Share


class SensorParameters(ParameterSection):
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
