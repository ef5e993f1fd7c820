"""Wind and pressures move together. The one that leaves the gas law while the rest stand still is wrong.

Differences are logarithms, of absolute pressures.
"""

from collections.abc import Iterator

import numpy as np

from tuyere.detection.adaptive.readings import (
    FLOW_EXPONENT,
    Readings,
    first_known,
    friction,
    log_ratio,
    pressure_behind,
)
from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.models.modelfile import Array
from tuyere.plant.blast import BLAST_TAGS, OFF_BLAST_SHARE
from tuyere.plant.formulas import ATMOSPHERE_KPA

_ABSOLUTE = np.array([0, ATMOSPHERE_KPA, ATMOSPHERE_KPA, ATMOSPHERE_KPA])
# A jump that falls within a step shows partly in that step's mean and partly in the next.
_JUMP_STEPS = 2


def blast_doubts(memory: Memory, intake: InputSpec, parameters: Parameters, r: Readings) -> Iterator[tuple[str, Array]]:
    """Tags, each with the steps in which it cannot be believed."""
    values = r.stack(BLAST_TAGS) + _ABSOLUTE
    usual = np.array([r.usual(tag) for tag in BLAST_TAGS]) + _ABSOLUTE
    amiss = log_ratio(values, _by_law(r, parameters.wind.top_share) + _ABSOLUTE)
    unusual = np.abs(log_ratio(values, usual))
    yield from _dead(parameters, r)
    yield from _across_the_stoves(parameters, r, np.where(np.isnan(amiss), unusual, np.abs(amiss)))

    jumped = _jumped_alone(memory, intake, parameters, values, usual)
    amiss_before = memory.lagged("amiss", amiss, _JUMP_STEPS)
    failed = (jumped & (np.abs(amiss) > np.abs(amiss_before))) | _absurd(memory, parameters, amiss, unusual)
    for column, tag in enumerate(BLAST_TAGS[:3]):
        own = (table[:, column] for table in (failed, jumped, amiss, amiss_before))
        yield tag, _until_mended(memory, intake, parameters, tag, *own)


def followed(moves: Array, usual: Array, least_share: float) -> Array:
    """Which related tags' moves another shares: the same way, and at least that share as far for its usual level."""
    shares = moves / np.where(usual > 0, usual, np.nan)
    along = shares[:, None, :] * np.sign(shares[:, :, None]) >= least_share * np.abs(shares[:, :, None])
    return np.asarray(along.sum(axis=2) > 1)


def without_outdated(memory: Memory, values: Array, fresh: Array, jumps: Array) -> Array:
    """The blast tags, less any held value that the others have left behind by a jump.

    A value stands in for a missed sample only while the blast is steady. In a cut, the last pressure beside the present
    wind would look like a hang.
    """
    outdated = np.zeros_like(fresh)
    for column in range(len(jumps)):
        when_read = memory.ffill(f"blast when {column} was read", np.where(fresh[:, [column]], values, np.nan))
        outdated[:, column] = (np.abs(values - when_read) > jumps).any(axis=1)
    return np.where(outdated, np.nan, values)


def _jumped_alone(memory: Memory, intake: InputSpec, parameters: Parameters, values: Array, usual: Array) -> Array:
    limits = parameters.sensors
    before = memory.lagged("blast", values, _JUMP_STEPS)
    # In a stoppage the least flicker of the flow meter is a large share of what it reads.
    moved = np.nan_to_num(np.abs(log_ratio(values, before))) * (np.fmax(values, before) > limits.blast_zero * usual)
    # Everything moves further in a slow step, and operators can let the top pressure down before anything follows.
    room = 1 if intake.step <= parameters.signs.fast_step else limits.wide_factor
    jumps = limits.blast_jump * np.where(np.equal(BLAST_TAGS, "top_pressure"), limits.wide_factor, room)
    return np.asarray((moved > jumps) & (_most_of_others(moved) < room * limits.blast_still))


def _absurd(memory: Memory, parameters: Parameters, amiss: Array, unusual: Array) -> Array:
    """A reading that no furnace could give. With no past to have jumped from, less is needed to refuse it."""
    limits = parameters.sensors
    starting = memory.run_length("blast read", ~np.isnan(amiss)) <= _JUMP_STEPS
    others_usual = _most_of_others(np.nan_to_num(unusual)) < parameters.wind.routine_share
    lawless = np.abs(amiss) > limits.blast_error * np.where(starting, 1, limits.wide_factor)
    return np.asarray(lawless & others_usual & (unusual > limits.blast_unusual))


