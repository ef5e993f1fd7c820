"""Trends of calculated tags: over the past, from aggregates, and after a formula has changed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from support import DAY, HOUR, MINUTE, SECOND, START
from tuyere.errors import InputError
from tuyere.messages.recording import to_blocks
from tuyere.messages.results import FeedStatus, SeenTags
from tuyere.messages.schemas import Record
from tuyere.plant.config import Plant
from tuyere.storage import furnaces
from tuyere.storage.history import aggregates, archive, reader
from tuyere.storage.history.aggregates import Origin
from tuyere.storage.history.catalogue import TagCatalogue
from tuyere.storage.maintenance import Maintenance
from tuyere.storage.registration import add_furnaces
from tuyere.storage.results import store
from tuyere.storage.spans import Span

END = START + 2 * DAY
WHOLE = Span(START, END)


@dataclass
class Archive:
    database: object
    series: object

    def configure(self, zone="UTC", **formulas):
        tags = {name: {"formula": text} for name, text in formulas.items()} | {"q1": {"unit": "kW", "high": 900}}
        add_furnaces(self.database, Plant.model_validate({"tags": tags, "time_zone": zone}), ["a"])

    def write(self, rows, records=()):
        seen = [SeenTags("a", "readings", list(rows)), FeedStatus("a", END, START, END, 60)]
        seen.append(SeenTags("a", "records", sorted({tag for record in records for tag in record.values})))
        with self.database.begin() as connection:
            furnaces.register(connection, furnaces.FurnaceEntry("a", "a", "UTC", furnaces.DataOrigin.PLANT))
            archive.write(connection, self.series, list(to_blocks(rows, "a")), END)
            store(connection, [*seen, *records], END)

    def maintain(self):
        work = Maintenance(self.database, self.series, 0)
        while work.roll_up(END + DAY):
            pass

    def read(self, name, span=WHOLE, step=MINUTE):
        with self.database.connect() as connection:
            steps = TagCatalogue(connection, furnaces.find(connection, "a")).read(self.series, [name], span, step)[name]
        return pd.Series(steps["mean"], pd.to_datetime(steps["time"], unit="us", utc=True))

    def describe(self, name):
        with self.database.connect() as connection:
            return TagCatalogue(connection, furnaces.find(connection, "a")).describe(name)


@pytest.fixture
def stored(database, series):
    return Archive(database, series)


@pytest.fixture
def rows():
    times = pd.date_range(START + MINUTE, END, freq="min")
    rows = pd.DataFrame(np.random.default_rng(0).normal(500, 50, (len(times), 2)).round(1), times, ["q1", "q2"])
    rows.iloc[100:130, 0] = 999
    rows.iloc[1400:1500, 1] = np.nan
    return rows


def assert_same(found, expected):
    expected = expected.dropna()
    assert list(found.index) == list(expected.index)
    assert_allclose(found, expected, rtol=1e-9)


def by_hour(minutes):
    return minutes.resample("h", closed="right", label="right").mean()


def test_a_formula_applies_to_the_past_and_a_changed_one_replaces_its_aggregates(stored, rows, monkeypatch):
    monkeypatch.setattr(reader, "_MINUTES_AT_ONCE", 2000)
    stored.write(rows)
    stored.maintain()
    stored.configure(total="q1 + q2", high="total > 1000", smooth="trailing_mean(total, '5h')")
    total = rows.q1.where(rows.q1 < 900) + rows.q2
    smooth = total.rolling("5h", min_periods=150).mean().where(total.notna())
    assert_same(stored.read("total"), total)
    assert_same(stored.read("smooth"), smooth)
    moment = Span(START + DAY + 3 * HOUR + 5 * SECOND, START + DAY + 185 * MINUTE + 5 * SECOND)
    assert_same(stored.read("smooth", moment, SECOND), smooth[moment.start : moment.end])

    stored.maintain()
    with stored.database.connect() as connection:
        assert aggregates.tags(connection, "a", Origin.DERIVED) == {"total", "high", "smooth"}
    assert_same(stored.read("smooth", step=HOUR), by_hour(smooth))
    assert_same(stored.read("high", step=HOUR), by_hour((total > 1000).astype(float).where(total.notna())))

    stored.configure(total="q2 * 2")
    assert_same(stored.read("total", step=HOUR), by_hour(2 * rows.q2))
    stored.maintain()
    assert_same(stored.read("total", step=HOUR), by_hour(2 * rows.q2))


def test_a_formula_replaces_what_is_sent_and_feeds_the_built_in_ones(stored, rows):
    stored.write(rows[:60].assign(pressure_drop=1.0, blast_volume=4500.0))
    stored.configure(pressure_drop="q1 / 4", other="q1 / volume_m3 + top_co")
    assert_same(stored.read("permeability"), 4500 / (rows.q1[:60] / 4))
    assert stored.describe("pressure_drop").formula == "q1 / 4"
    assert stored.describe("other").lacks == ("top_co", "volume_m3")


def test_analyses_give_a_value_for_each_sample_and_with_other_tags_for_each_hour(stored, rows):
    def lab(hours, **values):
        return Record(type="lab", furnace="a", time=START + hours * HOUR, values=values)

    casts = [lab(1, hot_metal_si=0.4, ti=0.1), lab(2.25, hot_metal_si=0.6), lab(20, hot_metal_si=0.5, ti=0)]
    charges = [Record(type="charge", furnace="a", time=START + 2 * HOUR, values={"coke_charged": 20})]
    stored.write(rows[:1300].assign(q2=10.0), [*casts, lab(30, hot_metal_si=99, ti=0.1), *charges])
    stored.configure("Asia/Kolkata", both="hot_metal_si + ti", mixed="q2 * ti", coke="coke_consumption / q2")
    for _ in "in detail", "from aggregates":
        assert stored.read("both").round(9).to_dict() == {START + HOUR: 0.5, START + 2.25 * HOUR: 0.7}
        assert stored.read("both", Span(START + 2 * HOUR, END)).round(9).tolist() == [0.7]
        assert stored.read("mixed").to_dict() == {START + (1.5 + hours) * HOUR: 1 for hours in range(8)}
        assert stored.read("mixed", Span(START + 8 * HOUR, END)).tolist() == [1]
        assert stored.read("coke").to_dict() == {START + 2.5 * HOUR: 2}
        stored.maintain()
    assert [stored.describe(name).kind for name in ("both", "mixed")] == ["lab", "reading"]


def test_a_config_that_names_a_tag_that_was_never_sent_is_not_registered(stored, rows):
    stored.write(rows[:5])
    stored.configure(total="q1 + q2")
    with pytest.raises(InputError, match=r"tags\.total\.formula: 'qq2' is not a known tag.*did you mean 'q2'"):
        stored.configure(total="q1 + qq2")
    assert stored.describe("total").formula == "q1 + q2"
