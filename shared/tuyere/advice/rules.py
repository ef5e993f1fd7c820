"""Choosing what to advise: which levers, and how much of each."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import copysign, inf

from tuyere.advice.hours import AdviceReason, HearthHour, HearthState, Limit
from tuyere.advice.parameters import AdviceParameters
from tuyere.plant.levers import AdviceSettings, Lever

# Advice is in multiples of these. A smaller change is lost in the noise of the plant's controls.
RESOLUTION = {Lever.COAL: 0.1, Lever.BLAST_TEMPERATURE: 5, Lever.MOISTURE: 0.5, Lever.WIND: 10, Lever.COKE: 1}
# Larger steps of these upset the raceway, whatever they are worth in fuel.
_MAX_STEPS = {Lever.BLAST_TEMPERATURE: 20, Lever.MOISTURE: 3}
_MAX_WIND_STEP = 0.03
# Where the coal is under this share of its lowest advised rate, the injection is down.
_SHUT_OFF_SHARE = 0.25


@dataclass(frozen=True)
class AdviceRules:
    settings: AdviceSettings
    parameters: AdviceParameters
    max_pressure_drop: float

    def advise(self, hour: HearthHour, need: float, pressure_drop: float) -> None:
        """Fill in the hour's advice for `need` °C more heat. What one lever cannot give, the next does."""
        for lever in self._levers(hour, need):
            state = hour.levers[lever]
            wanted = need / state.degrees_per_unit
            room, limit = min(self._room(hour, lever, wanted, pressure_drop))
            resolution = RESOLUTION[lever]
            steps = min(round(abs(wanted) / resolution), int(max(room, 0) / resolution + 1e-9))
            if steps:
                hour.advice[lever] = round(copysign(steps * resolution, wanted), 1)
            if room < abs(wanted):
                hour.limits[lever] = limit
            # One full step is enough for an hour, unless the hearth is cold already.
            if room >= abs(wanted) or (limit is Limit.STEP and not (need > 0 and hour.state is HearthState.COLD)):
                break
            need -= hour.advice.get(lever, 0) * state.degrees_per_unit
        if hour.reason is not AdviceReason.CHILLED and not hour.advice:
            hour.reason = AdviceReason.AT_LIMITS if hour.limits else AdviceReason.ON_COURSE

    def usable_levers(self, hour: HearthHour) -> list[Lever]:
        return [
            lever
            for lever, state in hour.levers.items()
            if state.degrees_per_unit and self.settings.lever(lever).allowed
        ]

    def _levers(self, hour: HearthHour, need: float) -> list[Lever]:
        """Less wind costs iron, so it is kept for a cold hearth."""
        usable = self.usable_levers(hour)
        if hour.reason is AdviceReason.CHILLED:
            return [lever for lever in usable if lever is not Lever.COAL]
        may_cut_wind = need > 0 and hour.state is HearthState.COLD
        return [lever for lever in usable if lever is not Lever.WIND or may_cut_wind]

    def _room(
        self, hour: HearthHour, lever: Lever, wanted: float, pressure_drop: float
    ) -> Iterator[tuple[float, Limit]]:
        """Yield how far each limit lets a lever move in the wanted direction."""
        state = hour.levers[lever]
        low, high = state.range
        yield self._step(hour, lever), Limit.STEP
        yield (high - state.value if wanted > 0 else state.value - low), Limit.RANGE
        if lever is Lever.COAL and wanted > 0:
            if state.value < _SHUT_OFF_SHARE * low:
                yield 0, Limit.RANGE
            if pressure_drop > self.max_pressure_drop:
                yield 0, Limit.PRESSURE_DROP
        yield _flame_room(hour, lever, wanted), Limit.FLAME_TEMPERATURE

    def _step(self, hour: HearthHour, lever: Lever) -> float:
        if step := self.settings.lever(lever).max_step or _MAX_STEPS.get(lever):
            return step
        state = hour.levers[lever]
        step = self.parameters.max_step_kg * self.settings.degrees_per_kg / abs(state.degrees_per_unit)
        return min(step, _MAX_WIND_STEP * state.value) if lever is Lever.WIND else step


def _flame_room(hour: HearthHour, lever: Lever, wanted: float) -> float:
    """The changes that are already advised count only where they use room up, since they may not be made."""
    per_unit = hour.levers[lever].flame_per_unit
    flames = hour.flame_temperature, hour.flame_after(hour.advice)
    if flames[0] is None or flames[1] is None or not hour.flame_range or not per_unit:
        return inf
    low, high = hour.flame_range
    spare = high - max(flames[0], flames[1]) if wanted * per_unit > 0 else min(flames[0], flames[1]) - low
    return spare / abs(per_unit)