def _until_mended(
    memory: Memory,
    intake: InputSpec,
    parameters: Parameters,
    tag: str,
    failed: Array,
    jumped: Array,
    amiss: Array,
    amiss_before: Array,
) -> Array:
    """A tag that has failed is wrong until it jumps back, or keeps the law for longer than a stove change can mask."""
    limits = parameters.sensors
    began = failed & (memory.lagged(f"failing {tag}", memory.within(f"failed {tag}", failed, limits.memory_steps)) != 1)
    was = np.nan_to_num(memory.ffill(f"was {tag}", np.where(began, np.nan_to_num(amiss_before), np.nan)))
    error = np.nan_to_num(memory.ffill(f"error {tag}", np.where(failed, np.abs(amiss), np.nan)))
    tolerance = np.clip(limits.release_share * error, parameters.wind.routine_share, limits.blast_unusual)
    lawful = np.minimum(np.abs(amiss), np.abs(amiss - was)) < tolerance
    lasted = memory.run_length(f"lawful {tag}", lawful) >= intake.steps_in(parameters.wind.stove_change)
    return memory.latched(f"lawless {tag}", failed, (jumped & lawful) | lasted)


def _most_of_others(table: Array) -> Array:
    """For each column, the largest of the other columns."""
    ranked = np.sort(table, axis=1)
    return np.where(table == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])


def _by_law(r: Readings, top_share: float) -> Array:
    """What each tag would read, given the others and the burden's usual resistance."""
    usual_hot = r.usual("blast_pressure")
    usual_top = float(first_known(r.usual("top_pressure"), top_share * usual_hot))
    hot = r["blast_pressure"]
    top = r["top_pressure"] if "top_pressure" in r else top_share * hot
    usual = friction(usual_hot, usual_top)
    needed = usual * np.maximum(r.share("blast_volume"), 0) ** FLOW_EXPONENT
    wind = r.usual("blast_volume") * np.maximum(friction(hot, top) / usual, 0) ** (1 / FLOW_EXPONENT)
    behind = pressure_behind(top, needed) if "top_pressure" in r else usual_hot * r.share("blast_volume")
    cold = behind + r.usual("cold_blast_pressure") - usual_hot
    return np.column_stack([wind, behind, pressure_behind(hot, -needed), cold])


def _dead(parameters: Parameters, r: Readings) -> Iterator[tuple[str, Array]]:
    """Tags near zero, while at least as many say that the furnace is blowing hard."""
    tags = [tag for tag in BLAST_TAGS if r.usual(tag) > parameters.sensors.least_pressure]
    near_zero = {tag: r.share(tag) < OFF_BLAST_SHARE for tag in tags}
    outvoted = sum((r.share(tag) > parameters.wind.low_share).astype(int) - near_zero[tag] for tag in tags) >= 0
    # Operators let the top pressure down this far to bring down a hang, and then the blast pressure falls too.
    eased = np.fmax(r.share("blast_pressure"), r.share("cold_blast_pressure")) < 1 - parameters.wind.routine_share
    let_down = eased & (r.share("top_pressure") > parameters.sensors.blast_zero)
    for tag in tags:
        yield tag, near_zero[tag] & outvoted & ~(let_down & (tag == "top_pressure"))


def _across_the_stoves(parameters: Parameters, r: Readings, amiss: Array) -> Iterator[tuple[str, Array]]:
    """The stoves cost a little pressure and never add any, except when valves part the gauges around a stoppage."""
    hot = "blast_pressure"
    cold = "cold_blast_pressure"
    loss = (r[cold] - r[hot]) / r.usual(hot)
    usual_loss = r.usual(cold) / r.usual(hot) - 1
    too_little = loss < min(0, usual_loss) - parameters.sensors.blast_zero
    too_much = loss > usual_loss + parameters.sensors.stove_loss
    disagree = (too_little | too_much) & (np.fmax(r.share(hot), r.share(cold)) > parameters.wind.low_share)
    hot_amiss = amiss[:, BLAST_TAGS.index(hot)]
    cold_amiss = amiss[:, BLAST_TAGS.index(cold)]
    yield hot, disagree & (hot_amiss > cold_amiss)
    yield cold, disagree & (hot_amiss <= cold_amiss)
