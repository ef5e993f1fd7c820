"""Rollups of verdicts and aggregates of tags give what the raw rows give, whatever has been rolled up so far."""

import random
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from itertools import pairwise
from statistics import fmean

import numpy as np
import pytest
from sqlalchemy import delete

from support import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    START,
    batched,
    go_back_to,
    register_furnace,
    rewind,
    rows_of,
    store_old_verdicts,
)
from tuyere.durations import step_end
from tuyere.messages.blocks import stack
from tuyere.messages.results import SeenTags, Verdict
from tuyere.messages.schemas import Readings, Record
from tuyere.models.modelfile import Manifest, ModelFile
from tuyere.plant.states import State
from tuyere.storage.database import migrate
from tuyere.storage.history import aggregates, archive, buckets, summary_settings, verdict_history, verdict_rollups
from tuyere.storage.history.aggregates import Origin
from tuyere.storage.history.trends import Trends
from tuyere.storage.history.verdict_packing import PRECEDENCE
from tuyere.storage.maintenance import Maintenance
from tuyere.storage.results import store
from tuyere.storage.schema import history as history_tables
from tuyere.storage.schema.history import stale_hours
from tuyere.storage.spans import ALL_TIME, Span

LATER = START + 100 * DAY
STEPS = [7 * SECOND, MINUTE, 10 * MINUTE, HOUR, 3 * HOUR, DAY, 2 * DAY]
SENT = ["top_co", "top_co2"]


def monitor(step_s):
    when = {"trained_from": START, "trained_to": START}
    manifest = Manifest(
        kind="monitor", method="pca", tags=["x"], units={}, step_s=step_s, validation={}, seed=0, settings={}, **when
    )
    return ModelFile.seal(manifest, {"a": np.zeros(1)})


def run_maintenance(database, series, turns=10**6):
    work = Maintenance(database, series, 0)
    while turns and work.roll_up(LATER):
        turns -= 1


def spans(rng, count):
    """From a minute to years, with ends that are round as often as not."""
    for _ in range(count):
        grain = rng.choice([timedelta.resolution, SECOND, 5 * MINUTE, HOUR, DAY])
        start = step_end(START + rng.uniform(-1, 3) * DAY, grain)
        length = rng.choice([MINUTE, HOUR, DAY, 4 * DAY, 900 * DAY]) * rng.uniform(1, 2)
        yield Span(start, step_end(start + length, grain)), rng.choice(STEPS)


def by_step(rows, span, step):
    found = defaultdict(list)
    for row in rows:
        if span.start < row.time <= span.end:
            found[step_end(row.time, step)].append(row)
    return found


def random_verdicts(rng, models):
    """With gaps, ties for the peak, and changes to a model of another step."""
    time = START
    model = models[0]
    unrest = random.Random(1)
    while time < START + 4 * DAY:
        model = rng.choice(models) if rng.random() < 0.02 else model
        gap = rng.choices([SECOND, 2 * HOUR, 26 * HOUR], [1000, 5, 0.3])[0]
        time = step_end(time + gap, model.step_s * SECOND)
        state = rng.choices(PRECEDENCE, [100, 1, 1, 1, 1, 2])[0]
        verdict = Verdict("a", time, model.id, state, state is State.ALARM)
        if state in (State.NORMAL, State.ALARM):
            statistic = rng.randrange(40) / 4
            limit = 9 + model.step_s / 500
            shares = {tag: round(rng.gauss(0, 50), 3) for tag in ("x", 'a "b"', "炉顶") if rng.random() < 0.8}
            verdict = replace(
                verdict, statistic=statistic, limit=limit, exceeded=statistic > limit, contributions=shares
            )
        level = unrest.choice([None, round(unrest.uniform(0, 2), 2)])
        caution = unrest.random() < 0.3
        # The first day's are as they were stored before there were cautions.
        yield (
            replace(verdict, caution=None)
            if time < START + DAY
            else replace(verdict, caution=caution, caution_level=level)
        )


def is_known(row):
    return row.caution or row.caution_level is not None


def state_of_time(row):
    if row.state is State.NORMAL and is_known(row):
        return "caution" if row.caution else "calm"
    return row.state


