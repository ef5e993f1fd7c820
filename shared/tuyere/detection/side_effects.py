"""What each condition does to the furnace, so that one event is not told as several."""

from collections.abc import Iterable

from tuyere.plant.conditions import UNRECOGNISED, Condition, ConditionName

_PRESSURES = {"pressure_drop", "blast_pressure"}
_TOP_GAS = {"top_temperature", "top_temperature_spread", "gas_utilisation"}

# The signals in which each condition shows itself.
OWN_SIGNS: dict[ConditionName, set[str]] = {
    Condition.HANGING: _PRESSURES,
    Condition.SLIP: {"stockline"},
    Condition.CHANNELING: _TOP_GAS | _PRESSURES,
    Condition.LOW_STOCKLINE: {"stockline"},
    Condition.WATER_LEAK: {"soft_water_loss", "top_h2"},
}
# These upset everything but the cooling water, both by themselves and through the wind cut that follows.
SUDDEN: set[ConditionName] = {Condition.HANGING, Condition.SLIP, Condition.CHANNELING}

# What a condition can look like for a while. The top is hot and the pressure drop falls when a hung burden comes down.
_LOOKS_LIKE: dict[ConditionName, set[ConditionName]] = {
    Condition.HANGING: {Condition.CHANNELING, Condition.LOW_STOCKLINE},
    Condition.SLIP: {Condition.CHANNELING, Condition.LOW_STOCKLINE},
}


def explained_by(condition: ConditionName, signals: Iterable[str]) -> set[str]:
    """Those of the signals that this condition may have moved."""
    if condition == UNRECOGNISED:
        return set()
    if condition in SUDDEN:
        return set(signals) - {"soft_water_loss"}
    moved = OWN_SIGNS[condition] | (_TOP_GAS if condition == Condition.LOW_STOCKLINE else set())
    return moved.intersection(signals)


def is_side_effect(condition: ConditionName, *, of: ConditionName) -> bool:
    """Whether it must last longer than usual to be news, while the other's alarm stands."""
    return condition in _LOOKS_LIKE.get(of, ())
