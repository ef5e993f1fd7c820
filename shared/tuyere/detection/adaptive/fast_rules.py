"""Fast rules, for events that are over before the model's step and delay could see them."""

from typing import NamedTuple

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.furnace_features import can_follow_rods
from tuyere.detection.adaptive.tag_table import TagTable
from tuyere.detection.adaptive.wind import WindState
from tuyere.detection.arithmetic import mean_known
from tuyere.messages.results import Clue
from tuyere.models.modelfile import Array
from tuyere.plant.blast import SURGE_KPA
from tuyere.plant.tags import known_tag


class RuleResult(NamedTuple):
    """The steps in which a rule fires, and each tag's value then and just before."""

    fired: Array
    values: dict[str, tuple[Array, Array]]

    def evidence(self, row: int) -> list[Clue]:
        return [
            Clue(name, now[row], before[row], tag.unit).rounded()
            for name, (now, before) in self.values.items()
            if (tag := known_tag(name)) and not np.isnan(now[row] + before[row])
        ]


def detect_slip(context: DetectorContext, highs: TagTable, fall_m: float, off_blast: Array) -> RuleResult:
    """Fire when a rod drops at once to below its recent depth, and the gas or a second rod confirms it.

    A rod that is lowered after a dump also drops at once, but only as far as before.
    """
    memory = context.memory
    parameters = context.parameters
    cycle = parameters.signs.charging_cycle

    def with_earlier(name: str, values: Array) -> tuple[Array, Array]:
        return values, memory.lagged(f"slip {name}", values, context.steps_in(parameters.signs.fast_step))

    values = {tag: with_earlier(tag, highs[tag]) for tag in highs.members("stockline")}
    fallen = np.zeros(len(highs))
    for tag, (depth, before) in values.items():
        deepest = np.fmax.reduce(memory.recent(f"slip deepest {tag}", before, context.steps_in(cycle)), axis=1)
        known = memory.run_length(f"slip known {tag}", ~np.isnan(before)) >= context.steps_in(cycle / 2)
        fallen += known & (depth - before >= fall_m) & (depth - deepest >= parameters.diagnosis.slip_share * fall_m)

    values["top_pressure"] = with_earlier("pressure", highs["top_pressure"])
    uptakes = highs.stack(highs.members("top_temperature"))
    heat, heat_before = with_earlier("heat", mean_known(uptakes))
    # An uptake that is lost or comes back moves the mean, but not the gas.
    same_uptakes = np.equal(*with_earlier("uptakes", np.isnan(uptakes).sum(axis=1)))
    values["top_temperature"] = heat, np.where(same_uptakes, heat_before, np.nan)
    surged = np.subtract(*values["top_pressure"]) >= SURGE_KPA
    surged |= np.subtract(*values["top_temperature"]) >= parameters.diagnosis.surge_k
    return RuleResult((fallen > 0) & (surged | (fallen > 1)) & ~off_blast & can_follow_rods(context), values)


def detect_emergency_stop(
    context: DetectorContext, readings: TagTable, wind: WindState, unlogged_off_blast: Array
) -> RuleResult:
    """Fire when the blast goes off from near full wind, and the log has not announced it."""
    quick_cut = context.parameters.wind.quick_cut
    was_blowing = context.memory.within("blowing", wind.now > 0, 1)
    sudden = (wind.before >= context.parameters.diagnosis.emergency_share) & (context.inputs.step <= quick_cut)
    tags = ["blast_volume", "blast_pressure"]
    now = readings.stack(tags)
    recent, _ = context.memory.ewma_of_known("blast lately", now, context.steps_in(quick_cut))
    before = context.memory.lagged("blast before", recent)
    values = {tag: (now[:, column], before[:, column]) for column, tag in enumerate(tags)}
    return RuleResult(unlogged_off_blast & was_blowing & sudden, values)