def check_verdicts(connection, rows, steps_s, span, step):
    parts = verdict_rollups.plan(connection, "a", span, step)
    groups = by_step(rows, span, step)
    scored = {time: [row for row in own if row.statistic is not None] for time, own in groups.items()}
    points = verdict_history.read_points(connection, "a", parts, step)
    assert [tuple(point.model_dump().values()) for point in points] == [
        (
            time,
            max((row.state for row in own), key=PRECEDENCE.index),
            max((row.statistic for row in scored[time]), default=None),
            min((row.limit for row in scored[time]), default=None),
            any(row.exceeded for row in own),
            any(row.alarm for row in own),
            len(own),
            len(scored[time]),
            max((row.caution_level for row in own if row.caution_level is not None), default=None),
            fmean(row.caution for row in own if is_known(row)) if any(map(is_known, own)) else None,
        )
        for time, own in groups.items()
    ]
    peaks = {time: max(own, key=lambda row: row.statistic) for time, own in scored.items() if own}
    signals = {signal for peak in peaks.values() for signal in peak.contributions}
    assert verdict_history.read_peaks(connection, "a", parts, step) == (
        list(peaks),
        [peak.statistic for peak in peaks.values()],
        [peak.time for peak in peaks.values()],
        {signal: [peak.contributions.get(signal) for peak in peaks.values()] for signal in signals},
        {},
        {},
    )

    parts = verdict_rollups.plan(connection, "a", span, ALL_TIME)
    sums = defaultdict(Decimal)
    seconds = Counter()
    inside = [row for own in groups.values() for row in own]
    for tag, share in (item for row in inside for item in row.contributions.items()):
        sums[tag] += Decimal(str(share))
    total = verdict_history.sum_contributions(connection, "a", parts)
    assert total.amounts == {tag: float(exact) for tag, exact in sums.items()}
    assert total.steps == sum(bool(row.contributions) for row in inside)
    for before, row in zip([START - DAY, *(row.time for row in rows)], rows, strict=False):
        began = max(before, row.time - steps_s[row.model_id] * SECOND, span.start)
        seconds[state_of_time(row)] += max(0, (min(row.time, span.end) - began).total_seconds())
    assert verdict_history.seconds_in_state(connection, "a", parts) == pytest.approx(dict(+seconds))


