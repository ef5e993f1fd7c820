"""A stove change and a drifting analyser are no channel, and do not hide one. The data is simulated."""

import pytest

from support import HOUR, MINUTE, START, alter_tag, ramp, run_monitor
from tuyere.simulation import Episode, Simulator
from tuyere.simulation.history import history

SAG = START + 6 * HOUR
END = SAG + 5 * HOUR


def simulate(*episodes):
    return history(Simulator(3, episodes), START, END, MINUTE)


def sagging(rows, tag, points, length=2 * HOUR):
    return rows.assign(**{tag: rows[tag] - points * ramp(rows, SAG, length)})


def stove_changes():
    return Simulator(3).stove_changes(SAG + HOUR, END - HOUR)


@pytest.mark.parametrize(("tag", "points"), [("top_co2", 4), ("top_co2", 7), ("top_co", -5)])
def test_a_gas_that_drifts_alone_is_a_sensor_fault_through_every_stove_change(adaptive_file, tag, points):
    results = run_monitor(adaptive_file, sagging(simulate(), tag, points))
    assert len(stove_changes()) > 1
    assert results.alarms == []
    assert {notice.tag for notice in results.notices} == {tag}
    assert SAG - HOUR < results.notices[0].since < SAG + HOUR


def test_a_stove_changes_dip_does_not_confirm_a_fall_in_gas_utilisation(adaptive_file):
    """The gases trade here, so nothing shows that the analyser is wrong. The dips are as deep as the deepest."""
    rows = sagging(sagging(simulate(), "top_co2", 3, HOUR), "top_co", -3, HOUR)
    for start, end in stove_changes():
        for tag in "blast_pressure", "cold_blast_pressure":
            rows = alter_tag(rows, tag, start, end, lambda pressure: pressure - 18)
    results = run_monitor(adaptive_file, rows)
    assert results.conditions == ["unrecognised"]
    assert not results.verdicts.condition.eq("channeling").any()


def test_a_channel_in_a_stove_change_is_named_although_the_analyser_has_drifted(adaptive_file):
    start = stove_changes()[-1][0]
    results = run_monitor(adaptive_file, sagging(simulate(Episode("channeling", start)), "top_co2", 4))
    assert results.conditions == ["channeling"]
    assert start < results.alarms[0].raised_at <= start + 8 * MINUTE


def test_less_oxygen_thins_the_gas_and_is_no_drift(adaptive_file):
    rows = alter_tag(simulate(), "oxygen_flow", SAG, END, lambda oxygen: oxygen / 10)
    rows = sagging(sagging(rows, "top_co2", 3.2, 10 * MINUTE), "top_co", 0.4, 10 * MINUTE)
    assert run_monitor(adaptive_file, rows).notices == []
