"""Which conditions fit the way a furnace's signs lean. A sign that the plant lacks never counts."""

from collections.abc import Mapping
from math import isnan, nan
from typing import NamedTuple

from tuyere.detection.adaptive.signs import PRESSURE_SIGNS
from tuyere.detection.parameters.diagnosis import DiagnosisParameters
from tuyere.plant.conditions import Condition, urgency


class Signature(NamedTuple):
    """Each sign with the way it leans. One of `leading` must lean clearly, and `fewest` in all noticeably.

    A sign in `against` that leans noticeably rules the condition out, unless the top is uneven.
    """

    leading: dict[str, int]
    supporting: dict[str, int]
    against: dict[str, int]
    fewest: int = 1


SIGNATURES = {
    Condition.HANGING: Signature(
        {"pressure_drop": +1, "blast_pressure": +1}, {"rod_travel": -1, "blast_volume": -1}, {}
    ),
    Condition.CHANNELING: Signature(
        {"top_temperature": +1, "top_temperature_spread": +1, "gas_utilisation": -1},
        {"pressure_drop": -1, "blast_pressure": -1},
        against={"pressure_drop": +1, "rod_travel": -1},  # a hung burden also heats the top and wastes gas
        fewest=2,
    ),
    Condition.LOW_STOCKLINE: Signature({"stockline": +1}, {"top_temperature": +1}, {}),
    Condition.WATER_LEAK: Signature({"soft_water_loss": +1, "top_h2": +1}, {}, {}),
}


def diagnose(
    leans: Mapping[str, float], parameters: DiagnosisParameters, *, coal_known: bool
) -> dict[Condition, list[str]]:
    """Each condition whose signature fits, gravest first, with the signs that show it. A sign set aside is NaN.

    >>> diagnose({"pressure_drop": 3, "rod_travel": -4, "top_h2": 2}, DiagnosisParameters(), coal_known=True)
    {<Condition.HANGING: 'hanging'>: ['pressure_drop', 'rod_travel'], <Condition.WATER_LEAK: 'water_leak'>: ['top_h2']}
    """
    # A hang or a low stock also heats the top and wastes gas, but evenly. Only a channel makes the top uneven.
    is_top_uneven = leans.get("top_temperature_spread", 0) >= parameters.clear_swings
    fits = {}
    for condition, signature in SIGNATURES.items():
        shown = {sign: way * leans.get(sign, nan) for sign, way in (signature.leading | signature.supporting).items()}
        clues = [sign for sign, lean in shown.items() if lean >= parameters.noticeable_swings]
        # More coal would look the same as a leak.
        leading = [shown[sign] for sign in clues if sign in signature.leading and (coal_known or sign != "top_h2")]
        is_shown = max(leading, default=0) >= parameters.clear_swings and len(clues) >= signature.fewest
        if is_shown and (is_top_uneven or not _is_contradicted(signature, leans, parameters)):
            fits[condition] = (urgency(condition), sum(leading)), clues

    if Condition.LOW_STOCKLINE in fits and not is_top_uneven:
        fits.pop(Condition.CHANNELING, None)
    if Condition.CHANNELING in fits and leans.get("rod_travel", 0) <= -parameters.clear_swings:
        # A channel lowers the pressure drop, and so can hide a hang. Stalled rods still show it.
        fits.setdefault(Condition.HANGING, ((urgency(Condition.HANGING), 0), ["rod_travel"]))
    return {condition: fits[condition][1] for condition in sorted(fits, key=fits.__getitem__, reverse=True)}


def _is_contradicted(signature: Signature, leans: Mapping[str, float], parameters: DiagnosisParameters) -> bool:
    against = {sign: way * leans.get(sign, 0) for sign, way in signature.against.items()}
    # With its pressures set aside, a hang would pass for a channel.
    unseen = any(isnan(against[sign]) for sign in against.keys() & PRESSURE_SIGNS)
    return unseen or any(lean >= parameters.noticeable_swings for lean in against.values())