def test_verdicts_read_the_same_however_far_they_are_rolled_up(database, monkeypatch):
    monkeypatch.setattr(verdict_rollups, "BLOCKS_AT_ONCE", 30)
    rng = random.Random(0)
    models = [monitor(step_s) for step_s in (70, 10, 420)]
    rows = list(random_verdicts(rng, [model.manifest for model in models]))
    old = [row for row in rows if row.caution is None]
    go_back_to(database, "0006")
    store_old_verdicts(database, old)
    migrate(database)
    register_furnace(database, "a", *models)
    steps_s = {model.manifest.id: model.manifest.step_s for model in models}
    first, second = (len(old) + (len(rows) - len(old)) * part // 3 for part in (1, 2))
    # Each `Maintenance` is a new one, as after a crash.
    for stored, written, turns in (len(old), first, 0), (first, second, 3), (second, len(rows), 1000):
        with database.begin() as connection:
            cuts = sorted([stored, written, *rng.sample(range(stored, written), (written - stored) // 10)])
            store(connection, [batch for start, stop in pairwise(cuts) for batch in batched(rows[start:stop])])
        run_maintenance(database, None, turns)
        with database.connect() as connection:
            for span, step in spans(rng, 15):
                check_verdicts(connection, rows[:written], steps_s, span, step)
    with database.connect() as connection:
        parts = verdict_rollups.plan(connection, "a", Span(START - 9 * DAY, rows[-1].time), ALL_TIME)
    assert DAY in [part.size for part in parts]
    assert sum(part.span.seconds for part in parts if not part.size) < 3600


class RandomFeed:
    """Keeps each value that it writes, by origin and time."""

    def __init__(self, database, series):
        self.database = database
        self.series = series
        self.values = defaultdict(dict)
        self.rng = random.Random(1)
        self.writes = 0

    def write(self, times):
        rng = self.rng
        readings = []
        records = []
        for time in times:
            co, co2 = rng.choices([(rng.uniform(20, 25), rng.uniform(18, 22)), (0, 0)], [20, 1])[0]
            silicon = rng.choice([0, 0.3, 0.45, 0.7])
            coke = rng.uniform(10, 20)
            readings.append(Readings(furnace="a", time=time, values={"top_co": co, "top_co2": co2}))
            records.append(Record(furnace="a", time=time, type="lab", values={"hot_metal_si": silicon}))
            records.append(Record(furnace="a", time=time, type="charge", values={"coke_charged": coke}))
            self.values[Origin.READING, "top_co"][time] = co or None
            self.values[Origin.DERIVED, "gas_utilisation"][time] = 100 * co2 / (co + co2) if co else None
            self.values[Origin.LAB, "hot_metal_si"][time] = silicon or None
            self.values[Origin.CHARGE, "coke_charged"][time] = coke
        self.writes += 1
        seen = SeenTags("a", "readings", SENT), SeenTags("a", "records", ["coke_charged", "hot_metal_si"])
        with self.database.begin() as connection:
            store(connection, [*seen, *records], START + self.writes * SECOND)
            archive.write(connection, self.series, list(stack(readings)), START + self.writes * SECOND)

    def some_times(self, count):
        return [START + minute * MINUTE for minute in self.rng.sample(range(0, 4 * 1440, 7), count)]

    def check(self, count):
        for span, step in spans(self.rng, count):
            self.check_span(span, step)

    def check_span(self, span, step):
        for (origin, tag), values in self.values.items():
            groups = defaultdict(list)
            for time, value in sorted(values.items()):
                if value is not None and span.start < time <= span.end:
                    groups[step_end(time, step)].append(value)
            with self.database.connect() as connection:
                trends = Trends(connection, self.series, summary_settings.load(connection, "a"), SENT)
                found = figures(trends.read({origin: [tag]}, span, step)[origin])
                detail = figures(trends.in_detail({origin: [tag]}, span, step)[origin])
            assert [one.time for one in found] == [one.time for one in detail]
            assert np.array([one[1:] for one in found]) == pytest.approx(
                np.array([one[1:] for one in detail]), rel=1e-12, nan_ok=True
            )
            if origin is not Origin.DERIVED:
                counted = [(one.time, one.readings) for one in found if one.readings]
                assert counted == [(time, len(own)) for time, own in groups.items()]
            if origin in (Origin.LAB, Origin.CHARGE):
                assert [figure for one in found for figure in one[1:4]] == pytest.approx(
                    [how(own) for own in groups.values() for how in (fmean, min, max)], rel=1e-12
                )


def figures(found):
    return [one for own in found.values() for one in buckets.to_figures(own)]


@pytest.fixture
def feed(database, series):
    feed = RandomFeed(database, series)
    feed.write(feed.some_times(400))
    return feed


def test_trends_read_the_same_before_and_after_aggregating_and_corrections(feed):
    feed.check(8)
    run_maintenance(feed.database, feed.series)
    assert rows_of(feed.database, stale_hours) == []
    feed.check(16)
    feed.write(sorted(feed.some_times(400))[150:200])
    feed.check(16)
    run_maintenance(feed.database, feed.series)
    feed.check(8)


def test_a_day_written_to_while_it_is_aggregated_is_done_again(feed, monkeypatch):
    def read_then_write(*asked):
        found = read(*asked)
        if feed.writes == 1:
            feed.write(feed.some_times(200))
        return found

    read = Trends.in_detail
    monkeypatch.setattr(Trends, "in_detail", read_then_write)
    run_maintenance(feed.database, feed.series)
    assert feed.writes == 2
    feed.check(12)


def test_a_slow_worker_cannot_store_older_aggregates_over_newer_ones(feed, monkeypatch):
    def read_and_be_overtaken(*asked):
        found = read(*asked)
        if feed.writes == 1 and Origin.READING in asked[1]:
            feed.write(feed.some_times(200))
            run_maintenance(feed.database, feed.series)
        return found

    read = Trends.in_detail
    monkeypatch.setattr(Trends, "in_detail", read_and_be_overtaken)
    run_maintenance(feed.database, feed.series)
    assert feed.writes == 2
    feed.check(12)


@pytest.mark.embedded
def test_trends_are_right_whenever_maintenance_is_cut_short_between_writes(feed):
    run_maintenance(feed.database, feed.series)
    for _ in range(15):
        feed.write(feed.some_times(feed.rng.randint(1, 3)))
        run_maintenance(feed.database, feed.series, feed.rng.randrange(5))
        feed.check_span(Span(START - 2 * DAY, START + 6 * DAY), HOUR)


@pytest.mark.embedded
def test_each_day_of_a_live_feed_is_aggregated_once_three_hours_after_its_end(database, series, monkeypatch):
    def record(connection, furnace, origin, days, hours):
        if origin is Origin.READING:
            aggregated.append((days, now))
        return make_rows(connection, furnace, origin, days, hours)

    aggregated = []
    make_rows = aggregates.make_rows
    monkeypatch.setattr(aggregates, "make_rows", record)
    work = Maintenance(database, series, 0)
    for hour in range(6, 56):
        now = START + hour * HOUR + 5 * MINUTE
        with database.begin() as connection:
            archive.write(connection, series, list(stack([Readings(furnace="a", time=now, values={"x": 1})])), now)
        while work.roll_up(now):
            pass
    days = [Span(START, START + DAY), Span(START + DAY, START + 2 * DAY)]
    assert aggregated == [(day, day.end + 3 * HOUR + 5 * MINUTE) for day in days]


def test_what_was_stored_before_there_were_aggregates_gets_them(feed):
    with feed.database.begin() as connection:
        connection.execute(delete(stale_hours).filter_by(topic="records"))
    rewind(feed.database, "0004")
    migrate(feed.database)
    stale = {(row["topic"], step_end(row["time"], DAY)) for row in rows_of(feed.database, stale_hours)}
    assert stale == {(origin.topic, step_end(time, DAY)) for (origin, _), own in feed.values.items() for time in own}
    run_maintenance(feed.database, feed.series)
    assert {row["origin"] for row in rows_of(feed.database, history_tables.aggregates)} == set(Origin)
