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
from tuyere.scoring.columns import Columns, or_else, to_table

# A reading that has been missing for longer is done without. When it comes back, its new value is no recent change.
HELD_FOR_H = 24
_TAGS = (*LEVER_TAGS.values(), "oxygen_flow")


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

    def levers(self, memory: Memory, readings: Columns, is_off_blast: Array) -> dict[Lever, LeverHours]:
        """Return the levers that the model knows."""
        fuel = self._fuel(*_held_readings(memory, readings, is_off_blast))
        levers = {}
        for lever, tag in LEVER_TAGS.items():
            if tag in readings:
                own = self.settings.lever(lever)
                degrees = own.worth * self.settings.degrees_per_kg
                per_unit, change = fuel[lever]
                changes = degrees * np.nan_to_num(memory.recent(f"changes of {lever}", change, MEMORY_H))
                effects = changes @ still_to_come(own.acts_after_h)
                shown = changes @ newly_shown(own.acts_after_h)
                levers[lever] = LeverHours(readings[tag], degrees * per_unit, effects, shown)
        return levers

    def _fuel(self, now: Columns, before: Columns) -> dict[Lever, tuple[Array, Array]]:
        """Return, by lever, what one more unit adds and what each hour's change added, before its worth is applied."""
        coal = self._or_usual(now, "coal_injection")
        coal_before = self._or_usual(before, "coal_injection")
        blown = self._blown(now)
        kg_per_tonne = self._kg_per_tonne(blown)
        wind_change = coal_before * (kg_per_tonne - self._kg_per_tonne(self._blown(before)))
        fuel = {
            Lever.COAL: (kg_per_tonne, kg_per_tonne * (coal - coal_before)),
            Lever.WIND: (-coal * kg_per_tonne * 60 * AIR_OXYGEN / blown, wind_change),
        }
        for lever, sign in (Lever.BLAST_TEMPERATURE, 1), (Lever.MOISTURE, -1), (Lever.COKE, 1):
            tag = LEVER_TAGS[lever]
            fuel[lever] = np.full(len(coal), sign), sign * (now[tag] - before[tag])
        return fuel

    def _or_usual(self, readings: Columns, tag: str) -> Array:
        return or_else(readings[tag], self.usual.get(tag, 0))

    def _blown(self, readings: Columns) -> Array:
        return np.asarray(oxygen_blown({**readings, "oxygen_flow": self._or_usual(readings, "oxygen_flow")}))

    def _kg_per_tonne(self, blown: Array) -> Array:
        """Return the kg/t that one t/h of coal makes. The oxygen that is blown sets how fast iron is made."""
        return 1000 / self.iron * or_else(oxygen_blown(self.usual) / blown, 1)


def _held_readings(memory: Memory, readings: Columns, is_off_blast: Array) -> tuple[Columns, Columns]:
    """Return the readings in each hour and in the one before. Through a gap or a stop, the last one is held.

    Only readings are remembered, so that another model's usual figures do not look like a change.
    """
    table = to_table(readings, _TAGS, len(is_off_blast))
    is_held = memory.within("since read", ~np.isnan(table) | is_off_blast[:, None], HELD_FOR_H)
    # An infinity marks a reading as lost, which a NaN could not do through `ffill`.
    held = memory.ffill("held readings", np.where(is_held, table, np.inf))
    is_read = [tag in readings for tag in _TAGS]
    now = np.where(np.isfinite(held) & is_read, held, nan)
    before = np.where(np.isnan(now), nan, or_else(memory.lagged("readings before", now), now))
    return dict(zip(_TAGS, now.T, strict=True)), dict(zip(_TAGS, before.T, strict=True))


def oxygen_blown(values: Mapping[str, Any]) -> Any:
    """Return the Nm³/h of oxygen in the blast, or NaN without the wind."""
    return 60 * AIR_OXYGEN * values.get("blast_volume", nan) + values.get("oxygen_flow", 0)
