"""Means are of valid readings, weighted by time, and the same from raw readings, rollups and aggregates."""

import random
import struct
from dataclasses import replace

import pytest
from sqlalchemy import delete, update

from storage.hourly_rollups import add_hourly_rollups, compress_rollups
from support import DAY, HOUR, MINUTE, SECOND, START
from tuyere.messages.blocks import stack
from tuyere.messages.charges import FROM_SOURCE
from tuyere.messages.results import SeenTags
from tuyere.messages.schemas import Readings, Record
from tuyere.messages.tapholes import complete_analysis
from tuyere.plant.formulas import FORMULAS
from tuyere.storage import furnaces
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry
from tuyere.storage.history import archive, buckets
from tuyere.storage.history import summary_settings as settings
from tuyere.storage.history.aggregates import Origin
from tuyere.storage.history.trends import Trends
from tuyere.storage.maintenance import Maintenance
from tuyere.storage.results import store
from tuyere.storage.schema.history import archive_hours, rollups, summary_settings
from tuyere.storage.spans import ALL_TIME, Span
from tuyere.trainer.history import StoredHistory

SHIFT = Span(START, START + 8 * HOUR)
WHOLE_DAY = Span(START, START + DAY)
GOOD = {"blast_volume": 5000, "blast_temperature": 1200, "top_co": 24, "top_co2": 16, "oxygen_flow": 6000}


class Furnace:
    def __init__(self, database, series):
        self.database = database
        self.series = series
        self.sent = set()
        self.now = START + 100 * DAY
        self.configure()

    def configure(self, **changes):
        with self.database.begin() as connection:
            furnaces.register(connection, replace(FurnaceEntry("a", "a", "UTC", DataOrigin.PLANT), **changes))

    def write(self, rows):
        """By the second. A value of None is withdrawn."""
        readings = [
            Readings(
                furnace="a",
                time=START + second * SECOND,
                values={tag: value for tag, value in values.items() if value is not None},
                withdrawn=[tag for tag, value in values.items() if value is None],
            )
            for second, values in rows.items()
        ]
        self.sent.update(*rows.values())
        self.now += MINUTE
        with self.database.begin() as connection:
            store(connection, [SeenTags("a", "readings", sorted(self.sent))])
            archive.write(connection, self.series, list(stack(readings)), self.now)

    def run_maintenance(self, after=HOUR):
        self.now += after
        maintenance = Maintenance(self.database, self.series, 30)
        while maintenance.roll_up(self.now) or maintenance.expire(self.now):
            pass

    def stages(self):
        """Raw, then rolled up and aggregated, then with the raw readings gone."""
        yield "raw"
        self.run_maintenance()
        yield "rolled up"
        self.run_maintenance(31 * DAY)
        yield "expired"

    def figures(self, tag, span=SHIFT, step=ALL_TIME, origin=None):
        """Of the whole span, put together from steps."""
        origin = origin or (Origin.READING if tag in self.sent else Origin.DERIVED)
        with self.database.connect() as connection:
            trends = Trends(connection, self.series, settings.load(connection, "a"), self.sent)
            found = trends.read({origin: [tag]}, span, step)[origin]
        return buckets.to_figures(buckets.merge(found[tag], ALL_TIME))[0] if found else None


@pytest.fixture
def furnace(database, series):
    return Furnace(database, series)


def steady(hours=8, every_s=60):
    return {second: dict(GOOD) for second in range(every_s, hours * 3600 + 1, every_s)}


def test_an_impossible_reading_is_left_out_and_can_still_be_found(furnace):
    rows = steady(every_s=10)
    for second in range(60, 8 * 3600 + 1, 60):
        rows[second]["blast_temperature"] = -9999
    furnace.write(rows)
    for _ in furnace.stages():
        found = furnace.figures("blast_temperature")
        assert (found.mean, found.low, found.weight) == (1200, 1200, 8 * 3000)
        assert (found.invalid, found.invalid_low, found.invalid_high) == (480, -9999, -9999)


@pytest.mark.embedded
def test_a_quicker_feed_does_not_weigh_more(furnace):
    slow = {second: {"blast_volume": 5600} for second in range(10, 7 * 3600 + 1, 10)}
    furnace.write(slow | {second: {"blast_volume": 4800} for second in range(7 * 3600 + 1, 8 * 3600 + 1)})
    for _ in furnace.stages():
        found = furnace.figures("blast_volume")
        assert (found.mean, found.weight) == pytest.approx((5500, 8 * 3600), rel=4e-4)


