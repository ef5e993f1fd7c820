"""The level of the casts at the end of each hour, as the hearth's alarm has it, but as a metal temperature."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from math import exp, nan
from typing import NamedTuple

from tuyere.advice.parameters import AdviceParameters
from tuyere.durations import HOUR, from_microseconds
from tuyere.hearth.analyses import cast_analyses
from tuyere.hearth.band import HEARTH_TAGS, SILICON, TEMPERATURE, Band, HearthTargets, Heat
from tuyere.hearth.casts import CastHistory, CastSample
from tuyere.streams.window_records import records_of_type
from tuyere.streams.windows import Windows, WindowSpec

# Where a plant measures no metal temperature and sets no target, its silicon's target stands for this one.
NOMINAL_TEMPERATURE = 1500
_NEWEST_SAMPLES = 6


class Level(NamedTuple):
    """`heat` is the alarm's. `newest` is the mean of the last few samples. Silicon is in °C from its target."""

    temperature: float
    newest: float
    silicon: float
    newest_silicon: float
    heat: float
    band: Band
    lead: str
    cast_at: datetime


@dataclass(frozen=True)
class LevelFinder:
    """`usual` has the casts' medians over the `days` of training."""

    usual: dict[str, float]
    days: int
    targets: HearthTargets
    parameters: AdviceParameters

    def levels(self, casts: CastHistory, windows: Windows, spec: WindowSpec) -> list[Level | None]:
        """Add the windows' analyses to `casts`, and return the level after each."""
        block, rows = records_of_type(windows.records, "lab")
        records = defaultdict(list)
        for row, record in zip(rows.tolist(), block, strict=True):
            records[row].append(record)
        tags = [tag for tag in HEARTH_TAGS if tag in spec.columns]
        readings = windows.means[:, [spec.columns[tag] for tag in tags]].tolist()
        casts.seed_from_training(self.usual, self.days, self.parameters.hearth)
        levels = []
        for row, end in enumerate(map(from_microseconds, windows.ends.tolist())):
            means = dict(zip(tags, readings[row], strict=True))
            casts.add_analyses(cast_analyses(end, records.get(row, ()), means), spec.ranges)
            casts.close_days(end, self.targets, self.parameters.hearth)
            heat = casts.heat(end, self.targets, self.parameters.hearth)
            levels.append(heat and self._level(casts, heat, end))
        return levels

    def _level(self, casts: CastHistory, heat: Heat, now: datetime) -> Level | None:
        cast_at = _last_change(casts.samples[heat.lead])
        if now - cast_at > self.parameters.oldest_cast:
            return None
        band = heat.bands.get(TEMPERATURE) or self.targets.band(
            TEMPERATURE, NOMINAL_TEMPERATURE, self.parameters.hearth
        )
        assert band
        degrees = (band.high - band.low) / 2
        newest = self._newest(casts, heat, heat.lead)
        has_witness = heat.lead != SILICON and SILICON in heat.by_tag
        return Level(
            temperature=band.target + degrees * heat.by_tag[heat.lead],
            heat=heat.value,
            newest=band.target + degrees * newest,
            silicon=degrees * heat.by_tag[SILICON] if has_witness else nan,
            newest_silicon=degrees * self._newest(casts, heat, SILICON) if has_witness else nan,
            band=band,
            lead=heat.lead,
            cast_at=cast_at,
        )

    def _newest(self, casts: CastHistory, heat: Heat, tag: str) -> float:
        """Return where the newest samples are in their band. None counts as over half a band from the level."""
        samples = casts.samples[tag][-_NEWEST_SAMPLES:]
        last = samples[-1].time
        fading = self.parameters.newest_casts_h * HOUR
        level = heat.by_tag[tag]
        position = heat.bands[tag].position
        total = 0.0
        weights = 0.0
        for time, _, value in samples:
            weight = exp((time - last) / fading)
            total += weight * max(level - 1, min(position(value), level + 1))
            weights += weight
        return total / weights


def _last_change(samples: list[CastSample]) -> datetime:
    """Return when the value was last new. A source that has stuck may repeat it for ever."""
    place = len(samples) - 1
    while place and samples[place - 1].value == samples[place].value:
        place -= 1
    return samples[place].time
