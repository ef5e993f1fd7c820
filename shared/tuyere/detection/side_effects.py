"""Which signals each condition moves, so that one event does not raise several alarms."""

from collections.abc import Iterable

from tuyere.detection.adaptive.feature_specs import PRESSURE_FEATURES
from tuyere.detection.adaptive.signatures import SIGNATURES
from tuyere.plant.conditions import UNRECOGNISED, Condition, ConditionName

# The signals in which each condition shows itself: the leading signs of its signature, and a few more.
OWN_SIGNS: dict[ConditionName, set[str]] = {name: set(signature.leading) for name, signature in SIGNATURES.items()}
OWN_SIGNS[Condition.CHANNELING].update(PRESSURE_FEATURES)
OWN_SIGNS[Condition.SLIP] = OWN_SIGNS[Condition.LOW_STOCKLINE]
_TOP_GAS = set(SIGNATURES[Condition.CHANNELING].leading)

# These upset everything but the cooling water, both by themselves and through the wind cut that follows.
SUDDEN: set[ConditionName] = {Condition.HANGING, Condition.SLIP, Condition.CHANNELING}


def explained_by(condition: ConditionName, signals: Iterable[str]) -> set[str]:
    """Return those of the signals that this condition may have moved."""
    if condition == UNRECOGNISED:
        return set()
    if condition in SUDDEN:
        return set(signals) - {"soft_water_loss"}
    moved = OWN_SIGNS[condition] | (_TOP_GAS if condition == Condition.LOW_STOCKLINE else set())
    return moved.intersection(signals)


def is_side_effect(condition: ConditionName, *, of: ConditionName) -> bool:
    """Whether the other condition can look like this one for a while, so that this one must last longer to count.

    When a hung burden comes down, the stock is low, the top is hot and the pressure drop falls.
    """
    return of in (Condition.HANGING, Condition.SLIP) and condition in (Condition.CHANNELING, Condition.LOW_STOCKLINE)
