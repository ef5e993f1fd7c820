"""Rollups and retention, on the embedded stores and on the plant's."""

import random

import pytest
from sqlalchemy import func, select

from support import DAY, HOUR, MINUTE, SECOND, START, series_buckets
from tuyere.messages.blocks import stack
from tuyere.messages.results import Reject
from tuyere.messages.schemas import Readings
from tuyere.plant.config import Plant
from tuyere.storage import rejects
from tuyere.storage.history import archive, buckets
from tuyere.storage.history.reader import ArchiveReader
from tuyere.storage.history.rollups import read_rollups
from tuyere.storage.history.validity import ValidityRules
from tuyere.storage.maintenance import Maintenance
from tuyere.storage.paging import Paging
from tuyere.storage.results import store
from tuyere.storage.schema import consumers as consumer_tables
from tuyere.storage.spans import Span

NOW = START + 100 * DAY
TAGS = "x", "X", "炉顶 "


class Site:
    def __init__(self, database, series):
        self.database = database
        self.series = series

    def write(self, rows, now=NOW, furnace="a"):
        readings = [Readings(furnace=furnace, time=time, values=values) for time, values in rows.items()]
        with self.database.begin() as connection:
            archive.write(connection, self.series, list(stack(readings)), now)

    def run_maintenance(self, now=NOW + HOUR, raw_days=30, series=None):
        maintenance = Maintenance(self.database, series or self.series, raw_days)
        while maintenance.roll_up(now) or maintenance.expire(now):
            pass

    def read(self, span, step, tag="x", allow=lambda span: None):
        with self.database.connect() as connection:
            found = ArchiveReader(connection, self.series, "a", ValidityRules(Plant(), TAGS), allow).read(
                [tag], span, step
            )
        return buckets.to_figures(found[tag]) if found else []

    def raw(self, span, step=SECOND, tag="x", furnace="a"):
        return series_buckets(self.series, furnace, tag, *span, step).get(tag, [])


@pytest.fixture
def site(database, series):
    return Site(database, series)


@pytest.fixture
def days():
    """Two days and a bit of uneven readings, with gaps of hours."""
    rng = random.Random(0)
    time = START
    rows = {}
    while time < START + 50 * HOUR:
        time += rng.choices([7 * SECOND, MINUTE, 3 * HOUR], [400, 400, 1])[0]
        rows[time] = {tag: rng.gauss(100, 30) for tag in TAGS if rng.random() < 0.8}
    return rows


def assert_same(found, expected):
    assert expected
    assert [(one.time, one.low, one.high, one.readings) for one in found] == [
        (one.time, one.low, one.high, one.readings) for one in expected
    ]
    assert [one.mean for one in found] == pytest.approx([one.mean for one in expected], rel=1e-12)


def test_any_span_reads_the_same_before_during_and_after_rolling_up(site, days):
    site.write(days, START)
    rng = random.Random(1)
    expected = {}
    for step in 10 * SECOND, MINUTE, 5 * MINUTE, HOUR, 3 * HOUR, DAY:
        start = START + rng.randrange(-3600, 80_000) * SECOND
        asked = Span(start, start + rng.randrange(20_000, 150_000) * SECOND), step, rng.choice(TAGS)
        expected[asked] = site.read(*asked)
        assert sum(one.readings for one in expected[asked]) == sum(one.readings for one in site.raw(*asked))
    for now in START + 20 * HOUR, NOW:
        site.run_maintenance(now, raw_days=0)
        for asked, before in expected.items():
            assert_same(site.read(*asked), before)
    read_raw = []
    site.read(Span(START, NOW), HOUR, allow=read_raw.append)
    assert read_raw == []


def test_a_correction_shows_at_once_and_reaches_the_rollup(site):
    span = Span(START, START + HOUR)
    site.write({START + SECOND: {"x": 1}, START + 2 * SECOND: {"x": 100}})
    site.run_maintenance()
    site.write({START + 2 * SECOND: {"x": 3}}, NOW + SECOND)
    for _ in range(2):
        assert [one[:5] for one in site.read(span, HOUR)] == [(START + HOUR, 2, 1, 3, 2)]
        site.run_maintenance()