@pytest.mark.embedded
def test_a_dead_analyser_gives_no_gases_and_nothing_derived_from_them(furnace):
    rows = steady()
    for second in range(60, 2 * 3600 + 1, 60):
        rows[second] |= {"top_co": -2, "top_co2": 4}
    furnace.write(rows)
    for _ in furnace.stages():
        found = [furnace.figures(tag) for tag in ("top_co", "top_co2", "gas_utilisation")]
        assert [(one.mean, one.weight) for one in found] == [(mean, 6 * 3600) for mean in (24, 16, 40)]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.embedded
def test_a_dead_links_zeros_are_left_out_and_a_stoppages_are_not(furnace, together):
    rows = steady()
    for second in range(60, 3601, 60):
        rows[second] = dict.fromkeys(GOOD, 0)
        rows[second + 3600] |= {"blast_volume": 0, "oxygen_flow": 0}
    for tags in [GOOD] if together else [[tag] for tag in GOOD]:
        furnace.write({second: {tag: values[tag] for tag in tags} for second, values in rows.items()})
    for _ in furnace.stages():
        found = furnace.figures("blast_volume")
        assert (found.mean, found.weight) == pytest.approx((5000 * 6 / 7, 7 * 3600))
        assert (found.invalid, found.invalid_low, found.invalid_high) == (60, 0, 0)


@pytest.mark.embedded
def test_one_dead_link_of_two_is_recognised_by_its_message(furnace):
    furnace.write(steady())
    furnace.write({60: {"top_pressure": 0, "blast_pressure": 0, "blast_volume": 0}})
    assert furnace.figures("blast_volume").low == 5000


@pytest.mark.embedded
def test_a_plants_own_tags_may_all_be_zero(furnace):
    furnace.write(steady())
    furnace.write({second: {"tap_1": second <= 7200, "tap_2": 0, "tap_3": 0} for second in steady()})
    found = furnace.figures("tap_1")
    assert (found.mean, found.invalid) == (0.25, 0)


def test_a_change_holds_until_the_next_but_not_while_the_furnace_is_silent(furnace):
    rows = {second: values for second, values in steady().items() if not 3 * 3600 < second <= 4 * 3600}
    furnace.write(rows | {-5 * 3600: {"coal_injection": 30}, 6 * 3600 + 1: {"coal_injection": 44}})
    for _ in furnace.stages():
        found = furnace.figures("coal_injection")
        assert (found.mean, found.weight) == pytest.approx((34, 7 * 3600), rel=5e-3)


@pytest.mark.embedded
def test_what_is_derived_from_changes_covers_as_much_as_they_do(furnace):
    rng = random.Random(0)
    rows = steady(9)
    for second in sorted(rows)[1:]:
        rows[second] = {tag: value for tag, value in GOOD.items() if "co" not in tag or rng.random() < 0.3}
    furnace.write(rows)
    found = furnace.figures("gas_utilisation")
    assert (found.mean, found.weight) == pytest.approx((40, 8 * 3600), rel=0.02)


@pytest.mark.embedded
def test_a_regular_tag_that_stops_is_not_held(furnace):
    rows = steady()
    for second in range(5 * 3600 + 60, 8 * 3600 + 1, 60):
        del rows[second]["blast_volume"]
    furnace.write(rows)
    for _ in furnace.stages():
        assert furnace.figures("blast_volume").weight == 5 * 3600


@pytest.mark.embedded
def test_hourly_rows_cover_their_hours(furnace):
    furnace.write({hour * 3600: {"blast_volume": 5000 + hour} for hour in range(1, 25) if hour != 12})
    for _ in furnace.stages():
        found = furnace.figures("blast_volume")
        assert (found.mean, found.weight) == (5004.5, 8 * 3600)
        assert furnace.figures("blast_volume", WHOLE_DAY).weight == 23 * 3600


