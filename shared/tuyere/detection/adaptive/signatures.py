"""Which conditions match the deviations of a furnace's features. A feature that the plant lacks never counts."""

from collections.abc import Mapping
from math import isnan, nan
from typing import NamedTuple

from tuyere.detection.adaptive.feature_specs import PRESSURE_FEATURES
from tuyere.detection.parameters import DiagnosisParameters
from tuyere.plant.conditions import Condition, urgency


class Signature(NamedTuple):
    """The features that show a condition, each with the direction in which it deviates."""

    leading: dict[str, int]  # one of these must deviate clearly
    supporting: dict[str, int]
    against: dict[str, int]  # one of these that deviates noticeably rules the condition out, unless the top is uneven
    min_clues: int = 1  # this many of the leading and supporting ones must deviate noticeably


SIGNATURES = {
    Condition.HANGING: Signature(dict.fromkeys(PRESSURE_FEATURES, +1), {"rod_travel": -1, "blast_volume": -1}, {}),
    Condition.CHANNELING: Signature(
        {"top_temperature": +1, "top_temperature_spread": +1, "gas_utilisation": -1},
        dict.fromkeys(PRESSURE_FEATURES, -1),
        against={"pressure_drop": +1, "rod_travel": -1},  # a hung burden also heats the top and wastes gas
        min_clues=2,
    ),
    Condition.LOW_STOCKLINE: Signature({"stockline": +1}, {"top_temperature": +1}, {}),
    Condition.WATER_LEAK: Signature({"soft_water_loss": +1, "top_h2": +1}, {}, {}),
}


def match_conditions(
    scaled: Mapping[str, float], parameters: DiagnosisParameters, *, coal_known: bool
) -> dict[Condition, list[str]]:
    """Each condition that matches, most urgent first, with the features that show it. A feature set aside is NaN.

    >>> match_conditions({"pressure_drop": 3, "rod_travel": -4, "top_h2": 2}, DiagnosisParameters(), coal_known=True)
    {<Condition.HANGING: 'hanging'>: ['pressure_drop', 'rod_travel'], <Condition.WATER_LEAK: 'water_leak'>: ['top_h2']}
    """
    # A hang or a low stock also heats the top and wastes gas, but evenly. Only a channel makes the top uneven.
    is_top_uneven = scaled.get("top_temperature_spread", 0) >= parameters.clear_swings
    matches = {}
    strengths = {}
    for condition, signature in SIGNATURES.items():
        directions = signature.leading | signature.supporting
        sizes = {name: direction * scaled.get(name, nan) for name, direction in directions.items()}
        clues = [name for name, size in sizes.items() if size >= parameters.noticeable_swings]
        # More coal would look the same as a leak.
        leading = [sizes[name] for name in clues if name in signature.leading and (coal_known or name != "top_h2")]
        is_shown = max(leading, default=0) >= parameters.clear_swings and len(clues) >= signature.min_clues
        if is_shown and (is_top_uneven or not _is_ruled_out(signature, scaled, parameters)):
            matches[condition] = clues
            strengths[condition] = sum(leading)

    if Condition.LOW_STOCKLINE in matches and not is_top_uneven:
        matches.pop(Condition.CHANNELING, None)
    if Condition.CHANNELING in matches and scaled.get("rod_travel", 0) <= -parameters.clear_swings:
        # A channel lowers the pressure drop, and so can hide a hang. Stalled rods still show it.
        matches.setdefault(Condition.HANGING, ["rod_travel"])
    ranked = sorted(matches, key=lambda condition: (urgency(condition), strengths.get(condition, 0)), reverse=True)
    return {condition: matches[condition] for condition in ranked}


def _is_ruled_out(signature: Signature, scaled: Mapping[str, float], parameters: DiagnosisParameters) -> bool:
    against = {name: direction * scaled.get(name, 0) for name, direction in signature.against.items()}
    # With its pressures set aside, a hang would look like a channel.
    pressure_unknown = any(isnan(against[name]) for name in against.keys() & PRESSURE_FEATURES)
    return pressure_unknown or any(size >= parameters.noticeable_swings for size in against.values())
