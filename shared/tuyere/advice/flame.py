"""The flame temperature, and how the levers move it."""

from collections.abc import Mapping
from math import nan
from typing import Any

from tuyere.advice.hours import HearthHour
from tuyere.plant.formulas import flame_temperature
from tuyere.plant.levers import LEVER_TAGS, Lever

# The g/Nm³ in temperate air. It shifts the flame and its learned limits alike, so it changes no advice.
USUAL_MOISTURE = 10


def flame_of(values: Mapping[str, Any]) -> Any:
    """Return the tag if there is one, and otherwise compute it from whatever the plant has."""
    return values["flame_temperature"] if "flame_temperature" in values else _by_formula(values)


def _by_formula(values: Mapping[str, Any]) -> Any:
    """It is NaN without the wind or the blast temperature."""
    return flame_temperature(
        blast_volume=values.get("blast_volume", nan),
        oxygen_flow=values.get("oxygen_flow", 0),
        blast_temperature=values.get("blast_temperature", nan),
        blast_moisture=values.get("blast_moisture", USUAL_MOISTURE),
        coal_injection=values.get("coal_injection", 0),
    )


def flame_after(hour: HearthHour, changes: Mapping[Lever, float]) -> float | None:
    """Return the hour's flame temperature, which may be the plant's own figure, moved as the formula says."""
    if hour.flame_temperature is None or Lever.WIND not in hour.levers:
        return None
    # The formula is linear in the blast temperature, so any will do for a plant that does not send it.
    now = {"blast_temperature": 0.0, "oxygen_flow": hour.oxygen_flow or 0}
    now |= {LEVER_TAGS[lever]: state.value for lever, state in hour.levers.items()}
    after = now | {LEVER_TAGS[lever]: now[LEVER_TAGS[lever]] + amount for lever, amount in changes.items()}
    return float(hour.flame_temperature + _by_formula(after) - _by_formula(now))
