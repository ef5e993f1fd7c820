"""Detecting that a tag has begun to come in another unit or scale. That is a sensor fault until it is put back.

A furnace moves gradually and by any amount. A change of unit is sudden, and is by exactly a known factor.
"""

from collections.abc import Mapping
from datetime import timedelta
from functools import lru_cache
from math import isnan, nan
from statistics import fmean
from typing import NamedTuple

from tuyere.plant.blast import BLAST_TAGS, SHUT_OFF_TAGS, SURGE_KPA
from tuyere.plant.formulas import ATMOSPHERE_KPA, gas_utilisation
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import known_tag
from tuyere.plant.typical_ranges import likely_units
from tuyere.plant.units import Conversion, conversion

# Converted back, a value must be within this share of the one before.
TOLERANCE = 0.1
# The same for an invalid value that can be compared only with the level in training.
START_TOLERANCE = 0.3
# In a longer step, a channel or a low stockline can look like °F or feet.
SHORT_STEP = timedelta(minutes=1)
# While the rods are at their usual level, the uptakes can be judged in longer steps: all together, or one alone.
LONGEST_STEP_FOR_ALL_UPTAKES = timedelta(minutes=10)
LONGEST_STEP_FOR_ONE_UPTAKE = timedelta(minutes=5)
MIN_UPTAKES = 3
# A channel lowers the gas utilisation by several points. A fall of less than this is none.
STEADY_GAS_POINTS = 1
RECOVERY_TIME = timedelta(hours=1)
MIN_RECOVERY_STEPS = 3
# No furnace in blast moves a reading by this factor, so such a value needs no jump to be refused.
IMPOSSIBLE_FACTOR = 30
# A unit that differs by this factor cannot be confused with the right one.
CLEAR_FACTOR = 5
# A value is near another if it is within this factor of it.
NEAR_FACTOR = 1.6
# A blast tag is steady if it moves by less than this share.
STEADY_SHARE = 0.1
# Shares of the usual wind.
LOW_WIND = 0.3
FULL_WIND = 0.8

# These swing with every charge, and trouble in the furnace can double them.
VOLATILE_FAMILIES = ("top_temperature", "stockline")
_POWERS_OF_TEN = tuple(Conversion(10.0**power) for power in (-3, -2, -1, 1, 2, 3))
_ABSOLUTE = Conversion(1, -ATMOSPHERE_KPA)
_PRESSURES = BLAST_TAGS[1:]
_GAS_TAGS = ("top_co", "top_co2", "gas_utilisation")


class TagStep(NamedTuple):
    """A tag in one step: its mean and extremes, its last value, its level in training, and its usual largest move.

    What is not known is NaN. It `went_blank` if it had a value until a step or two ago. `earlier` is the value ahead
    of `before`.
    """

    value: float
    low: float
    high: float
    before: float
    usual: float
    noise: float = 0
    went_blank: bool = False
    earlier: float = nan


class UnitChange(NamedTuple):
    """How to convert a tag back, its `level` before the change, and for how many `steps` it has seemed right again.

    For a clearly different unit, `steps` is 1 once a second step has confirmed it.
    """

    scale: float
    offset: float
    level: float
    steps: float = 0