@pytest.mark.embedded
def test_any_zoom_gives_the_same_figures_at_every_stage(furnace):
    rng = random.Random(0)
    second = 0
    rows = {}
    while second < 50 * 3600:
        second += rng.choices([7, 60, 1500, 4 * 3600], [500, 500, 3, 1])[0]
        shares = {"blast_volume": 1, "top_co": 0.9, "top_co2": 0.9, "coal_injection": 0.01}
        rows[second] = {
            tag: rng.choices([rng.uniform(15, 25), -9999, None], [30, 1, 1])[0]
            for tag, share in shares.items()
            if rng.random() < share
        }
    furnace.write(rows)
    starts = [START + rng.randrange(1400) * MINUTE for _ in range(3)]
    spans = [Span(START, START + 2 * DAY), *(Span(start, start + rng.randrange(1600) * MINUTE) for start in starts)]
    expected = {(tag, span): furnace.figures(tag, span) for tag in [*furnace.sent, "gas_utilisation"] for span in spans}
    for stage in furnace.stages():
        for (tag, span), figures in expected.items():
            fine = [7 * SECOND] if stage != "expired" and tag in furnace.sent else []
            for step in *fine, MINUTE, HOUR, DAY:
                assert furnace.figures(tag, span, step)[1:] == pytest.approx(figures[1:], rel=1e-9, nan_ok=True)
            cut = span.start + 61.5 * MINUTE
            halves = [furnace.figures(tag, half) for half in (Span(span.start, cut), Span(cut, span.end))]
            if tag in furnace.sent:
                assert sum(half.weight for half in halves if half) == pytest.approx(figures.weight)


@pytest.mark.parametrize("stage", ["raw", "rolled up", "expired"])
def test_a_withdrawn_reading_leaves_at_once_and_for_good(furnace, stage):
    furnace.write(steady(24) | {590: {"blast_volume": 9000}})
    next(one for one in furnace.stages() if one == stage)
    assert furnace.figures("blast_volume", WHOLE_DAY).high == 9000
    furnace.write({590: {"blast_volume": None}})
    for _ in furnace.stages():
        found = furnace.figures("blast_volume", WHOLE_DAY)
        assert (found.mean, found.high, found.invalid) == (5000, 5000, 0)
        assert 86400 - 120 < found.weight <= 86400
        assert furnace.figures("top_co", WHOLE_DAY).weight == 86400


def test_a_withdrawn_reading_can_be_given_again(furnace):
    for value in 4000, None, 4100:
        furnace.write({60: {"blast_volume": value}})
        found = furnace.figures("blast_volume")
        assert (found and found.mean) == value


def test_a_new_constant_holds_at_every_zoom_at_once_and_after_maintenance(furnace):
    furnace.write({second: values | {"blast_volume": 3900} for second, values in steady(24).items()})
    furnace.run_maintenance()
    furnace.configure(settings={"oxygen_purity": 0.91})
    for _ in furnace.stages():
        means = [furnace.figures("oxygen_enrichment", WHOLE_DAY, step).mean for step in (MINUTE, HOUR, DAY)]
        assert means == pytest.approx([1.75] * 3)


@pytest.mark.embedded
def test_a_changed_formula_holds_at_every_zoom_at_once_and_after_maintenance(furnace, monkeypatch):
    furnace.write(steady(24))
    furnace.run_maintenance()
    changed = replace(FORMULAS["gas_utilisation"], function=lambda co, co2: 100 * co2 / co)
    monkeypatch.setitem(FORMULAS, "gas_utilisation", changed)
    monkeypatch.setattr(settings, "_FORMULAS", settings._describe_formulas())
    for _ in furnace.stages():
        means = [furnace.figures("gas_utilisation", WHOLE_DAY, step).mean for step in (MINUTE, HOUR, DAY)]
        assert means == pytest.approx([100 * 16 / 24] * 3)


@pytest.mark.parametrize("age", [HOUR, 31 * DAY])
@pytest.mark.embedded
def test_a_new_range_holds_at_every_zoom(furnace, age):
    furnace.write({second: {"blast_temperature": 1400 if second > 3600 else 1200} for second in steady(2)})
    furnace.run_maintenance(age)
    for limits, mean in ({"high": 1450}, 1300), ({"high": 1450, "low": 1300}, 1400), ({}, 1200):
        furnace.configure(tags={"blast_temperature": limits})
        for _ in range(2):
            assert {furnace.figures("blast_temperature", WHOLE_DAY, step).mean for step in (MINUTE, DAY)} == {mean}
            furnace.run_maintenance()


def test_a_new_range_is_applied_to_each_reading_that_is_still_kept(furnace):
    furnace.write({second: {"blast_temperature": 1200 + 5 * (second % 20)} for second in steady(30, 10)})
    furnace.run_maintenance()
    furnace.configure(tags={"blast_temperature": {"high": 1210}})
    furnace.run_maintenance()
    found = furnace.figures("blast_temperature", WHOLE_DAY, DAY)
    assert (found.mean, found.weight) == (1200, 12 * 3600)


