"""Checking wind and pressures against each other. The one that leaves the gas law while the rest stand still is wrong.

Differences are logarithms, of absolute pressures. A tag's `error` is its difference from what the gas law gives.
"""

from collections.abc import Iterator

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.gas_law import FLOW_EXPONENT, friction, upstream_pressure
from tuyere.detection.adaptive.tag_table import TagTable
from tuyere.detection.arithmetic import any_in_row, clip, first_known, log_ratio, or_zero, side_by_side
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.models.modelfile import Array
from tuyere.plant.blast import BLAST_TAGS, OFF_BLAST_SHARE
from tuyere.plant.formulas import ATMOSPHERE_KPA

# Tags, each with the steps in which it cannot be trusted.
Suspects = Iterator[tuple[str, Array]]

_GAS_LAW_TAGS = BLAST_TAGS[:3]
_RECOVERY_KEYS = "failed", "failing", "was", "error", "lawful", "lawless"
_TO_ABSOLUTE = np.array([0, ATMOSPHERE_KPA, ATMOSPHERE_KPA, ATMOSPHERE_KPA])
_IS_TOP_PRESSURE = np.equal(BLAST_TAGS, "top_pressure")
# A jump that falls within a step shows partly in that step's mean and partly in the next.
_JUMP_STEPS = 2


def suspect_blast_tags(context: DetectorContext, readings: TagTable) -> Suspects:
    parameters = context.parameters
    values = readings.stack(BLAST_TAGS) + _TO_ABSOLUTE
    usual = np.array([readings.usual(tag) for tag in BLAST_TAGS]) + _TO_ABSOLUTE
    error = log_ratio(values, _expected_by_gas_law(readings, parameters.wind.top_share) + _TO_ABSOLUTE)
    from_usual = np.abs(log_ratio(values, usual))
    yield from _suspect_near_zero(parameters, readings)
    yield from _suspect_stove_loss(parameters, readings, first_known(np.abs(error), from_usual))

    jumped = _jumped_alone(context, values, usual)
    error_before = context.memory.lagged("amiss", error, _JUMP_STEPS)
    failed = (jumped & (np.abs(error) > np.abs(error_before))) | _violates_gas_law(context, error, from_usual)
    checked = (table[:, : len(_GAS_LAW_TAGS)] for table in (failed, jumped, error, error_before))
    yield from zip(_GAS_LAW_TAGS, _until_recovered(context, *checked).T, strict=True)


def drop_outdated(memory: Memory, values: Array, fresh: Array, jumps: Array) -> Array:
    """Set a blast tag's filled value to NaN if another blast tag has jumped since it was read.

    A value may fill a gap only while the blast is steady. In a cut, the last pressure beside the present wind would
    look like a hang.
    """
    checked = values.copy("F")
    for column, is_fresh in enumerate(fresh.T):
        when_read = memory.ffill(f"blast when {column} was read", np.where(is_fresh[:, None], values, np.nan))
        if np.count_nonzero(is_fresh) < len(is_fresh):
            checked[any_in_row(np.abs(values - when_read) > jumps), column] = np.nan
    return checked


def _jumped_alone(context: DetectorContext, values: Array, usual: Array) -> Array:
    limits = context.parameters.sensors
    before = context.memory.lagged("blast", values, _JUMP_STEPS)
    # In a stoppage the least flicker of the flow meter is a large share of what it reads.
    moved = or_zero(np.abs(log_ratio(values, before))) * (np.fmax(values, before) > limits.blast_zero * usual)
    # Everything moves further in a slow step, and operators can let the top pressure down before anything follows.
    widening = 1 if context.inputs.step <= context.parameters.signs.fast_step else limits.wide_factor
    jumps = limits.blast_jump * np.where(_IS_TOP_PRESSURE, limits.wide_factor, widening)
    return np.asarray((moved > jumps) & (_max_of_others(moved) < widening * limits.blast_still))


def _violates_gas_law(context: DetectorContext, error: Array, from_usual: Array) -> Array:
    """Where a reading is one that no furnace could give. The limit is tighter at a start, when no jump can be seen."""
    limits = context.parameters.sensors
    starting = context.memory.run_length("blast read", ~np.isnan(error)) <= _JUMP_STEPS
    others_usual = _max_of_others(or_zero(from_usual)) < context.parameters.wind.routine_share
    too_large = np.abs(error) > limits.blast_error * np.where(starting, 1, limits.wide_factor)
    return np.asarray(too_large & others_usual & (from_usual > limits.blast_unusual))


