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
    min_clues: int = 1  # this many of the leading and supporting ones must deviate noticeably


SIGNATURES = {
    Condition.HANGING: Signature(dict.fromkeys(PRESSURE_FEATURES, +1), {"rod_travel": -1, "blast_volume": -1}),
    Condition.CHANNELING: Signature(
        {"top_temperature": +1, "top_temperature_spread": +1, "gas_utilisation": -1},
        dict.fromkeys(PRESSURE_FEATURES, -1),
        min_clues=2,
    ),
    Condition.LOW_STOCKLINE: Signature({"stockline": +1}, {"top_temperature": +1}),
    Condition.WATER_LEAK: Signature({"soft_water_loss": +1, "top_h2": +1}, {}),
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
        if is_shown:
            matches[condition] = clues
            strengths[condition] = sum(leading)

    if Condition.LOW_STOCKLINE in matches and not is_top_uneven:
        matches.pop(Condition.CHANNELING, None)
    if Condition.CHANNELING in matches:
        hang_clues = _signs_of_hidden_hang(scaled, parameters)
        is_ruled_out = not is_top_uneven and _may_be_hang_alone(scaled, parameters)
        top_clues = matches.pop(Condition.CHANNELING) if is_ruled_out else []
        if hang_clues:
            matches.setdefault(Condition.HANGING, hang_clues + top_clues)
    ranked = sorted(matches, key=lambda condition: (urgency(condition), strengths.get(condition, 0)), reverse=True)
    return {condition: matches[condition] for condition in ranked}


def _may_be_hang_alone(scaled: Mapping[str, float], parameters: DiagnosisParameters) -> bool:
    """Whether a hang may be what heats the top and wastes gas. With the pressures set aside, it always may."""
    rise = scaled.get("pressure_drop", 0)
    noticeable = parameters.noticeable_swings
    return isnan(rise) or rise >= noticeable or scaled.get("rod_travel", 0) <= -noticeable


def _signs_of_hidden_hang(scaled: Mapping[str, float], parameters: DiagnosisParameters) -> list[str]:
    """What shows a hang while the top looks like a channel. A channel lowers the pressure, so a small rise will do.

    A rise that a routine dip hides is given as just noticeable, and does not count.
    """
    risen = [name for name in PRESSURE_FEATURES if scaled.get(name, 0) > parameters.noticeable_swings]
    return [*risen, "rod_travel"] if scaled.get("rod_travel", 0) <= -parameters.clear_swings else risen
