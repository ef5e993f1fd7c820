"""The smallest change in each parameter that matters to a furnace.

A standard deviation says only how tightly a value was held, so alone it makes a steady value count for far too much.
"""

from typing import NamedTuple

from tuyere.plant.tag_types import Tag


class MinScale(NamedTuple):
    """The larger of an `amount` in the tag's unit, and a `share` of its level for what grows with the furnace."""

    amount: float = 0
    share: float = 0


# Each is about one deliberate step by an operator, or worth 5 to 10 kg/t of fuel, or 3% of output.
MIN_SCALES = {
    "blast_volume": MinScale(share=0.03),
    "blast_kinetic_energy": MinScale(share=0.09),  # it goes with the cube of the wind
    "oxygen_enrichment": MinScale(amount=0.5, share=0.1),
    "pressure_drop": MinScale(share=0.05),
    "permeability": MinScale(share=0.05),
    "gas_utilisation": MinScale(amount=1),
    "heat_load": MinScale(share=0.15),
    "coal_injection": MinScale(amount=0.5, share=0.06),
    "coal_rate": MinScale(amount=10),
    "coke_consumption": MinScale(share=0.03),
    "coke_rate": MinScale(amount=8),
    "theoretical_iron": MinScale(share=0.03),
    "utilisation_coefficient": MinScale(share=0.03),
    "blast_per_ton": MinScale(share=0.05),
    "scrap_addition": MinScale(amount=1, share=0.2),
    "hot_metal_temperature": MinScale(amount=10),
    "hot_metal_si": MinScale(amount=0.1),
    "hot_metal_s": MinScale(amount=0.005),
    "hot_metal_ti": MinScale(amount=0.02),
    "hot_metal_v": MinScale(amount=0.005, share=0.05),
}
# Of any other tag only the size is known, and few plant instruments are better than this.
_DEFAULT_SCALE = MinScale(share=0.01)


def min_scale(tag: Tag, level: float) -> float:
    """Return the scale in the tag's unit, at its usual `level`. A tag that is not listed has half its `swing`, if set.

    >>> min_scale(Tag("blast_volume", ""), 5000), min_scale(Tag("stave", "", swing=30), 80)
    (150.0, 15.0)
    """
    if tag.swing and tag.name not in MIN_SCALES:
        return tag.swing / 2
    scale = MIN_SCALES.get(tag.name, _DEFAULT_SCALE)
    return max(scale.amount, scale.share * abs(level))