@pytest.mark.embedded
def test_plain_rollups_of_an_earlier_version_are_screened_and_weighted(furnace):
    furnace.write({3600: GOOD})
    furnace.run_maintenance(31 * DAY)
    rows = []
    for tag, good in GOOD.items():
        minutes = [(good, good, good, 6)] * 29 + [(good * 1.1, good * 1.1, good * 1.1, 60)] * 29
        minutes += [(good / 2, 0, good, 6), ((good - 9999) / 2, -9999, good, 6)]
        packed = b"".join(struct.pack("<BdddI", 59 - number, *one) for number, one in enumerate(minutes))
        rows.append({"furnace": "a", "tag": tag, "time": START + HOUR, "minutes": packed})
    with furnace.database.begin() as connection:
        for table in rollups, summary_settings:
            connection.execute(delete(table))
        connection.execute(update(archive_hours).values(heard=2**60 - 1))
    add_hourly_rollups(furnace.database, rows)
    compress_rollups(furnace.database)
    for _ in furnace.stages():
        found = furnace.figures("blast_volume", WHOLE_DAY)
        assert (found.mean, found.weight, found.invalid_low) == pytest.approx((5250, 58 * 60, -9999), rel=1e-3)


@pytest.mark.embedded
def test_a_charge_counts_once_and_an_impossible_one_not_at_all(furnace):
    def charge(second, weight, id, text=""):
        time = START + second * SECOND
        return Record(type="charge", furnace="a", time=time, id=id, text=text, values={"coke_charged": weight})

    weights = dict(zip([300, 600, 900, 86400, 1200], [22, 22, 22, 23, -9999], strict=True))
    polled = [charge(second, weight, "1 coke_charged", FROM_SOURCE + "s") for second, weight in weights.items()]
    loaded = [charge(second + 1, weight, "0 coke_charged") for second, weight in weights.items()]
    reset = charge(320, 0, "1 coke_charged", FROM_SOURCE + "s")
    with furnace.database.begin() as connection:
        store(connection, [SeenTags("a", "records", ["coke_charged"]), *polled, *loaded, reset], furnace.now)
    for _ in furnace.stages():
        found = furnace.figures("coke_charged", Span(START, START + 2 * DAY), origin=Origin.CHARGE)
        assert (found.mean, found.readings, found.invalid) == (89 / 4, 4, 1)


@pytest.mark.embedded
def test_training_gets_a_cast_once_that_came_by_taphole_too(furnace):
    own = Record(type="lab", furnace="a", time=START + MINUTE, values={"hot_metal_temperature": 1505})
    probe = complete_analysis(own.copy_to(START + 2 * MINUTE, {"hot_metal_temperature_1": 1490}))
    history = StoredHistory(furnace.database, furnace.series, FurnaceEntry("a", "a", "UTC", DataOrigin.PLANT))
    for recorded, expected in ([own, probe], [1505]), ([probe], [1490]):
        table = history.table({"hot_metal_temperature"}, recorded, SHIFT, MINUTE, lambda share: None)
        assert table["hot_metal_temperature"].tolist() == expected


@pytest.mark.embedded
def test_training_gets_valid_means_and_each_charge_once(furnace):
    rows = steady(1, 10)
    rows[10]["blast_temperature"] = -9999
    for second in 70, 80, 90, 100, 110, 120:
        rows[second]["blast_temperature"] = -9999
        rows[second + 60] = dict.fromkeys(GOOD, 0)
    furnace.write(rows)
    charge = Record(type="charge", furnace="a", time=START + 30 * SECOND, values={"coke_charged": 22})
    copies = [charge, charge.model_copy(update={"id": "0 coke_charged"})]
    history = StoredHistory(furnace.database, furnace.series, FurnaceEntry("a", "a", "UTC", DataOrigin.PLANT))
    table = history.table({*GOOD, "coke_charged"}, copies, SHIFT, MINUTE, lambda share: None)
    assert table["coke_charged"].sum() == 22
    temperatures = table["blast_temperature"].dropna()[:3]
    assert temperatures.to_dict() == {START + MINUTE: 1200, START + 2 * MINUTE: -9999, START + 4 * MINUTE: 1200}
