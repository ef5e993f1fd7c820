"""Noticing that a tag has begun to come in another unit or scale. That is an instrument fault until it is put back.

A furnace moves gradually and by any amount. A change of unit is sudden, and is by exactly a known factor.
"""

from collections.abc import Mapping
from datetime import timedelta
from functools import lru_cache
from math import isnan, nan
from typing import NamedTuple

from tuyere.plant.blast import BLAST_TAGS, SHUT_OFF_TAGS, SURGE_KPA
from tuyere.plant.formulas import ATMOSPHERE_KPA
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import known_tag
from tuyere.plant.typical_ranges import likely_units
from tuyere.plant.units import Conversion, conversion

# Converted back, a value must be within this share of the one before.
TOLERANCE = 0.1
# The same for an invalid value that has only the level in training to go by.
START_TOLERANCE = 0.3
# In a longer step, a channel or a low stockline can look like °F or feet.
QUICK = timedelta(minutes=1)
# While the rods are at their usual level, the uptakes can be judged in longer steps: all together, or one alone.
LONGEST_STEP_FOR_ALL_UPTAKES = timedelta(minutes=10)
LONGEST_STEP_FOR_ONE_UPTAKE = timedelta(minutes=5)
FEWEST_UPTAKES = 3
PATIENCE = timedelta(hours=1)
FEWEST_PATIENT_STEPS = 3
# No furnace in blast moves a reading by this factor, so such a value needs no jump to be refused.
IMPOSSIBLE_FACTOR = 30
# A unit that differs by this factor cannot be confused with the right one.
CLEAR_FACTOR = 5
# A value is near another if it is within this factor of it.
NEAR_FACTOR = 1.6
# A blast tag is steady if it moves by less than this share.
STEADY = 0.1
# Shares of the usual wind.
LOW_WIND = 0.3
FULL_WIND = 0.8

RESTLESS = ("top_temperature", "stockline")
_POWERS_OF_TEN = tuple(Conversion(10.0**power) for power in (-3, -2, -1, 1, 2, 3))
_ABSOLUTE = Conversion(1, -ATMOSPHERE_KPA)
_PRESSURES = BLAST_TAGS[1:]


class TagStep(NamedTuple):
    """A tag in one step: its mean and extremes, its last value, its level in training, and its usual largest move.

    What is not known is NaN. It `went_blank` if it had a value until a step or two ago.
    """

    value: float
    low: float
    high: float
    before: float
    usual: float
    noise: float = 0
    went_blank: bool = False


class UnitChange(NamedTuple):
    """How to convert a tag back, its `level` before the change, and for how many `steps` it has seemed right again.

    For a clearly different unit, `steps` is 1 once a second step has borne it out.
    """

    scale: float
    offset: float
    level: float
    steps: float = 0


