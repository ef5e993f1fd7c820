"""The runner's guarantees, on the embedded stores and on the plant's."""

import itertools
import json
from contextlib import closing
from datetime import UTC, datetime

import pytest
from sqlalchemy import event

from support import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    START,
    eventually,
    observed_rows,
    register_furnace,
    rows_of,
    run_monitor,
    series_buckets,
    stored_verdicts,
)
from tuyere.bootstrap import kinds
from tuyere.detection.model import open_monitor
from tuyere.errors import OutageError
from tuyere.ingest import consumers
from tuyere.messages.codec import encode
from tuyere.messages.schemas import Readings, Record, Topic, ticks
from tuyere.models.modelfile import ModelFile
from tuyere.monitor.service import MonitorStep
from tuyere.plant import tag_limit
from tuyere.plant.config import Plant
from tuyere.storage import furnaces, wanted_tags
from tuyere.storage.models import promotion
from tuyere.storage.models.active import ActiveModelCache
from tuyere.storage.schema import consumers as consumer_tables
from tuyere.storage.schema import results as result_tables
from tuyere.storage.schema.furnaces import feeds
from tuyere.storage.schema.history import records
from tuyere.streams.log import LogEntry, publish
from tuyere.streams.runner import Runner


class KilledError(OutageError):
    """It is no fault of a furnace, so the runner passes it on."""


def run(runner):
    with closing(runner.reader):
        runner.catch_up()


def ingest(stores):
    run(consumers.IngestConsumer(stores.log, stores.database).runner)
    run(consumers.archiver(stores.log, stores.database, stores.series))


def archived(stores, furnace="a", tag="x"):
    found = series_buckets(stores.series, furnace, tag, START - DAY, START + DAY, SECOND)
    return [bucket.mean for bucket in found.get(tag, [])]


@pytest.fixture
def hours(eventful_day):
    return eventful_day[START + 3 * HOUR : START + 6 * HOUR]


@pytest.fixture
def parts(hours):
    """The hours around the hang, as three stretches that each end with ticks."""
    stretches = hours[: START + 230 * MINUTE], hours[START + 230 * MINUTE + SECOND : START + 5 * HOUR]
    stretches += (hours[START + 5 * HOUR + SECOND :],)
    return [[*observed_rows(rows, Plant(), "a"), *ticks("a", rows.index[-1])] for rows in stretches]


@pytest.fixture
def assert_same_as_offline(stores, hours, pca_file):
    register_furnace(stores.database, "a", pca_file)
    expected = run_monitor(pca_file, hours)

    def check():
        verdicts = stored_verdicts(stores.database)
        alarms = rows_of(stores.database, result_tables.alarms)
        assert len(verdicts) == 181
        assert [(row["time"], row["state"], row["statistic"] or -1, row["contributions"]) for row in verdicts] == list(
            expected.verdicts[["state", "statistic", "contributions"]].fillna(-1).itertuples(name=None)
        )
        assert [(row["raised_at"], row["ended_at"], row["peak"]) for row in alarms] == [
            (alarm.raised_at, alarm.ended_at, alarm.peak) for alarm in expected.alarms
        ]
        assert alarms

    return check


def test_dying_at_any_statement_loses_and_repeats_nothing(stores, parts, assert_same_as_offline):
    # Each attempt lasts one statement longer than the last, until one gets its messages through.
    statements = {"allowed": 0, "used": 0}
    died_at = set()

    @event.listens_for(stores.database, "after_cursor_execute")
    def die(_connection, _cursor, statement, *_):
        statements["used"] += 1
        if statements["used"] == statements["allowed"]:
            died_at.add(" ".join(statement.split()[:3]))
            raise KilledError

    runner = kinds.build_runner("monitor", stores.log, stores.database)
    with closing(runner.reader):
        for part in parts:
            publish(stores.log, part)
            for allowed in itertools.count(1):
                statements.update(allowed=allowed, used=0)
                try:
                    runner.catch_up()
                    break
                except KilledError:
                    pass
    statements["allowed"] = 0
    assert {
        "UPDATE checkpoints SET",
        *(f"INSERT INTO {name}" for name in ("step_states", "verdict_blocks", "alarms")),
    } <= died_at
    assert_same_as_offline()


