"""How the levers were set in each hour, and what their changes will yet do to the level."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan
from typing import Any, NamedTuple

import numpy as np

from tuyere.advice.response import MEMORY_H, newly_shown, still_to_come
from tuyere.detection.memory import Memory
from tuyere.models.modelfile import Array
from tuyere.plant.balances import AIR_OXYGEN
from tuyere.plant.levers import LEVER_TAGS, AdviceSettings, Lever
from tuyere.scoring.columns import Columns, or_else


class LeverHours(NamedTuple):
    """One lever, with a row an hour. In °C, `effects` is `still_to_come` and `shown` is `newly_shown`."""

    values: Array
    degrees_per_unit: Array
    effects: Array
    shown: Array


@dataclass(frozen=True)
class HeatBalance:
    """`usual` has the readings' medians in training, and `iron` is the t/h that the furnace then made."""

    usual: Mapping[str, float]
    iron: float
    settings: AdviceSettings

    def levers(self, memory: Memory, readings: Columns, count: int) -> dict[Lever, LeverHours]:
        """Return the levers that the model knows. A missing reading is held, so a change shows when it comes back."""
        tags = [tag for tag in (*LEVER_TAGS.values(), "oxygen_flow") if tag in readings]
        held = {tag: memory.ffill(f"last {tag}", readings[tag]) for tag in tags}
        fuel = self._fuel(memory, held, count)
        levers = {}
        for lever, tag in LEVER_TAGS.items():
            if tag in readings:
                own = self.settings.lever(lever)
                degrees = own.worth * self.settings.degrees_per_kg
                per_unit, change = fuel[lever]
                changes = degrees * np.nan_to_num(memory.recent(f"changes of {lever}", change, MEMORY_H))
                effects = changes @ still_to_come(own.acts_after_h)
                levers[lever] = LeverHours(
                    readings[tag], degrees * per_unit, effects, changes @ newly_shown(own.acts_after_h)
                )
        return levers

    def _fuel(self, memory: Memory, held: Columns, count: int) -> dict[Lever, tuple[Array, Array]]:
        """Return, by lever, what one more unit adds and what each hour's change added, before its worth is applied."""
        ones = np.ones(count)

        def change(name: str, values: Array | float) -> Array:
            return np.asarray(values - memory.lagged(f"{name} before", values * ones))

        # The oxygen that is blown sets how fast iron is made, and so how many tonnes the coal is shared among.
        blown = oxygen_blown(held)
        kg_per_tonne = 1000 / self.iron * or_else(oxygen_blown(self.usual) / blown, ones)
        coal = held.get("coal_injection", 0.0)
        coal_change = change(Lever.COAL, coal)
        wind_change = (coal - coal_change) * change(Lever.WIND, kg_per_tonne)
        fuel = {
            Lever.COAL: (kg_per_tonne, kg_per_tonne * coal_change),
            Lever.WIND: (-coal * kg_per_tonne * 60 * AIR_OXYGEN / blown, wind_change),
        }
        for lever, sign in (Lever.BLAST_TEMPERATURE, 1), (Lever.MOISTURE, -1), (Lever.COKE, 1):
            fuel[lever] = sign * ones, sign * change(lever, held.get(LEVER_TAGS[lever], nan))
        return fuel


def oxygen_blown(values: Mapping[str, Any]) -> Any:
    """Return the Nm³/h of oxygen in the blast, or NaN without the wind."""
    return 60 * AIR_OXYGEN * values.get("blast_volume", nan) + values.get("oxygen_flow", 0)