def update_unit_changes(changes: dict[str, UnitChange], step: Mapping[str, TagStep], length: timedelta) -> None:
    """Update `changes` with one step. It must have the changed tags, any unusual tag, and every reference tag."""
    recovery_steps = max(RECOVERY_TIME // length, MIN_RECOVERY_STEPS)
    recovered = set()
    for tag in changes.keys() & step.keys():
        if change := _update_change(changes.pop(tag), step[tag], recovery_steps):
            changes[tag] = change
        else:
            recovered.add(tag)
    candidates = {tag: reading for tag, reading in step.items() if tag not in changes and tag not in recovered}
    changes |= _not_explained_by_furnace(_find_jumps(candidates, length), candidates)
    wind = _wind_share(step, changes)
    if wind >= 1 - STEADY_SHARE:
        changes |= {tag: each for tag, each in _jumps_over_two_steps(candidates).items() if tag not in changes}
        changes |= _changes_of_all_pressures({tag: candidates[tag] for tag in candidates if tag not in changes})
    for tag, reading in candidates.items():
        if tag in changes or not wind >= (LOW_WIND if tag in _PRESSURES else FULL_WIND):  # the wind may be NaN
            continue
        # The pressures follow the wind, so a change that was made in a stoppage shows early in the restart.
        share = min(wind, 1) if tag in _PRESSURES else 1
        if change := explain_impossible_value(tag, reading.value / share, reading.usual):
            changes[tag] = change


def is_reference_tag(tag: str) -> bool:
    """Whether the tag helps to tell a change of unit in another from trouble in the furnace."""
    return tag in BLAST_TAGS or tag in _GAS_TAGS or _is_volatile(tag)


def suspect_share(tag: str) -> float:
    """Without a jump, a change of unit is found only under this share of the usual level, or over its inverse.

    It is 0 for a tag that may stay at any level.
    """
    if tag not in _PRESSURES and not _has_impossible_values(tag):
        return 0
    return 1 / NEAR_FACTOR if tag.startswith("soft_water") else (1 + 3 * TOLERANCE) / CLEAR_FACTOR


def explain_impossible_value(tag: str, value: float, usual: float) -> UnitChange | None:
    """Find the unit that explains a value which a furnace in blast cannot give.

    >>> explain_impossible_value("blast_pressure", 3.4, 350).scale, explain_impossible_value("blast_pressure", 34, 350)
    (100, None)
    """
    known = known_tag(tag)
    if known and _has_impossible_values(tag) and not _is_near(value, usual):
        for unit in _possible_conversions(tag):
            is_far = _factor(unit) >= IMPOSSIBLE_FACTOR or (unit.offset and tag.startswith("soft_water"))
            factor = CLEAR_FACTOR if known.kind is Kind.LAB else NEAR_FACTOR
            if is_far and _is_near(value * unit.scale + unit.offset, usual, factor):
                return UnitChange(*unit, usual)
    return None


def _find_jumps(step: Mapping[str, TagStep], length: timedelta) -> dict[str, UnitChange]:
    is_short_step = length <= SHORT_STEP
    if is_short_step:
        jumps = _jumps_of_all(_members("top_temperature", step), MIN_UPTAKES)
    else:
        jumps = _uptake_jumps_in_longer_step(step, length) | _rod_jumps_in_longer_step(step)
    for tag, reading in step.items():
        if change := _find_jump(tag, reading, is_short_step=is_short_step):
            jumps[tag] = change
    return jumps


def _jumps_over_two_steps(step: Mapping[str, TagStep]) -> dict[str, UnitChange]:
    """Find the jumps that were missed because the last step's mean was a mixture of two units.

    Larger factors are left to the other checks, since an instrument that fades away passes through them.
    """
    both = {tag: each._replace(before=each.earlier) for tag, each in step.items() if not isnan(each.earlier)}
    jumps = _find_jumps(both, timedelta.max)
    return _not_explained_by_furnace({tag: each for tag, each in jumps.items() if not _is_clear(each)}, both)


def _find_jump(tag: str, reading: TagStep, *, is_short_step: bool, share: float = TOLERANCE) -> UnitChange | None:
    """Find a unit that converts the tag back to within `share` of its level before this step."""
    level = _level_before(reading)
    least_move = max(reading.noise, 2 * TOLERANCE * abs(level))
    # The mean of a step in which the unit changes is a mixture, but one of its extremes is not.
    moved = [value for value in (reading.value, reading.low, reading.high) if abs(value - level) > least_move]
    if not moved or not _is_near(level, reading.usual, NEAR_FACTOR if _is_volatile(tag) else CLEAR_FACTOR):
        return None
    known = known_tag(tag)
    is_start = isnan(reading.before)
    is_invalid = known is not None and (reading.value < known.low or reading.value > known.high)
    tolerance = abs(level) * (START_TOLERANCE if is_start and is_invalid else share)
    for unit in _possible_conversions(tag):
        for value in moved:
            fits = abs(value * unit.scale + unit.offset - level) <= tolerance
            if fits and (is_invalid or _is_too_sudden(tag, unit, is_short_step=is_short_step, is_start=is_start)):
                return UnitChange(*unit, level)
    return None


def _jumps_of_all(members: Mapping[str, TagStep], fewest: int = 1) -> dict[str, UnitChange]:
    """Find a jump in every uptake, or every rod, at once. A rougher fit will do, since a charge moves them too."""
    found = {}
    for tag, reading in members.items():
        if not (change := _find_jump(tag, reading, is_short_step=True, share=2 * TOLERANCE)):
            return {}
        found[tag] = change
    return found if len(found) >= fewest else {}


def _uptake_jumps_in_longer_step(step: Mapping[str, TagStep], length: timedelta) -> dict[str, UnitChange]:
    """Find the uptakes that jumped, unless a channel, a low stockline or a top that warms up again may explain it."""
    rods = _members("stockline", step)
    if any(rod.high > NEAR_FACTOR * rod.usual for rod in rods.values()):
        return {}
    uptakes = _members("top_temperature", step)
    # A channel that opens late in the step has hardly moved the mean of the gas, or of the top.
    is_no_channel = _gas_utilisation_fall(step) < STEADY_GAS_POINTS and any(map(_has_risen_for_long, uptakes.values()))
    jumps = {}
    if is_no_channel and rods:
        jumps = _jumps_of_all(uptakes)
    elif length <= LONGEST_STEP_FOR_ALL_UPTAKES:
        jumps = _jumps_of_all(uptakes, MIN_UPTAKES)
    if not jumps and (length <= LONGEST_STEP_FOR_ONE_UPTAKE or (is_no_channel and len(uptakes) > 1)):
        share = 2 * TOLERANCE if is_no_channel else TOLERANCE
        for tag, reading in uptakes.items():
            if change := _find_jump(tag, reading, is_short_step=True, share=share):
                jumps[tag] = change
        if len(jumps) > 1 and length > LONGEST_STEP_FOR_ONE_UPTAKE:
            return {}
    return {tag: change for tag, change in jumps.items() if _is_more_usual_converted(step[tag], change)}


def _rod_jumps_in_longer_step(step: Mapping[str, TagStep]) -> dict[str, UnitChange]:
    """Find a jump in every rod. A stock that was really so low would heat the top."""
    uptakes = _members("top_temperature", step).values()
    if uptakes and fmean(each.value for each in uptakes) <= (1 + STEADY_SHARE) * fmean(map(_level_before, uptakes)):
        return _jumps_of_all(_members("stockline", step))
    return {}


def _gas_utilisation_fall(step: Mapping[str, TagStep]) -> float:
    """Return by how many points it fell in this step, or NaN if the gas is not known."""
    co, co2, logged = (step.get(tag, TagStep(nan, nan, nan, nan, nan)) for tag in _GAS_TAGS)
    if all(gas.value > 0 and gas.before > 0 for gas in (co, co2)):
        return float(gas_utilisation(co.before, co2.before) - gas_utilisation(co.value, co2.value))
    return logged.before - logged.value


def _has_risen_for_long(reading: TagStep) -> bool:
    """Whether a tag was far above its last level for at least a third of the step."""
    level = _level_before(reading)
    return reading.high > NEAR_FACTOR * level and reading.value - level >= (reading.high - level) / 3


def _is_more_usual_converted(reading: TagStep, change: UnitChange) -> bool:
    return abs(reading.high * change.scale + change.offset - reading.usual) < abs(reading.high - reading.usual)


def _is_too_sudden(tag: str, unit: Conversion, *, is_short_step: bool, is_start: bool) -> bool:
    """Whether a jump by this unit is more than the furnace or its operators could do in the time."""
    factor = _factor(unit)
    if is_start:
        return tag in BLAST_TAGS and (factor >= CLEAR_FACTOR or unit == _ABSOLUTE)
    if tag in SHUT_OFF_TAGS:
        return (is_short_step and factor >= IMPOSSIBLE_FACTOR) or unit.scale <= 1 / CLEAR_FACTOR
    return is_short_step or factor >= CLEAR_FACTOR or not _is_volatile(tag)


def _not_explained_by_furnace(jumps: dict[str, UnitChange], step: Mapping[str, TagStep]) -> dict[str, UnitChange]:
    """Return the jumps, and those that go with them, unless trouble in the furnace explains them as well."""
    if not jumps or any(
        _is_unsteady(reading) for tag, reading in step.items() if tag in BLAST_TAGS and tag not in jumps
    ):
        return {}
    found = _jumps_in_same_unit(jumps, step) | jumps
    if "top_pressure" not in found:
        # A hang can add an atmosphere to the blast pressure alone.
        found = {tag: change for tag, change in found.items() if change[:2] != _ABSOLUTE}
    top = step.get("top_pressure")
    may_be_slip = top is not None and "top_pressure" not in found and top.high - top.before > SURGE_KPA
    for family in VOLATILE_FAMILIES:
        members = _members(family, step)
        changed = [tag for tag in members if tag in found and not _is_clear(found[tag])]
        rest = [step[tag] for tag in members if tag not in found]
        # A channel heats some uptakes a lot and the others a little.
        may_be_channel = bool(rest) and (len(changed) > 1 or any(map(_is_unsteady, rest)))
        if family == "top_temperature" and len(members) < MIN_UPTAKES:
            may_be_channel |= _gas_utilisation_fall(step) >= STEADY_GAS_POINTS
        if may_be_slip or may_be_channel:
            found = {tag: change for tag, change in found.items() if tag not in changed}
    return found


def _changes_of_all_pressures(step: Mapping[str, TagStep]) -> dict[str, UnitChange]:
    """Find pressures that are all off their usual levels by one clear factor. At full wind that needs no jump."""
    live = {tag: step[tag] for tag in _PRESSURES if tag in step and not isnan(step[tag].value)}
    if "top_pressure" in live and len(live) > 1:
        for unit in (unit for unit in _possible_conversions("top_pressure") if _factor(unit) >= CLEAR_FACTOR):
            if all(_is_near(reading.value * unit.scale, reading.usual, 1 + 2 * TOLERANCE) for reading in live.values()):
                return {tag: UnitChange(*unit, reading.usual) for tag, reading in live.items()}
    return {}


def _is_unsteady(reading: TagStep) -> bool:
    """Whether a tag went blank or moved by more than is steady, as some blast tag does in a stop, cut or slip."""
    if isnan(reading.value):
        return reading.went_blank
    return abs(reading.value - _level_before(reading)) > STEADY_SHARE * abs(reading.usual)


def _jumps_in_same_unit(jumps: Mapping[str, UnitChange], step: Mapping[str, TagStep]) -> dict[str, UnitChange]:
    """Find uptakes and rods that roughly follow the jump of another tag of their unit."""
    found = {}
    for leader, change in jumps.items():
        for tag in filter(_is_volatile, step):
            value = step[tag].high
            level = _level_before(step[tag])
            fits = abs(value * change.scale + change.offset - level) < abs(value - level) / 2
            if fits and _unit_of(tag) == _unit_of(leader):
                found[tag] = change._replace(level=level)
    return found


def _update_change(change: UnitChange, reading: TagStep, recovery_steps: int) -> UnitChange | None:
    """Return the change as it is after this step, or None if the tag is back in its own unit."""
    if isnan(reading.value):
        return change
    converted = reading.value * change.scale + change.offset
    if _is_clear(change):
        is_back = _is_near(reading.low, change.level, 2 * NEAR_FACTOR) and _is_near(
            reading.high, change.level, 2 * NEAR_FACTOR
        )
        # A falling value may pass through the right level by chance, but it does not stay there.
        was_chance = change.steps == 0 and not _is_near(converted, change.level)
        return None if is_back or was_chance else change._replace(steps=1)
    # A unit such as °F gives values that a furnace could have. So it ends by a jump back, or after a long time.
    was = reading.before * change.scale + change.offset
    jumped_back = min(abs(reading.low - was), abs(reading.high - was)) < abs(reading.before - was) / 3
    if abs(reading.value - change.level) >= abs(converted - change.level):
        return change._replace(steps=recovery_steps if jumped_back else 0)
    return None if jumped_back or change.steps >= recovery_steps else change._replace(steps=change.steps + 1)


def _wind_share(step: Mapping[str, TagStep], changes: Mapping[str, UnitChange]) -> float:
    """Return the blast volume, or else pressure, as a share of its usual level, whatever unit it is in."""
    for tag in "blast_volume", "blast_pressure":
        if (reading := step.get(tag)) and not isnan(share := reading.value / (reading.usual or nan)):
            return share * (changes[tag].scale if tag in changes else 1)
    return nan


@lru_cache(1000)
def _possible_conversions(tag: str) -> tuple[Conversion, ...]:
    """Return the conversions to the tag's own unit from those that it might change to."""
    known = known_tag(tag)
    if not known:
        return (*_POWERS_OF_TEN, Conversion(60), Conversion(1 / 60))
    units = [conversion(unit, known.unit) for unit in likely_units(known)]
    # A stoppage can leave any small share of the wind, and casts can differ tenfold.
    scales = () if known.kind is Kind.LAB or tag == "blast_volume" else _POWERS_OF_TEN
    # Operators change the oxygen by as much as lies between Nm³/h and scfm.
    units = [unit for unit in units if unit.offset or _factor(unit) >= 2 * NEAR_FACTOR]
    return (*units, *scales, *([_ABSOLUTE] if tag in _PRESSURES else []))


def _has_impossible_values(tag: str) -> bool:
    known = known_tag(tag)
    return known is not None and not known.setting and tag not in SHUT_OFF_TAGS


def _level_before(reading: TagStep) -> float:
    return reading.usual if isnan(reading.before) else reading.before


def _members(family: str, step: Mapping[str, TagStep]) -> dict[str, TagStep]:
    return {tag: reading for tag, reading in step.items() if tag.startswith(family) and not isnan(reading.value)}


def _is_volatile(tag: str) -> bool:
    return tag.startswith(VOLATILE_FAMILIES)


def _unit_of(tag: str) -> str | None:
    return known.unit if (known := known_tag(tag)) else None


def _is_clear(change: UnitChange) -> bool:
    return _factor(Conversion(change.scale, change.offset)) >= CLEAR_FACTOR


def _factor(unit: Conversion) -> float:
    return max(unit.scale, 1 / unit.scale)


def _is_near(value: float, level: float, factor: float = NEAR_FACTOR) -> bool:
    return level != 0 and 1 / factor <= value / level <= factor
