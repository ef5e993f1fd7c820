"""Choosing what to advise: which levers, and how much of each."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import copysign, inf

from tuyere.advice.hours import AdviceReason, HearthHour, HearthState, Limit
from tuyere.advice.parameters import AdviceParameters
from tuyere.plant.levers import AdviceSettings, Lever

# Advice is in multiples of these, and worth a degree at least. A smaller change is lost in the noise.
RESOLUTION = {Lever.COAL: 0.1, Lever.BLAST_TEMPERATURE: 5, Lever.MOISTURE: 0.5, Lever.WIND: 10, Lever.COKE: 1}
_LEAST_DEGREES = 1
# Larger steps of these upset the raceway, whatever they are worth in fuel.
_MAX_STEPS = {Lever.BLAST_TEMPERATURE: 20, Lever.MOISTURE: 3}
_MAX_WIND_STEP = 0.03
# Where the coal is under this share of its lowest advised rate, the injection is down, wholly or in part.
_SHUT_OFF_SHARE = 0.75


@dataclass(frozen=True)
class AdviceRules:
    settings: AdviceSettings
    parameters: AdviceParameters
    max_pressure_drop: float

    def advise(self, hour: HearthHour, need: float, pressure_drop: float) -> None:
        """Fill in the hour's advice for `need` °C more heat, or less, and the limits that hold it back.

        The blast acts first, so it takes a share. Coal gives the rest. Wind and coke are for what those cannot give.
        """
        usable = self.usable_levers(hour)
        is_cold = need > 0 and hour.state is HearthState.COLD

        def move(lever: Lever, degrees: float) -> float:
            return self._move(hour, lever, copysign(degrees, need), pressure_drop) if lever in usable else 0

        left = abs(need)
        from_coal = 0.0
        if Lever.COAL in usable and hour.reason is not AdviceReason.CHILLED:
            room, _ = min(self._room(hour, Lever.COAL, need, pressure_drop))
            from_coal = max(room, 0) * hour.levers[Lever.COAL].degrees_per_unit
        kept_for_coal = min((1 - self.parameters.blast_share) * left, from_coal)
        for lever in Lever.MOISTURE, Lever.BLAST_TEMPERATURE:
            left -= move(lever, left - kept_for_coal)
        if hour.reason is not AdviceReason.CHILLED:
            left -= move(Lever.COAL, left)
        # Less wind costs iron, and coke acts late. So a full step of coal is enough, unless the hearth is cold already.
        if is_cold:
            left -= move(Lever.WIND, left)
        if is_cold or hour.limits.get(Lever.COAL) is not Limit.STEP:
            move(Lever.COKE, left)
        hour.advice = {lever: hour.advice[lever] for lever in Lever if lever in hour.advice}
        if hour.reason is not AdviceReason.CHILLED and not hour.advice:
            is_blocked = hour.limits or usable == [Lever.WIND]
            hour.reason = AdviceReason.AT_LIMITS if is_blocked else AdviceReason.ON_COURSE

    def usable_levers(self, hour: HearthHour) -> list[Lever]:
        effective = (lever for lever, state in hour.levers.items() if state.degrees_per_unit)
        return [lever for lever in effective if self.settings.lever(lever).allowed]

    def _move(self, hour: HearthHour, lever: Lever, degrees: float, pressure_drop: float) -> float:
        """Advise as much of a lever as its limits allow, and return the size of its effect before rounding."""
        if abs(degrees) < _LEAST_DEGREES:
            return 0
        per_unit = hour.levers[lever].degrees_per_unit
        wanted = degrees / per_unit
        room, limit = min(self._room(hour, lever, wanted, pressure_drop))
        room = max(room, 0)
        resolution = RESOLUTION[lever]
        if steps := min(round(abs(wanted) / resolution), int(room / resolution + 1e-9)):
            hour.advice[lever] = round(copysign(steps * resolution, wanted), 1)
        if room < abs(wanted):
            hour.limits[lever] = limit
        return min(abs(degrees), room * abs(per_unit))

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
