"""The latest readings and the usual ranges."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from api.conftest import NOON
from tuyere.api.history.usual import usual_levels
from tuyere.durations import HOUR, to_microseconds
from tuyere.messages.results import SeenTags
from tuyere.messages.schemas import Record
from tuyere.storage.history import buckets
from tuyere.storage.spans import Span


def by_tag(response):
    return {reading["tag"]: reading for reading in response["readings"]}


def test_each_known_tag_has_its_last_valid_value(site, get):
    site.register()
    assert get("/latest") == {"readings": [], "usual": {}, "off_blast": False}

    site.store(site.feed(tags=["blast_pressure", "top_pressure", "top_h2", "stockline_1", "blast_volume", "TI-101"]))
    site.store_readings("blast_pressure", {-20: 390, 0: 400})
    site.store_readings("top_pressure", {-20: 230, 0: 220})
    site.store_readings("top_h2", dict.fromkeys(range(-3000, -1799, 10), 2.5))
    site.store_readings("stockline_1", {-30: 1.5, 0: 999})
    site.store_readings("TI-101", {0: 7})
    readings = by_tag(get("/latest"))
    assert {tag: (each["point"]["time"], each["point"]["mean"]) for tag, each in readings.items()} == {
        "blast_pressure": (site.iso(0), 400),
        "top_pressure": (site.iso(0), 220),
        "pressure_drop": (site.iso(0), 180),
        "top_h2": (site.iso(-1800), 2.5),
        "stockline_1": (site.iso(-30), 1.5),
    }
    assert readings["pressure_drop"]["inputs"] == ["blast_pressure", "top_pressure"]
    assert readings["top_pressure"]["inputs"] == []


def test_a_figure_that_the_plant_sends_rests_on_the_gas_analyser_but_on_no_other_sensor(site, get):
    values = {"top_co": 23, "top_co2": 22, "gas_utilisation": 49, "top_pressure": 220, "pressure_drop": 180}
    site.register()
    site.store(site.feed(tags=list(values)))
    for tag, value in values.items():
        site.store_readings(tag, {0: value})
    readings = by_tag(get("/latest"))
    assert [readings[tag]["inputs"] for tag in ("gas_utilisation", "pressure_drop")] == [["top_co", "top_co2"], []]


def test_the_usual_range_leaves_out_stoppages_and_alarms(site, get):
    site.register()
    site.store(site.feed(interval_s=1800, tags=["blast_volume", "top_temperature_1", "top_h2"]))
    times = range(-30 * 3600, 1, 1800)
    stop = -5 * 3600
    alarm = range(-20 * 3600, -16 * 3600)
    site.store_readings("blast_volume", {t: 0 if t > stop else 5000 + t % 3600 / 18 for t in times})
    site.store_readings("top_temperature_1", {t: 60 if t > stop else 500 if t in alarm else 150 for t in times})
    site.store_readings("top_h2", dict.fromkeys(times[-20:], 2.0))
    site.store(site.alarm(alarm.start, alarm.stop + 1800), SeenTags("bf1", "records", ["hot_metal_si"]))
    site.store(*(Record(type="lab", furnace="bf1", time=site.at(t), values={"hot_metal_si": 0.4}) for t in times))
    latest = get("/latest")
    assert latest["usual"] == {
        "blast_volume": [5000, 5100],
        "top_temperature": [150, 150],
        "top_temperature_1": [150, 150],
        "hot_metal_si": [0.4, 0.4],
    }
    assert latest["off_blast"]


def hours_of(values):
    times = [to_microseconds(NOON + n * HOUR) for n in range(len(values))]
    return buckets.from_values(times, np.array(values, float), 3600)


def test_a_week_off_blast_gives_no_range_but_a_dead_wind_meter_is_no_stoppage():
    hours = {"blast_volume": hours_of([0] * 168), "top_h2": hours_of([1] * 168)}
    stopped = usual_levels(hours, [], None)
    assert stopped.ranges == {}
    assert stopped.gauge.off_blast({"blast_volume": 0})
    assert usual_levels(hours | {"blast_pressure": hours_of([400] * 168)}, [], None).ranges["top_h2"] == (1, 1)


def test_a_range_holds_the_swing_of_every_hour_but_not_a_rarer_dip():
    hours = hours_of([24] * 48)
    hours["low"] = [9, 23, 23, 23] * 12
    hours["high"] = 25
    assert usual_levels({"top_co": hours}, [], None).ranges == {"top_co": (23, 25)}


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(100, 400), min_size=12, max_size=100), st.integers(1, 50))
def test_a_range_holds_most_hours_whatever_an_alarm_did(calm, alarm_hours):
    alarm = Span(NOON + (len(calm) - 0.5) * HOUR, NOON + (len(calm) + alarm_hours) * HOUR)
    ranges = usual_levels({"top_temperature": hours_of(calm + [900] * alarm_hours)}, [alarm], None).ranges
    low, high = ranges["top_temperature"]
    assert min(calm) <= low <= high <= max(calm)
    assert sum(low <= value <= high for value in calm) >= 0.9 * len(calm) - 2