def _until_recovered(
    context: DetectorContext, failed: Array, jumped: Array, error: Array, error_before: Array
) -> Array:
    """Keep a failed tag suspect until it jumps back, or obeys the gas law for longer than a stove change lasts."""
    limits = context.parameters.sensors
    wind = context.parameters.wind
    with context.memory.by_tag(_RECOVERY_KEYS, _GAS_LAW_TAGS) as memory:
        failed_lately = memory.within("failed", failed, limits.memory_steps)
        began = failed & (memory.lagged("failing", failed_lately) != 1)
        healthy_error = or_zero(memory.ffill("was", np.where(began, or_zero(error_before), np.nan)))
        failed_error = or_zero(memory.ffill("error", np.where(failed, np.abs(error), np.nan)))
        tolerance = clip(limits.release_share * failed_error, wind.routine_share, limits.blast_unusual)
        obeys = np.minimum(np.abs(error), np.abs(error - healthy_error)) < tolerance
        has_obeyed = memory.run_length("lawful", obeys) >= context.steps_in(wind.stove_change)
        return memory.latched("lawless", failed, (jumped & obeys) | has_obeyed)


def _max_of_others(table: Array) -> Array:
    """For each column, the largest of the other columns."""
    ranked = np.sort(table, axis=1)
    return np.where(table == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])


def _expected_by_gas_law(readings: TagTable, top_share: float) -> Array:
    """What each blast tag would read, given the others and the burden's usual resistance."""
    has_top = "top_pressure" in readings
    usual_hot = readings.usual("blast_pressure")
    usual_top = float(first_known(readings.usual("top_pressure"), top_share * usual_hot))
    usual_friction = friction(usual_hot, usual_top)
    hot = readings["blast_pressure"]
    top = readings["top_pressure"] if has_top else top_share * hot
    flow = readings.share("blast_volume")
    flow_friction = usual_friction * np.maximum(flow, 0) ** FLOW_EXPONENT
    expected_flow = np.maximum(friction(hot, top) / usual_friction, 0) ** (1 / FLOW_EXPONENT)
    expected_hot = upstream_pressure(top, flow_friction) if has_top else usual_hot * flow
    expected_top = upstream_pressure(hot, -flow_friction)
    expected_cold = expected_hot + readings.usual("cold_blast_pressure") - usual_hot
    return side_by_side(readings.usual("blast_volume") * expected_flow, expected_hot, expected_top, expected_cold)


def _suspect_near_zero(parameters: Parameters, readings: TagTable) -> Suspects:
    """Find tags near zero, while at least as many others show that the furnace is blowing hard."""
    tags = [tag for tag in BLAST_TAGS if readings.usual(tag) > parameters.sensors.least_pressure]
    shares = readings.stack(tags) / [readings.usual(tag) for tag in tags]
    near_zero = shares < OFF_BLAST_SHARE
    if not np.count_nonzero(near_zero):
        return
    share = readings.share
    outvoted = (shares > parameters.wind.low_share).sum(axis=1) >= near_zero.sum(axis=1)
    # Operators let the top pressure down this far to bring down a hang, and then the blast pressure falls too.
    eased = np.fmax(share("blast_pressure"), share("cold_blast_pressure")) < 1 - parameters.wind.routine_share
    let_down = eased & (share("top_pressure") > parameters.sensors.blast_zero)
    for column, tag in enumerate(tags):
        yield tag, near_zero[:, column] & outvoted & ~(let_down & (tag == "top_pressure"))


def _suspect_stove_loss(parameters: Parameters, readings: TagTable, error: Array) -> Suspects:
    """Check the cold blast pressure against the hot. If they disagree, the one with the larger error is wrong.

    The stoves cost a little pressure and never add any, except when valves separate the gauges around a stoppage.
    """
    hot = "blast_pressure"
    cold = "cold_blast_pressure"
    loss = (readings[cold] - readings[hot]) / readings.usual(hot)
    usual_loss = readings.usual(cold) / readings.usual(hot) - 1
    too_little = loss < min(0, usual_loss) - parameters.sensors.blast_zero
    too_much = loss > usual_loss + parameters.sensors.stove_loss
    blowing = np.fmax(readings.share(hot), readings.share(cold)) > parameters.wind.low_share
    disagree = (too_little | too_much) & blowing
    hot_error = error[:, BLAST_TAGS.index(hot)]
    cold_error = error[:, BLAST_TAGS.index(cold)]
    yield hot, disagree & (hot_error > cold_error)
    yield cold, disagree & (hot_error <= cold_error)
