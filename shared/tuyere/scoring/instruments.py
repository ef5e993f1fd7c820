"""Finding the hourly readings that must not be used: those in another unit, and those of dead or frozen instruments."""

from collections.abc import Mapping, Sequence
from math import inf, isnan, nan

import numpy as np
from pydantic import BaseModel

from tuyere.durations import HOUR
from tuyere.messages.sparse import rows_to_dicts
from tuyere.models.modelfile import Array
from tuyere.plant.blast import BLAST_TAGS, OFF_BLAST_SHARE, BlastGauge
from tuyere.plant.tags import known_tag
from tuyere.plant.unit_changes import NEAR_FACTOR, TOLERANCE, TagStep, UnitChange, is_reference_tag, update_unit_changes
from tuyere.scoring.columns import last_true_rows, or_else
from tuyere.streams.windows import Windows

_FROZEN_FEED_H = 2
_FROZEN_TAG_H = 8
# In blast, these are neither at zero nor held at a set point.
_NEVER_STILL = (
    *("blast_volume", "blast_pressure", "pressure_drop", "permeability", "heat_load"),
    *("top_co", "top_co2", "gas_utilisation"),
)
_NEVER_ZERO = (*_NEVER_STILL, "top_pressure", "blast_velocity", "blast_kinetic_energy")
# Nearer than this factor to its usual level, only a jump shows that a value is in another unit.
_FAR_FACTOR = 4


class InstrumentState(BaseModel):
    """What the checks carry from one hour to the next."""

    unchanged: dict[str, tuple[float, int]] = {}  # each tag's value, and for how many hours it has repeated
    last_means: dict[str, float] = {}
    unit_changes: dict[str, UnitChange] = {}


def find_rescaled(state: InstrumentState, windows: Windows, usual: Mapping[str, float]) -> dict[int, frozenset[str]]:
    """Return the tags that come in another unit than in training, by row, for the rows that have any."""
    tags = windows.tags
    values = or_else(windows.means, windows.invalid)
    lows = or_else(windows.lows, values)
    highs = or_else(windows.highs, values)
    before = _update_levels(state, tags, values, is_mixed=highs > NEAR_FACTOR**2 * lows)
    levels = np.broadcast_to([usual.get(tag, nan) for tag in tags], values.shape)
    is_near = (levels / NEAR_FACTOR <= lows) & (highs <= levels * NEAR_FACTOR)
    steps = np.stack([values, lows, highs, before, levels], axis=-1)
    rescaled = {}
    for row, is_suspect in enumerate(_find_suspects(tags, steps, is_near).tolist()):
        if is_suspect or state.unit_changes:
            _update_unit_changes(state.unit_changes, tags, steps[row], is_near[row])
            if state.unit_changes:
                rescaled[row] = frozenset(state.unit_changes)
    return rescaled


def _update_levels(state: InstrumentState, tags: Sequence[str], values: Array, is_mixed: Array) -> Array:
    """Return each tag's level before each hour. The mean of an hour in which the unit changed is no level."""
    means = np.vstack([[state.last_means.get(tag, nan) for tag in tags], values])
    is_level = np.ones(means.shape, bool)
    is_level[1:] = ~is_mixed | np.isnan(means[:-1])
    levels = np.take_along_axis(means, last_true_rows(is_level), axis=0)
    [state.last_means] = rows_to_dicts(tags, levels[-1:])
    return levels[:-1]


def _find_suspects(tags: Sequence[str], steps: Array, is_near: Array) -> Array:
    """Mark the hours in which a change of unit could begin. The full check is too slow to run on them all."""
    values, lows, highs, before, usual = np.moveaxis(steps, -1, 0)
    level = or_else(before, usual)
    has_moved = np.fmax(highs - level, level - lows) > 2 * TOLERANCE * np.abs(level)
    least, most = np.transpose([(known.low, known.high) if known else (-inf, inf) for known in map(known_tag, tags)])
    may_jump = ~is_near | (values < least) | (values > most) | [tag in BLAST_TAGS for tag in tags]
    with np.errstate(divide="ignore", invalid="ignore"):
        share = values / usual
    is_far = (share > _FAR_FACTOR) | ((share > 0) & (share < 1 / _FAR_FACTOR))
    may_be_fahrenheit = ~is_near & ~np.isnan(share) & [tag.startswith("soft_water") for tag in tags]
    return np.asarray(((has_moved & may_jump) | is_far | may_be_fahrenheit).any(axis=1))


def _update_unit_changes(changes: dict[str, UnitChange], tags: Sequence[str], figures: Array, is_near: Array) -> None:
    step = {}
    for tag, (value, low, high, before, usual), near in zip(tags, figures.tolist(), is_near.tolist(), strict=True):
        if not isnan(value):
            if not near or tag in changes or is_reference_tag(tag):
                step[tag] = TagStep(value, low, high, before, usual)
        elif tag in BLAST_TAGS and not isnan(before):
            step[tag] = TagStep(nan, nan, nan, nan, nan, went_blank=True)
    update_unit_changes(changes, step, HOUR)


def find_dead(
    state: InstrumentState, tags: Sequence[str], readings: Array, lows: Array, held: Array, gauge: BlastGauge
) -> Array:
    """Mark the readings of dead or frozen instruments in hours on blast, and all if the whole feed is frozen."""
    repeats = _count_repeats(state, tags, readings, held)
    known = ~np.isnan(readings)
    is_frozen_feed = (known.sum(axis=1) > 1) & ((repeats >= _FROZEN_FEED_H) | ~known).all(axis=1)
    is_zero = (lows == 0) & [tag in _NEVER_ZERO for tag in tags]
    is_low = lows < [OFF_BLAST_SHARE * gauge.usual.get(tag, nan) for tag in tags]
    is_frozen = (repeats >= _FROZEN_TAG_H) & [tag in _NEVER_STILL for tag in tags]
    return np.asarray(is_frozen_feed[:, None] | is_zero | is_low | is_frozen)


def _count_repeats(state: InstrumentState, tags: Sequence[str], readings: Array, held: Array) -> Array:
    """Return for how many hours each reading has repeated. A value that is `held` until it changes never repeats."""
    last, hours = zip(*(state.unchanged.get(tag, (nan, 0)) for tag in tags), strict=True)
    before = np.vstack([last, readings])[:-1]
    is_same = (np.abs(readings - before) <= 1e-12 * np.maximum(np.abs(readings), np.abs(before))) & np.isnan(held)
    rows = np.arange(1, len(readings) + 1)[:, None]
    repeats = rows - np.maximum.accumulate(np.where(is_same, np.negative(hours), rows))
    if len(readings):
        newest = zip(tags, readings[-1].tolist(), repeats[-1].tolist(), strict=True)
        state.unchanged = {tag: (value, count) for tag, value, count in newest if not isnan(value)}
    return np.asarray(repeats)