@pytest.mark.parametrize("overtaken_in", [0, 1])
def test_a_runner_that_is_overtaken_writes_nothing(stores, parts, pca_file, assert_same_as_offline, overtaken_in):
    monitor = MonitorStep({"a": open_monitor(pca_file)})
    overtakings = []

    class EvictedLog:
        """The log as seen by a process that its consumer group has evicted."""

        has_one_producer = False
        partition_of = staticmethod(stores.log.partition_of)

        def reader(self, _):
            return stores.log.reader("apart")

    class SlowMonitor:
        name = monitor.name
        state_type = monitor.state_type

        def step(self, state, messages):
            if number == overtaken_in and not overtakings:
                overtakings.append(run(kinds.build_runner("monitor", stores.log, stores.database)))
            return monitor.step(state, messages)

    slow = Runner(SlowMonitor(), EvictedLog(), ActiveModelCache(stores.database))
    with closing(slow.reader):
        for number, part in enumerate(parts):  # noqa: B007
            publish(stores.log, part)
            slow.catch_up()
    assert overtakings
    assert_same_as_offline()


def test_a_furnace_and_a_model_are_picked_up_without_a_restart(stores, parts, pca_file):
    second = ModelFile.seal(pca_file.manifest.model_copy(update={"seed": 1}), pca_file.arrays)
    runner = kinds.build_runner("monitor", stores.log, stores.database)
    with closing(runner.reader):
        runner.catch_up()
        register_furnace(stores.database, "a", pca_file)
        publish(stores.log, parts[0])
        runner.catch_up()
        with stores.database.begin() as connection:
            promotion.install(connection, "a", second, START)
        publish(stores.log, parts[1])
        runner.catch_up()
    models = [verdict["model_id"] for verdict in stored_verdicts(stores.database)]
    assert models == [pca_file.manifest.id] * (51 + 3) + [second.manifest.id] * (70 - 3)


def test_an_unusable_message_is_kept_once_with_its_reason_and_costs_no_other(stores):
    def sent(**changes):
        message = {"type": "readings", "furnace": "a", "time": START.isoformat(), "values": {"x": 1}} | changes
        return json.dumps(message).encode()

    register_furnace(stores.database, "a")
    bad = {
        b'{"type": "readings"': "Invalid JSON",
        sent(furnace="typo"): "there is no furnace typo",
        sent(time=(datetime.now(UTC) + 365 * DAY).isoformat()): "check the producer's clock",
        sent(time=(START + SECOND).isoformat(), values={"x": 2, "y": "Bad Data"}): "left out 'y'",
    }
    stores.log.append([LogEntry(Topic.READINGS, "a", payload) for payload in [*bad, sent()]])
    for _ in range(2):
        ingest(stores)
        run(kinds.build_runner("monitor", stores.log, stores.database))
    rejects = rows_of(stores.database, consumer_tables.rejects)
    assert [reject["payload"] for reject in rejects] == list(bad)
    assert all(bad[reject["payload"]] in reject["reason"] for reject in rejects)
    assert archived(stores) == [1, 2]
    assert rows_of(stores.database, feeds)[0]["last_reading_at"] == START + SECOND


def test_an_oversized_message_that_compression_brought_in_is_not_kept_whole(stores):
    stores.log.append([LogEntry(Topic.READINGS, "a", bytes(1_900_000))])
    ingest(stores)
    [reject] = rows_of(stores.database, consumer_tables.rejects)
    assert (len(reject["payload"]), reject["reason"][:15]) == (1_000_001, "1,900,000 bytes")


def test_a_message_on_the_wrong_topic_or_under_the_wrong_key_is_forwarded(stores):
    register_furnace(stores.database, "a")
    for second, (topic, key) in enumerate([(Topic.RECORDS, "a"), *((Topic.READINGS, key) for key in "ABCDEFG")]):
        payload = Readings(furnace="a", time=START + second * SECOND, values={"x": second}).model_dump_json()
        stores.log.append([LogEntry(topic, key, payload.encode())])
    ingest(stores)
    assert archived(stores) == list(range(8))
    assert rows_of(stores.database, consumer_tables.rejects) == []


def test_a_misrouted_message_is_not_forwarded_again_by_the_next_copy(stores):
    register_furnace(stores.database, "a")
    wrong, right = (Readings(furnace="a", time=START, values={"x": x}) for x in (1, 2))
    stores.log.append([LogEntry(Topic.RECORDS, "a", encode(wrong))])
    first = consumers.IngestConsumer(stores.log, stores.database).runner
    with closing(first.reader):  # and it leaves without saving, as in a rebalance
        eventually(lambda: first.run_once(0.1) or any(first.positions.values()))
    publish(stores.log, [right])
    ingest(stores)
    assert archived(stores) == [2]