def test_the_hour_under_way_is_rolled_up_as_it_goes_and_again_from_a_late_reading(site):
    def check(highest, raw_minutes):
        read_raw = []
        [found] = site.read(Span(START, START + 40 * MINUTE), HOUR, allow=read_raw.append)
        assert (found.readings, found.high, sum(span.seconds for span in read_raw)) == (40, highest, raw_minutes * 60)

    for first in 1, 21:
        now = START + (first + 19) * MINUTE
        site.write({START + minute * MINUTE: {"x": minute} for minute in range(first, first + 20)}, now)
        site.run_maintenance(now)
    check(40, 2)
    site.write({START + 10 * MINUTE: {"x": 99}}, now + SECOND)
    check(99, 31)
    site.run_maintenance(now + SECOND)
    check(99, 2)


def test_an_hour_that_is_written_to_while_it_is_rolled_up_is_done_again(site):
    site.write({START + SECOND: {"x": 1}})

    class Raced:
        def points(self, *arguments):
            found = site.series.points(*arguments)
            if len(found["x"].times) == 1:
                site.write({START + 2 * SECOND: {"x": 3}}, NOW + SECOND)
            return found

    site.run_maintenance(series=Raced())
    with site.database.connect() as connection:
        assert read_rollups(connection, "a", ["x"], Span(START, NOW))["x"]["readings"].tolist() == [2]


def test_raw_readings_go_when_their_time_is_up_and_the_rollups_stay(site, days):
    site.write(days)
    site.write({START + 30 * HOUR: {"x": 1}}, NOW + 10 * DAY, furnace="b")
    whole = Span(START, START + 3 * DAY)
    before = {SECOND: site.raw(whole)} | {step: site.read(whole, step) for step in (MINUTE, DAY)}
    site.run_maintenance(NOW + 29 * DAY)
    site.run_maintenance(NOW + 1000 * DAY, raw_days=0)
    assert site.raw(whole) == before[SECOND]

    site.run_maintenance(NOW + 31 * DAY)
    assert site.raw(whole) == [one for one in before[SECOND] if START + DAY < one.time <= START + 2 * DAY]
    site.run_maintenance(NOW + 41 * DAY)
    assert site.raw(whole) == site.raw(whole, furnace="b") == []
    for step in MINUTE, DAY:
        assert_same(site.read(whole, step), before[step])
    with site.database.connect() as connection:
        assert archive.finest_step(connection, "a", whole) == MINUTE


def test_nothing_expires_before_it_is_rolled_up(site):
    site.write({START + SECOND: {"x": 1}})
    assert not Maintenance(site.database, site.series, 30).expire(NOW + 1000 * DAY)
    assert site.raw(Span(START, NOW))


def test_a_straggler_adds_to_an_expired_hour_and_does_not_replace_it(site):
    site.write({START + SECOND: {"x": 1}, START + 2 * SECOND: {"x": 3}})
    site.run_maintenance(NOW + 31 * DAY)
    site.write({START + 2 * SECOND: {"x": 3}, START + 10 * MINUTE: {"x": 8}}, NOW + 32 * DAY)
    site.run_maintenance(NOW + 33 * DAY)
    assert [(one.low, one.high, one.readings) for one in site.read(Span(START, NOW), HOUR)] == [(1, 8, 3)]


def test_the_oldest_rejects_make_room(database, monkeypatch):
    monkeypatch.setattr(rejects, "MAX_KEPT_BYTES", 35_000)
    with database.begin() as connection:
        store(connection, [Reject("readings", str(number), bytes(10_000)) for number in range(10)])
        for _ in range(2):
            rejects.trim(connection)
        assert [reject.reason for reject in rejects.list_rejects(connection, Paging(9))[0]] == ["9", "8", "7"]
        assert connection.scalar(select(func.sum(consumer_tables.rejects.c.size))) == 30_000