def update_unit_changes(changes: dict[str, UnitChange], step: Mapping[str, TagStep], length: timedelta) -> None:
    """Bring `changes` up to date with one step, which must have them, any odd tag, and every witness."""
    patience = max(PATIENCE // length, FEWEST_PATIENT_STEPS)
    mended = set()
    for tag in changes.keys() & step.keys():
        if change := _still_changed(changes.pop(tag), step[tag], patience):
            changes[tag] = change
        else:
            mended.add(tag)
    open_to_doubt = {tag: seen for tag, seen in step.items() if tag not in changes and tag not in mended}
    is_quick = length <= QUICK
    jumps = {tag: change for tag, seen in open_to_doubt.items() if (change := _jump(tag, seen, is_quick=is_quick))}
    if is_quick:
        jumps = _all_uptakes(open_to_doubt) | jumps
    elif length <= LONGEST_STEP_FOR_ALL_UPTAKES:
        jumps = _uptakes_in_longer_step(open_to_doubt, length) | jumps
    changes |= _beyond_the_furnace(jumps, open_to_doubt)
    wind = _wind(step, changes)
    if wind >= 1 - STEADY:
        changes |= _all_pressures({tag: seen for tag, seen in open_to_doubt.items() if tag not in changes})
    for tag, seen in open_to_doubt.items():
        # The pressures follow the wind, so a change that was made in a stoppage shows early in the restart.
        share = min(wind, 1) if tag in _PRESSURES else 1
        is_telling = wind >= (LOW_WIND if tag in _PRESSURES else FULL_WIND)
        if (
            is_telling
            and tag not in changes
            and (change := explain_impossible_value(tag, seen.value / share, seen.usual))
        ):
            changes[tag] = change


def is_reference_tag(tag: str) -> bool:
    """Whether the tag helps to tell a change of unit in another from trouble in the furnace."""
    return tag in BLAST_TAGS or _is_restless(tag)


def explain_impossible_value(tag: str, value: float, usual: float) -> UnitChange | None:
    """The unit that explains a value which a furnace in blast cannot give.

    >>> explain_impossible_value("blast_pressure", 3.4, 350).scale, explain_impossible_value("blast_pressure", 34, 350)
    (100, None)
    """
    known = known_tag(tag)
    if known and not known.setting and tag not in SHUT_OFF_TAGS and not _is_near(value, usual):
        for unit in _units(tag):
            is_far = _factor(unit) >= IMPOSSIBLE_FACTOR or (unit.offset and tag.startswith("soft_water"))
            leeway = CLEAR_FACTOR if known.kind is Kind.LAB else NEAR_FACTOR
            if is_far and _is_near(value * unit.scale + unit.offset, usual, leeway):
                return UnitChange(*unit, usual)
    return None


def _jump(tag: str, seen: TagStep, *, is_quick: bool, share: float = TOLERANCE) -> UnitChange | None:
    level = _level(seen)
    if not _is_near(level, seen.usual, NEAR_FACTOR if _is_restless(tag) else CLEAR_FACTOR):
        return None
    known = known_tag(tag)
    is_start = isnan(seen.before)
    is_invalid = known is not None and (seen.value < known.low or seen.value > known.high)
    tolerance = abs(level) * (START_TOLERANCE if is_start and is_invalid else share)
    for unit in _units(tag):
        if not (is_invalid or _is_telling(tag, unit, is_quick=is_quick, is_start=is_start)):
            continue
        # The mean of a step in which the unit changes is a mixture, but one of its extremes is not.
        for value in seen.value, seen.low, seen.high:
            fits = abs(value * unit.scale + unit.offset - level) <= tolerance
            if fits and abs(value - level) > max(seen.noise, 2 * TOLERANCE * abs(level)):
                return UnitChange(*unit, level)
    return None


def _all_uptakes(step: Mapping[str, TagStep]) -> dict[str, UnitChange]:
    """A charge can cool the top just as the unit changes. If every uptake jumps at once, a rougher fit will do."""
    live = {tag: seen for tag, seen in step.items() if tag.startswith("top_temperature") and not isnan(seen.value)}
    found = {}
    for tag, seen in live.items():
        if not (change := _jump(tag, seen, is_quick=True, share=2 * TOLERANCE)):
            return {}
        found[tag] = change
    return found if len(found) >= FEWEST_UPTAKES else {}


def _uptakes_in_longer_step(step: Mapping[str, TagStep], length: timedelta) -> dict[str, UnitChange]:
    """Find the uptakes that jumped, unless a low stockline, or a top that warms up again after cooling, explains it."""
    if any(rod.high > NEAR_FACTOR * rod.usual for tag, rod in step.items() if tag.startswith("stockline")):
        return {}
    jumps = _all_uptakes(step)
    if not jumps and length <= LONGEST_STEP_FOR_ONE_UPTAKE:
        for tag in step:
            if tag.startswith("top_temperature") and (change := _jump(tag, step[tag], is_quick=True)):
                jumps[tag] = change
    return {tag: change for tag, change in jumps.items() if _is_more_usual_converted(step[tag], change)}


def _is_more_usual_converted(seen: TagStep, change: UnitChange) -> bool:
    return abs(seen.high * change.scale + change.offset - seen.usual) < abs(seen.high - seen.usual)


def _is_telling(tag: str, unit: Conversion, *, is_quick: bool, is_start: bool) -> bool:
    """Whether a jump by this unit is more than the furnace or its operators could do in the time."""
    factor = _factor(unit)
    if is_start:
        return tag in BLAST_TAGS and (factor >= CLEAR_FACTOR or unit == _ABSOLUTE)
    if tag in SHUT_OFF_TAGS:
        return (is_quick and factor >= IMPOSSIBLE_FACTOR) or unit.scale <= 1 / CLEAR_FACTOR
    return is_quick or factor >= CLEAR_FACTOR or not _is_restless(tag)


def _beyond_the_furnace(jumps: dict[str, UnitChange], step: Mapping[str, TagStep]) -> dict[str, UnitChange]:
    """The jumps and their companions, less those that trouble in the furnace explains as well."""
    if not jumps or any(_is_unsteady(seen) for tag, seen in step.items() if tag in BLAST_TAGS and tag not in jumps):
        return {}
    found = _companions(jumps, step) | jumps
    if "top_pressure" not in found:
        # A hang can add an atmosphere to the blast pressure alone.
        found = {tag: change for tag, change in found.items() if change[:2] != _ABSOLUTE}
    top = step.get("top_pressure")
    may_be_slip = top is not None and "top_pressure" not in found and top.high - top.before > SURGE_KPA
    for family in RESTLESS:
        members = [tag for tag, seen in step.items() if tag.startswith(family) and not isnan(seen.value)]
        changed = [tag for tag in members if tag in found and _factor(Conversion(*found[tag][:2])) < CLEAR_FACTOR]
        rest = [step[tag] for tag in members if tag not in found]
        # A channel heats some uptakes a lot and the others a little.
        may_be_channel = bool(rest) and (len(changed) > 1 or any(map(_is_unsteady, rest)))
        if may_be_slip or may_be_channel:
            found = {tag: change for tag, change in found.items() if tag not in changed}
    return found


def _all_pressures(step: Mapping[str, TagStep]) -> dict[str, UnitChange]:
    """At full wind, pressures that are all off their usual levels by one clear factor need no jump."""
    live = {tag: step[tag] for tag in _PRESSURES if tag in step and not isnan(step[tag].value)}
    if "top_pressure" in live and len(live) > 1:
        for unit in (unit for unit in _units("top_pressure") if _factor(unit) >= CLEAR_FACTOR):
            if all(_is_near(seen.value * unit.scale, seen.usual, 1 + 2 * TOLERANCE) for seen in live.values()):
                return {tag: UnitChange(*unit, seen.usual) for tag, seen in live.items()}
    return {}


def _is_unsteady(seen: TagStep) -> bool:
    """In a stoppage, a cut or a slip, some blast tag goes blank or moves by an amount that no unit explains."""
    if isnan(seen.value):
        return seen.went_blank
    return abs(seen.value - _level(seen)) > STEADY * abs(seen.usual)


def _companions(jumps: Mapping[str, UnitChange], step: Mapping[str, TagStep]) -> dict[str, UnitChange]:
    """Uptakes and rods are restless. Once a tag of their unit has changed it, a rough fit will do for them."""
    found = {}
    for leader, change in jumps.items():
        for tag in filter(_is_restless, step):
            value = step[tag].high
            level = _level(step[tag])
            fits = abs(value * change.scale + change.offset - level) < abs(value - level) / 2
            if fits and _unit_of(tag) == _unit_of(leader):
                found[tag] = change._replace(level=level)
    return found


def _still_changed(change: UnitChange, seen: TagStep, patience: int) -> UnitChange | None:
    if isnan(seen.value):
        return change
    converted = seen.value * change.scale + change.offset
    if _factor(Conversion(*change[:2])) >= CLEAR_FACTOR:
        is_back = _is_near(seen.low, change.level, 2 * NEAR_FACTOR) and _is_near(
            seen.high, change.level, 2 * NEAR_FACTOR
        )
        # A falling value may pass through the right level by chance, but it does not stay there.
        was_chance = change.steps == 0 and not _is_near(converted, change.level)
        return None if is_back or was_chance else change._replace(steps=1)
    # A unit such as °F gives values that a furnace could have. So it ends by a jump back, or after a long time.
    was = seen.before * change.scale + change.offset
    jumped_back = min(abs(seen.low - was), abs(seen.high - was)) < abs(seen.before - was) / 3
    if abs(seen.value - change.level) >= abs(converted - change.level):
        return change._replace(steps=patience if jumped_back else 0)
    return None if jumped_back or change.steps >= patience else change._replace(steps=change.steps + 1)


def _wind(step: Mapping[str, TagStep], changes: Mapping[str, UnitChange]) -> float:
    """The best witness as a share of its usual level, whatever unit it is in."""
    for tag in "blast_volume", "blast_pressure":
        if (seen := step.get(tag)) and not isnan(share := seen.value / (seen.usual or nan)):
            return share * (changes[tag].scale if tag in changes else 1)
    return nan


@lru_cache(1000)
def _units(tag: str) -> tuple[Conversion, ...]:
    """Each turns a value in another unit into the tag's own."""
    known = known_tag(tag)
    if not known:
        return (*_POWERS_OF_TEN, Conversion(60), Conversion(1 / 60))
    units = [conversion(unit, known.unit) for unit in likely_units(known)]
    # A stoppage can leave any small share of the wind, and casts can differ tenfold.
    scales = () if known.kind is Kind.LAB or tag == "blast_volume" else _POWERS_OF_TEN
    # Operators change the oxygen by as much as lies between Nm³/h and scfm.
    units = [unit for unit in units if unit.offset or _factor(unit) >= 2 * NEAR_FACTOR]
    return (*units, *scales, *([_ABSOLUTE] if tag in _PRESSURES else []))


def _level(seen: TagStep) -> float:
    return seen.usual if isnan(seen.before) else seen.before


def _is_restless(tag: str) -> bool:
    return tag.startswith(RESTLESS)


def _unit_of(tag: str) -> str | None:
    return known.unit if (known := known_tag(tag)) else None


def _factor(unit: Conversion) -> float:
    return max(unit.scale, 1 / unit.scale)


def _is_near(value: float, level: float, factor: float = NEAR_FACTOR) -> bool:
    return level != 0 and 1 / factor <= value / level <= factor
