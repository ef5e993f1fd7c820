"""A sensor notice says when the sensor last gave a good reading. The data is simulated."""

import numpy as np
import pytest

from support import HOUR, MINUTE, START, alter_tag, run_monitor
from tuyere.simulation import Simulator
from tuyere.simulation.history import history

FAILS_AT = START + 3 * HOUR + 7 * MINUTE
END = START + 7 * HOUR


def simulate():
    return history(Simulator(3), START, END, MINUTE)


def blank(values):
    return np.nan * values


def notice_of(file, rows, tag):
    [notice] = [notice for notice in run_monitor(file, rows).notices if notice.tag == tag]
    return notice


@pytest.mark.parametrize(
    ("tag", "change", "fault"),
    [
        ("blast_pressure", blank, "missing"),
        ("top_temperature_2", lambda heat: 0 * heat - 270, "out_of_range"),
        ("top_pressure", lambda pressure: pressure / 2, "implausible"),
        ("top_temperature_3", lambda heat: heat + 400, "implausible"),
        ("heat_load", lambda load: np.where(np.arange(len(load)) % 5 == 0, 1.6 * load, load), "spiking"),
    ],
)
def test_since_is_the_last_good_reading(adaptive_file, tag, change, fault):
    notice = notice_of(adaptive_file, alter_tag(simulate(), tag, FAILS_AT, END, change), tag)
    assert (notice.fault, notice.since) == (fault, FAILS_AT)
    assert notice.raised_at >= FAILS_AT + 10 * MINUTE


@pytest.mark.parametrize("tag", ["blast_volume", "stockline_1"])
def test_a_frozen_tag_failed_when_it_last_moved(adaptive_file, tag):
    rows = simulate()
    last = rows[tag][:FAILS_AT].dropna().iloc[-1]
    notice = notice_of(adaptive_file, alter_tag(rows, tag, FAILS_AT, END, lambda values: 0 * values + last), tag)
    assert (notice.fault, notice.since) == ("frozen", FAILS_AT)


def test_a_silence_of_the_whole_feed_does_not_move_it(adaptive_file):
    rows = alter_tag(simulate(), "heat_load", FAILS_AT, END, blank)
    rows = rows[(rows.index <= FAILS_AT + 3 * MINUTE) | (rows.index > FAILS_AT + 2 * HOUR)]
    assert notice_of(adaptive_file, rows, "heat_load").since == FAILS_AT


def test_a_published_method_gives_it_too(pca_file):
    assert notice_of(pca_file, alter_tag(simulate(), "top_co", FAILS_AT, END, blank), "top_co").since == FAILS_AT


def test_a_sensor_that_was_never_seen_to_work_has_been_faulty_since_the_start(adaptive_file):
    rows = alter_tag(simulate(), "top_temperature_2", START - HOUR, END, lambda heat: 0 * heat - 270)
    assert notice_of(adaptive_file, rows, "top_temperature_2").since == START
