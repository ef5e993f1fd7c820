"""Telling a set point's real steps from its noise, on seeded random signals."""

import numpy as np
import pytest

from tuyere.durations import to_microseconds
from tuyere.periods.setting_changes import changes_in
from tuyere.storage.history import buckets

DAYS = 4


def find(values, minutes):
    """Return each change as the number of its step, and its size."""
    step_us = minutes * buckets.MINUTE_US
    steps = buckets.from_values(np.arange(len(values)) * step_us, values, 1)
    return [(to_microseconds(time) // step_us, after - before) for time, _, before, after in changes_in("tag", steps)]


def blast_temperature(generator, minutes):
    """Noise, and in short steps the fall of each stove until the next takes over."""
    times = np.arange(0, DAYS * 1440, minutes)
    stoves = 12 * (times % 55 / 55) if minutes < 60 else 0
    return 1200 + generator.normal(0, 2, len(times)) - stoves


@pytest.mark.parametrize("minutes", [10, 60])
def test_every_step_is_found_once_and_nothing_else(minutes):
    for seed in range(25):
        generator = np.random.default_rng(seed)
        values = blast_temperature(generator, minutes)
        assert find(values, minutes) == []

        starts = np.sort(generator.choice(np.arange(1, 4 * DAYS), 5, replace=False)) * 360 // minutes
        sizes = generator.choice([-1, 1], 5) * generator.uniform(40, 80, 5)
        for start, size in zip(starts, sizes, strict=True):
            values[start:] += size
        found = find(values, minutes)
        assert [start for start, _ in found] == starts.tolist()
        assert [size for _, size in found] == pytest.approx(sizes, abs=10)


@pytest.mark.parametrize("minutes", [10, 60])
def test_the_weather_and_a_spike_are_no_change(minutes):
    hours = np.arange(0, DAYS * 24, minutes / 60)
    assert find(180 + 8 * np.sin(2 * np.pi * hours / 24), minutes) == []
    assert find(np.where(hours == 30, 0, 40.0), minutes) == []


def test_a_tag_that_only_wanders_has_under_one_a_week():
    generator = np.random.default_rng(0)
    weeks = (np.convolve(generator.normal(size=176), np.hanning(9), "valid") + 38 for _ in range(20))
    assert sum(len(find(hours, 60)) for hours in weeks) < 20


def test_a_ramp_is_one_change_and_a_clean_set_point_shows_every_move():
    assert find(np.array([40.0] * 20 + [38, 36, 34] + [32] * 20), 60) == [(20, -8)]
    moves = np.repeat([40, 40.5, 41, 40, 42, 41.5], 3)
    assert find(moves, 60) == [(3, 0.5), (6, 0.5), (9, -1), (12, 2), (15, -0.5)]
    assert find(np.array([40.0, 50]), 60) == []
