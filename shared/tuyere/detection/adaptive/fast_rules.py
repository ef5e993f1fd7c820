"""Fast rules, for what is over before the model's step and delay could see it."""

from typing import NamedTuple

import numpy as np

from tuyere.detection.adaptive.measures import can_follow_rods
from tuyere.detection.adaptive.readings import Readings, mean_known
from tuyere.detection.adaptive.wind import Wind
from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.messages.results import Clue
from tuyere.models.modelfile import Array
from tuyere.plant.blast import SURGE_KPA
from tuyere.plant.tags import known_tag


class Trip(NamedTuple):
    """The steps in which a rule fires, and each tag's value then and just before."""

    fired: Array
    values: dict[str, tuple[Array, Array]]

    def evidence(self, row: int) -> list[Clue]:
        return [
            Clue.rounded(name, now[row], before[row], tag.unit)
            for name, (now, before) in self.values.items()
            if (tag := known_tag(name)) and not np.isnan(now[row] + before[row])
        ]


def slip(
    memory: Memory, intake: InputSpec, parameters: Parameters, highs: Readings, fall_m: float, off_blast: Array
) -> Trip:
    """A rod drops at once to below where it has lately been, and the gas or a second rod bears it out.

    A rod that is lowered after a dump also drops at once, but only as far as before.
    """
    cycle = parameters.signs.charging_cycle

    def with_earlier(name: str, values: Array) -> tuple[Array, Array]:
        return values, memory.lagged(f"slip {name}", values, intake.steps_in(parameters.signs.fast_step))

    values = {tag: with_earlier(tag, highs[tag]) for tag in highs.members("stockline")}
    fell = np.zeros(len(highs))
    for tag, (depth, before) in values.items():
        deepest = memory.rolling(f"slip deepest {tag}", before, intake.steps_in(cycle), "max")
        known = memory.run_length(f"slip known {tag}", ~np.isnan(before)) >= intake.steps_in(cycle / 2)
        fell += known & (depth - before >= fall_m) & (depth - deepest >= parameters.diagnosis.slip_share * fall_m)

    values["top_pressure"] = with_earlier("pressure", highs["top_pressure"])
    uptakes = highs.stack(highs.members("top_temperature"))
    heat, heat_before = with_earlier("heat", mean_known(uptakes))
    # An uptake that is lost or comes back moves the mean, but not the gas.
    same_uptakes = np.equal(*with_earlier("uptakes", np.isnan(uptakes).sum(axis=1)))
    values["top_temperature"] = heat, np.where(same_uptakes, heat_before, np.nan)
    surged = np.subtract(*values["top_pressure"]) >= SURGE_KPA
    surged |= np.subtract(*values["top_temperature"]) >= parameters.diagnosis.surge_k
    return Trip((fell > 0) & (surged | (fell > 1)) & ~off_blast & can_follow_rods(intake, parameters), values)


def emergency_stop(
    memory: Memory, intake: InputSpec, parameters: Parameters, readings: Readings, wind: Wind, unlogged_off_blast: Array
) -> Trip:
    """The blast goes off from near full wind, and the log has not announced it."""
    blowing = memory.within("blowing", wind.now > 0, 1)
    sudden = (wind.before >= parameters.diagnosis.emergency_share) & (intake.step <= parameters.wind.quick_cut)
    tags = ["blast_volume", "blast_pressure"]
    now = readings.stack(tags)
    lately, _ = memory.ewma_of_known("blast lately", now, intake.steps_in(parameters.wind.quick_cut))
    before = memory.lagged("blast before", lately)
    values = {tag: (now[:, column], before[:, column]) for column, tag in enumerate(tags)}
    return Trip(unlogged_off_blast & blowing & sudden, values)
