"""The abnormal furnace conditions that have a name, and what to check for each."""

from enum import StrEnum
from typing import Final, Literal


class Condition(StrEnum):
    HANGING = "hanging"
    SLIP = "slip"
    CHANNELING = "channeling"
    COLD_HEARTH = "cold_hearth"
    HOT_HEARTH = "hot_hearth"
    LOW_STOCKLINE = "low_stockline"
    WATER_LEAK = "water_leak"


UNRECOGNISED: Final = "unrecognised"
ConditionName = Condition | Literal["unrecognised"]
PLANNED_STOP: Final = "wind_down"
ConditionOrStop = Condition | Literal["wind_down"]
# These are detected from the casts. The number is the direction in which the heat is off.
HEARTH_CONDITIONS: dict[ConditionName, int] = {Condition.COLD_HEARTH: -1, Condition.HOT_HEARTH: +1}

_ON_PURPOSE = (
    "If the furnace is now run at this level on purpose, ask the engineer to set its target band in plant.toml "
    "(hot_metal_temperature_band, or hot_metal_si_band)."
)
# General ironmaking practice. It has not been reviewed by a plant, whose own procedures come first.
WHAT_TO_CHECK: dict[ConditionName, str] = {
    Condition.HANGING: "Check that the stock rods are moving, and whether the hearth is full or running hot. "
    "Expect a slip when the burden comes down.",
    Condition.SLIP: "Check the stock level, the bleeders and the tuyeres. Expect the hearth to cool in the next hours.",
    Condition.CHANNELING: "Check which uptake and which staves are hottest, the top sprays, and the last charges' "
    "distribution and fines. A channel can hide a hang, so check that the burden is coming down.",
    Condition.COLD_HEARTH: "Check the tuyeres' brightness, the coke and coal rates, coke moisture, and the cooling "
    f"circuits for a leak. {_ON_PURPOSE}",
    Condition.HOT_HEARTH: f"Check the coke and coal rates and the blast temperature. Watch for a hang. {_ON_PURPOSE}",
    Condition.LOW_STOCKLINE: "Check the charging system and the rods, and keep the top temperature within its limit.",
    Condition.WATER_LEAK: "Check the tuyeres, coolers and staves for lost water, and the taphole for wetness. "
    "Rule out more steam or a wetter burden.",
    UNRECOGNISED: "Check the listed values against their instruments and against what has just been changed.",
}


def urgency(condition: str) -> int:
    """Rank how soon someone must act: from 3, within minutes, down to 0 for an unrecognised condition."""
    if condition in (Condition.HANGING, Condition.SLIP, Condition.CHANNELING):
        return 3
    if condition in (Condition.WATER_LEAK, Condition.LOW_STOCKLINE):
        return 2
    return int(condition != UNRECOGNISED)
