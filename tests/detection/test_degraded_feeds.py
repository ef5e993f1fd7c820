"""A feed with fewer tags or samples than in training is noisier, and that is no unrest. The data is simulated."""

from functools import cache

import numpy as np
import pytest

from support import DAY, HOUR, SECOND, START, run_monitor
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.detection.parameters import Parameters
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.states import CautionCause
from tuyere.simulation import Simulator

UPTAKES = [f"top_temperature_{number}" for number in range(1, 5)]
FEEDS = {
    "a lost wind meter": lambda rows: rows.drop(columns="blast_volume"),
    "one uptake of four": lambda rows: rows.drop(columns=UPTAKES[1:]),
    "a sample a minute": lambda rows: rows[::6],
}


def simulate(start, end, unrest=1):
    """Rows at 10 s, in which each instrument has its own noise, and the pressure follows a wind that wobbles."""
    rows = Simulator(3).readings(start, end, 10 * SECOND)[["blast_volume", "blast_pressure", "top_pressure", *UPTAKES]]
    random = np.random.default_rng(0)
    wobble = np.repeat(random.normal(0, 0.035, len(rows)), 30)[: len(rows)]
    rows["blast_volume"] *= 1 + wobble
    rows["blast_pressure"] += 250 * wobble + unrest * random.normal(0, 5, len(rows))
    rows[UPTAKES] += unrest * random.normal(0, 35, (len(rows), 4))
    return rows


@cache
def model_file(**caution):
    parameters = Parameters.model_validate({"caution": caution})
    rows = simulate(START - DAY, START)
    return fit_monitor(rows, Plant(), Furnace(), method=MonitorMethod.LINEAR, parameters=parameters).file


def share_restless(file, rows):
    return (run_monitor(file, rows).verdicts.caution_cause[START + 3 * HOUR :] == CautionCause.RESTLESS).mean()


@pytest.mark.parametrize(
    ("feed", "unrest"), [("a lost wind meter", 1.3), ("one uptake of four", 1.9), ("a sample a minute", 1)]
)
def test_a_degraded_feed_does_not_make_a_furnace_restless(feed, unrest):
    rows = simulate(START, START + 8 * HOUR, unrest)
    assert share_restless(model_file(), rows) == 0
    assert share_restless(model_file(degraded_feed_factor=1), FEEDS[feed](rows)) > 0.2
    assert share_restless(model_file(), FEEDS[feed](rows)) == 0


@pytest.mark.parametrize("feed", FEEDS)
def test_a_restless_furnace_is_still_found_through_a_degraded_feed(feed):
    assert share_restless(model_file(), FEEDS[feed](simulate(START, START + 8 * HOUR, unrest=4))) > 0.9
