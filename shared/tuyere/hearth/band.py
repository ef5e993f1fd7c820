"""Target bands, and how far the casts are from theirs."""

from collections.abc import Mapping
from math import isnan, nan
from typing import NamedTuple, Self

from tuyere.hearth.parameters import HearthParameters
from tuyere.plant.config import Furnace, Plant

TEMPERATURE = "hot_metal_temperature"
SILICON = "hot_metal_si"
SULPHUR = "hot_metal_s"
# The tags that show the hearth's heat, the best first, each with the direction in which it moves as the hearth warms.
HEARTH_TAGS = {TEMPERATURE: +1, SILICON: +1, SULPHUR: -1}


class Band(NamedTuple):
    low: float
    target: float
    high: float

    def position(self, value: float) -> float:
        """Return 0 on target, -1 at the band's low end and +1 at its high end.

        >>> [Band(1460, 1500, 1520).position(value) for value in (1440, 1500, 1510)]
        [-1.5, 0.0, 0.5]
        """
        edge = self.low if value < self.target else self.high
        return (value - self.target) / abs(edge - self.target)


class HearthTargets(NamedTuple):
    """What `plant.toml` says, by tag: the furnace's own bands, and the tags' targets."""

    bands: Mapping[str, tuple[float, float]] = {}
    levels: Mapping[str, float] = {}

    @classmethod
    def of(cls, plant: Plant, furnace: Furnace) -> Self:
        levels = {tag: target for tag in HEARTH_TAGS if (target := plant.tag(tag).best_value) is not None}
        return cls(furnace.hearth_bands, levels)

    def target(self, tag: str, long_run: float) -> float:
        """Return the middle of the furnace's own band; else the plant's target; else the level in the `long_run`."""
        return sum(self.bands[tag]) / 2 if tag in self.bands else self.levels.get(tag, long_run)

    def band(self, tag: str, long_run: float | None, parameters: HearthParameters) -> Band | None:
        """Return the furnace's own band, or else one around the target, if that is known."""
        target = self.target(tag, nan if long_run is None else long_run)
        if tag in self.bands:
            low, high = self.bands[tag]
            return Band(low, target, high)
        if isnan(target):
            return None
        if tag == TEMPERATURE:
            return Band(target - parameters.temperature_margin, target, target + parameters.temperature_margin)
        low, high = parameters.analysis_band
        return Band(low * target, target, high * target)


NO_TARGETS = HearthTargets()


class Heat(NamedTuple):
    """The hearth's heat, as a position in the band of the `lead` tag. `by_tag` is the heat from each tag alone."""

    value: float
    lead: str
    by_tag: dict[str, float]
    levels: Mapping[str, float]
    bands: Mapping[str, Band]


def heat_of(levels: Mapping[str, float], bands: Mapping[str, Band], parameters: HearthParameters) -> Heat | None:
    """Return the heat by the metal's temperature, or else by its silicon. With neither, return None.

    The other tags add a little if they agree. They never take away, because silicon also moves with the burden and
    sulphur with the slag.
    """
    by_tag = {
        tag: direction * bands[tag].position(levels[tag])
        for tag, direction in HEARTH_TAGS.items()
        if tag in levels and tag in bands
    }
    lead = TEMPERATURE if TEMPERATURE in by_tag else SILICON
    if lead not in by_tag:
        return None
    others = [max(-1, min(heat, 1)) for tag, heat in by_tag.items() if tag != lead]
    support = sum(others) / len(others) if others else 0
    agrees = support * by_tag[lead] > 0
    return Heat(by_tag[lead] + (parameters.witness_weight * support if agrees else 0), lead, by_tag, levels, bands)
