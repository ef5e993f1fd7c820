"""The furnace's records: hot metal samples, charge weights and the production log.

Each public method yields at least the records that became known from `first` to `last`, in any order.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tuyere.messages.schemas import Record
from tuyere.plant.blast import OFF_BLAST_SHARE
from tuyere.simulation.charging import CHARGE_INTERVAL, Charging
from tuyere.simulation.heat import heat_and_daily_iron
from tuyere.simulation.operation import CONSTANTS, Operation
from tuyere.simulation.response import DEGREES_PER_HEAT
from tuyere.simulation.routine import CASTS
from tuyere.simulation.times import DAY, HOUR, MINUTE, Floats, Integers, to_datetime
from tuyere.simulation.upsets import Effect

# Minutes into a cast. The runner takes heat from the first metal, which therefore reads cool.
_SAMPLE_MINUTES = np.array([15.0, 50.0, 85.0])
_RUNNER_LOSS_K = np.array([9.0, 2.0, 0.0])
_LAB_DELAY = (20 * MINUTE, 55 * MINUTE)
_HEARTH_TEMPERATURE = 1505
# What a sample reads on average, when the hearth has its usual heat.
USUAL_METAL_TEMPERATURE = _HEARTH_TEMPERATURE - float(_RUNNER_LOSS_K.mean())


@dataclass(frozen=True)
class RecordGenerator:
    furnace: str
    operation: Operation
    charging: Charging

    def lab(self, first: float, last: float) -> Iterator[Record]:
        """Yield for each sample a temperature, known at once, and an analysis that comes back later."""
        noise = self.operation.drifts.noise
        earliest = first - _LAB_DELAY[1]
        casts, opened = CASTS.around(noise, np.array([earliest, last]))
        t = np.add.outer(opened, _SAMPLE_MINUTES * MINUTE).ravel()
        samples = len(_SAMPLE_MINUTES) * casts[0] + np.arange(len(t))
        taken = (max(earliest, 0) <= t) & (t <= last) & (self.operation.upsets.wind(t) >= OFF_BLAST_SHARE)
        if not taken.any():
            return
        t = t[taken]
        samples = samples[taken]
        temperature, analysis = self._hot_metal(samples, t)
        reported = t + np.interp(noise.uniform("lab delay", samples), [0, 1], _LAB_DELAY).round()
        for row, time in enumerate(t):
            cast, sample = divmod(int(samples[row]), len(_SAMPLE_MINUTES))
            name = f"{cast}-{sample + 1}"
            values = {"hot_metal_temperature": temperature[row]}
            yield self._record("lab", time, f"{name}-dip", available_at=to_datetime(time), values=values)
            if reported[row] <= last:
                values = {tag: column[row] for tag, column in analysis.items()}
                yield self._record("lab", time, name, available_at=to_datetime(reported[row]), values=values)

    def charges(self, first: float, last: float) -> Iterator[Record]:
        """Yield a record for each charge, weighed to make the planned iron at the usual interval."""
        numbers, t = self.charging.completed(first, last)
        if not len(t):
            return
        planned = self.operation.set_points(t)
        hours = CHARGE_INTERVAL / HOUR
        targets = {
            "iron_charged": hours * planned.iron * CONSTANTS.iron_content / CONSTANTS.iron_yield,
            "coke_charged": hours * planned.iron * planned.coke_rate / 1000,
            "scrap_charged": hours * planned.scrap,
        }
        weights = {
            tag: (target * (1 + 0.005 * self.operation.drifts.noise.normal(tag, numbers))).round(2)
            for tag, target in targets.items()
        }
        for row in np.flatnonzero(t <= last):
            values = {tag: tonnes[row] for tag, tonnes in weights.items()}
            yield self._record("charge", t[row], str(numbers[row]), values=values)

    def log(self, first: float, last: float) -> Iterator[Record]:
        """Yield casts, the operators' notes, and each time the furnace goes off blast or comes back on."""
        casts, opened = CASTS.around(self.operation.drifts.noise, np.array([first, last]))
        blowing = self.operation.upsets.wind(opened) >= OFF_BLAST_SHARE
        tapped = [(t, f"Cast {cast} opened") for cast, t in zip(casts[blowing], opened[blowing], strict=True)]
        for t, text in tapped + self.operation.upsets.notes:
            if first <= t <= last:
                yield self._record("log", t, text, text=text)
        for t, off in self._blast_changes():
            if first <= t <= last:
                state = "off" if off else "on"
                yield self._record("log", t, state, event=f"{state}_blast", text=f"{state.capitalize()} blast")

    def _record(self, kind: Literal["lab", "charge", "log"], t: float, name: str, **fields: Any) -> Record:
        return Record(furnace=self.furnace, type=kind, time=to_datetime(t), id=name, **fields)

    def _blast_changes(self) -> Iterator[tuple[float, bool]]:
        """Yield the first whole second of each period off blast (True) and on blast (False)."""
        times = self.operation.upsets.corners(Effect.WIND_CUT)
        margin = 1 - self.operation.upsets.at(Effect.WIND_CUT, times) - OFF_BLAST_SHARE
        for at in np.flatnonzero(np.diff(margin < 0)):
            share = margin[at] / (margin[at] - margin[at + 1])
            yield np.ceil(times[at] + share * (times[at + 1] - times[at])), bool(margin[at + 1] < 0)

    def _hot_metal(self, samples: Integers, t: Floats) -> tuple[Floats, dict[str, Floats]]:
        """Return each sample's temperature and analysis. A hot hearth reduces more oxides and removes sulphur."""
        noise = self.operation.drifts.noise
        casts, order = np.divmod(samples, len(_SAMPLE_MINUTES))
        # Each cast drains its own part of the hearth. Even an extreme upset leaves the metal liquid.
        heat = np.clip(heat_and_daily_iron(self.operation, t)[0] + 0.35 * noise.normal("taphole", casts), -14, 10)
        ore = noise.drift("titanium ore", t, 3 * DAY, 12 * HOUR)
        slag = noise.drift("slag basicity", t, DAY, 6 * HOUR)

        def analysed(name: str, usual: float, shift: Floats, scatter: float, decimals: int) -> Floats:
            return np.round(usual * np.exp(shift + scatter * noise.normal(name, samples)), decimals)

        temperature = (
            _HEARTH_TEMPERATURE + DEGREES_PER_HEAT * heat - _RUNNER_LOSS_K[order] + 5 * noise.normal("dip", samples)
        )
        return temperature.round(), {
            "hot_metal_si": analysed("silicon", 0.44, 0.19 * heat - 0.04 * slag, 0.07, 2),
            "hot_metal_s": analysed("sulphur", 0.027, -0.16 * heat - 0.1 * slag, 0.08, 3),
            "hot_metal_ti": analysed("titanium", 0.08, 0.13 * heat + 0.12 * ore, 0.05, 3),
            "hot_metal_v": analysed("vanadium", 0.04, 0.02 * heat + 0.12 * ore, 0.03, 3),
        }