def test_made_up_tags_stop_at_the_limit_and_the_known_ones_go_on(stores, monkeypatch):
    monkeypatch.setattr(tag_limit, "MAX_TAGS_KEPT", 3)
    register_furnace(stores.database, "a")
    publish(stores.log, [Readings(furnace="a", time=START + n * SECOND, values={"x": n, f"t{n}": 1}) for n in range(4)])
    ingest(stores)
    with stores.database.connect() as connection:
        assert furnaces.tags_by_topic(connection, "a")["readings"] == ["t0", "t1", "x"]
    assert (archived(stores), archived(stores, tag="t2")) == ([0, 1, 2, 3], [])
    assert [reject["reason"] for reject in rows_of(stores.database, consumer_tables.rejects)] == [
        f"a has its 3 tags, so {tag} cannot be kept; name any that matter under [tags] in the config"
        for tag in ("t2", "t3")
    ]


@pytest.mark.embedded
def test_made_up_tags_leave_room_for_those_that_matter(stores, pca_file, monkeypatch):
    monkeypatch.setattr(tag_limit, "MAX_TAGS_KEPT", 2)
    model = ModelFile.seal(pca_file.manifest.model_copy(update={"tags": ["modelled"]}), pca_file.arrays)
    entry = furnaces.FurnaceEntry("a", "a", "UTC", furnaces.DataOrigin.PLANT, tags={"configured": {"unit": "t"}})
    with stores.database.begin() as connection:
        furnaces.register(connection, entry)
        promotion.install(connection, "a", model, START)
        wanted_tags.reserve(connection, "a", Topic.READINGS, ["acknowledged"])
    matter = ["blast_volume", "top_temperature_3", "configured", "modelled", "acknowledged"]
    sent = [dict.fromkeys(tags, 1) for tags in (["junk1", "junk2"], [*matter, "junk3"], ["junk4", "junk5"])]
    publish(stores.log, [Readings(furnace="a", time=START + n * SECOND, values=own) for n, own in enumerate(sent)])
    publish(
        stores.log, [Record(type="lab", furnace="a", time=START, id=str(n), values=own) for n, own in enumerate(sent)]
    )
    ingest(stores)
    assert [archived(stores, tag=tag) for tag in (*matter, "junk3", "junk4")] == [[1]] * 5 + [[]] * 2
    assert set(rows_of(stores.database, records)[1]["values"]) == set(matter[:4])


def test_the_archive_takes_late_data_and_corrections_but_a_dead_link_is_not_fresh(stores):
    def reading(second, value):
        return Readings(furnace="a", time=START + second * SECOND, values=dict.fromkeys("xyz", value))

    def analysis(silicon):
        return Record(type="lab", furnace="a", time=START, values={"hot_metal_si": silicon})

    register_furnace(stores.database, "a")
    publish(stores.log, [reading(10, 1), reading(20, 2), reading(30, 0), analysis(4.5), *ticks("a", START + HOUR)])
    ingest(stores)
    publish(stores.log, [reading(0, 7), analysis(0.45)])
    ingest(stores)

    assert archived(stores) == [7, 1, 2, 0]
    assert [row["values"] for row in rows_of(stores.database, records)] == [{"hot_metal_si": 0.45}]
    with stores.database.connect() as connection:
        assert furnaces.tags_by_topic(connection, "a") == {"records": ["hot_metal_si"], "readings": ["x", "y", "z"]}
    assert rows_of(stores.database, feeds) == [
        {
            "furnace": "a",
            "clock": START + HOUR,
            "first_reading_at": START,
            "last_reading_at": START + 20 * SECOND,
            "interval_s": 10,
        }
    ]


def test_an_analysis_that_does_not_say_when_it_was_known_was_known_when_it_came(stores):
    register_furnace(stores.database, "a")
    sent_at = datetime.now(UTC) - SECOND
    publish(stores.log, [Record(type="lab", furnace="a", time=time) for time in (START, sent_at - HOUR)])
    ingest(stores)
    history, news = rows_of(stores.database, records)
    assert history["available_at"] is None
    assert sent_at < news["available_at"] <= datetime.now(UTC)
