"""The steps under gaps, restarts, changes of model and odd times. TUYERE_FUZZ_SEEDS=200 makes a longer search."""

import os
from dataclasses import fields
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from math import isfinite
from random import Random
from zoneinfo import ZoneInfo

import pytest

from support import DAY, HOUR, MINUTE, START, expand_verdicts, observed_rows
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.detection.model import open_monitor
from tuyere.ingest.limits.step import TagLimits
from tuyere.ingest.record_writer import RecordWriter
from tuyere.messages.codec import decode_json, encode
from tuyere.messages.results import Alarm, FeedStatus, Forecast, HourStatus, LimitAlarm, Verdict, Verdicts
from tuyere.messages.schemas import EARLIEST, Record, ticks
from tuyere.models.modelfile import ModelFile
from tuyere.monitor import service as monitor_service
from tuyere.monitor.service import MonitorStep
from tuyere.plant.config import Furnace, Plant
from tuyere.scoring.model import StatusModel
from tuyere.status.service import StatusStep
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry
from tuyere.storage.results import store
from tuyere.streams import aggregator
from tuyere.streams.state import dump_state, load_state

# In 26, a recording ends just as a model with a shorter step is ready to take over.
SEEDS = sorted({*range(int(os.environ.get("TUYERE_FUZZ_SEEDS", 4))), 26})
BEGINNINGS = [
    EARLIEST,
    datetime(2024, 3, 31, 0, 30, tzinfo=UTC),  # Europe's clocks are about to go forward
    datetime(2024, 4, 6, 14, 20, tzinfo=UTC),  # Lord Howe Island's are about to go back by half an hour
    datetime(2023, 12, 31, 23, 59, 59, 999_999, tzinfo=UTC),
    datetime(2038, 1, 19, 3, tzinfo=UTC),
    datetime(2150, 2, 28, 23, tzinfo=UTC),
]
ZONES = [ZoneInfo(name) for name in ("UTC", "Europe/Berlin", "Asia/Kolkata", "Asia/Kathmandu", "Australia/Lord_Howe")]
GAPS = [0 * MINUTE] * 5 + [timedelta.resolution, 7 * MINUTE, 61 * MINUTE, 9 * HOUR, 5 * DAY, 400 * DAY, 3000 * DAY]


@pytest.fixture(autouse=True)
def short_silences(monkeypatch):
    """A gap of years otherwise takes seconds."""
    monkeypatch.setattr(aggregator, "MAX_SILENT_WINDOWS", 80)


@pytest.fixture(scope="module")
def day(eventful_day):
    return list(observed_rows(eventful_day, Plant(), "a"))


@pytest.fixture(scope="module")
def monitors(adaptive_file, pca_file, normal_days):
    slow = fit_monitor(normal_days[-3000:], Plant(), Furnace(), method=MonitorMethod.LINEAR, step=3 * MINUTE).file
    return [open_monitor(file) for file in (adaptive_file, pca_file, slow)]


@pytest.fixture(scope="module")
def indexes(status_file):
    def in_zone(offset_s):
        settings = status_file.manifest.settings
        settings = settings | {"alignment": settings["alignment"] | {"utc_offset_s": offset_s}}
        return ModelFile.seal(status_file.manifest.model_copy(update={"settings": settings}), status_file.arrays)

    return [StatusModel.from_file(in_zone(offset_s)) for offset_s in (0, 19_800, -12_600)]


def shift_message(message, by, zone):
    """Shift a message in time, and return it as it comes off the log from a producer in another zone."""
    times = {"time": message.time}
    if isinstance(message, Record) and message.available_at:
        times["available_at"] = message.available_at
    changed = {name: max(EARLIEST, time + by).astimezone(zone) for name, time in times.items()}
    return decode_json(encode(message.model_copy(update=changed)))[0]


def random_batches(seed, day, longest):
    """Stretches of the day, each moved to where the last one ended, or to after a gap."""
    rng = Random(seed)
    clock = BEGINNINGS[seed % len(BEGINNINGS)]
    source = START + rng.randrange(240) * MINUTE
    sent = []
    for _ in range(12):
        length = rng.uniform(0.01, 1) * longest
        if source + length > START + DAY:
            source = START
        zone = rng.choice(ZONES)
        batch = [
            shift_message(message, clock - source, zone)
            for message in day
            if source < message.known_at <= source + length
        ]
        repeats = rng.sample(sent, min(len(sent), 3))
        sent += batch
        source += length
        clock += length
        yield [*batch, *repeats, *ticks("a", clock, live=rng.random() < 0.5, final=rng.random() < 0.1)]
        clock += rng.choice(GAPS)
        if rng.random() < 0.4:
            yield ticks("a", clock, live=True)
        if rng.random() < 0.3:
            clock += -(clock - EARLIEST) % MINUTE + rng.choice([-1, 0, 1]) * timedelta.resolution


def run(make_service, models, sent, seed, *, restarts):
    """All results. The model changes at the same batches with and without restarts."""
    rng = Random(seed)
    active = {}
    service = make_service(active, {model.manifest.id: model for model in models}.__getitem__)
    state = service.state_type()
    results = []
    for batch in sent:
        if models and (not active or rng.random() < 0.25):
            active["a"] = rng.choice(models)
        state, more = service.step(state, batch)
        results += more
        if rng.random() < 0.6 and restarts:
            state = load_state(service.state_type, dump_state(state))
    return results


def run_and_check(make_service, models, sent, seed, database):
    """Return the results, after checking that restarts do not change them, and that they are finite and storable."""
    results = run(make_service, models, sent, seed, restarts=True)
    expanded = list(expand_verdicts(results))
    assert expanded == list(expand_verdicts(run(make_service, models, sent, seed, restarts=False)))
    for result in expanded:
        cells = [] if isinstance(result, Record) else [getattr(result, field.name) for field in fields(result)]
        numbers = [number for cell in cells for number in (cell.values() if hasattr(cell, "values") else [cell])]
        assert all(isfinite(number) for number in numbers if isinstance(number, float)), result
    with database.begin() as connection:
        store(connection, results)
    return expanded


def of_type(kind, results):
    return [result for result in results if isinstance(result, kind)]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_monitor(seed, day, monitors, folder_stores):
    sent = list(random_batches(seed, day, HOUR))
    results = run_and_check(MonitorStep, monitors, sent, seed, folder_stores.database)
    times = [verdict.time for verdict in of_type(Verdict, results)]
    assert all(earlier < later for earlier, later in pairwise(times))
    assert times[-1] > max(message.time for batch in sent for message in batch if message.type == "readings") - HOUR
    alarms = list({alarm.raised_at: alarm for alarm in of_type(Alarm, results)}.values())
    assert all(
        first.ended_at and first.raised_at <= first.ended_at <= next.raised_at for first, next in pairwise(alarms)
    )


def test_many_windows_are_scored_in_pieces_with_the_same_verdicts(day, monitors, monkeypatch):
    def score():
        return run(MonitorStep, monitors[:1], [[*day[:200], *ticks("a", START + DAY)]], 0, restarts=False)

    whole = score()
    monkeypatch.setattr(monitor_service, "MAX_CELLS_SCORED", 400)
    pieces = score()
    assert len(of_type(Verdicts, pieces)) > len(of_type(Verdicts, whole))
    assert of_type(Verdict, expand_verdicts(pieces)) == of_type(Verdict, expand_verdicts(whole))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_status(seed, day, indexes, folder_stores):
    results = run_and_check(
        StatusStep, indexes, list(random_batches(seed, day, 5 * HOUR)), seed, folder_stores.database
    )
    first_issues = {}
    for hour in of_type(HourStatus, results):
        first = first_issues.setdefault(hour.time, hour)
        assert (hour.first_index, hour.model_id) == (first.index, first.model_id)
    assert list(first_issues) == sorted(first_issues)
    assert any(hour.index for hour in first_issues.values())
    assert all(made.low <= made.value <= made.high for made in of_type(Forecast, results))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_record_writer(seed, day, folder_stores):
    sent = list(random_batches(seed, day, HOUR))
    results = run_and_check(lambda *_: RecordWriter(lambda *_: set()), [], sent, seed, folder_stores.database)
    assert of_type(Record, results) == [message for batch in sent for message in of_type(Record, batch)]
    newest = max(message.time for batch in sent for message in batch if message.type == "readings")
    assert of_type(FeedStatus, results)[-1].last_reading_at == newest


@pytest.mark.parametrize("seed", SEEDS)
def test_the_limits(seed, day, folder_stores):
    limits = {
        "top": {"tag": "top_temperature", "above": 170, "delay_s": 0},
        "drop": {"tag": "pressure_drop", "below": 300, "delay_s": 75, "when": "on_blast"},
        "silicon": {"tag": "hot_metal_si", "above": 0.4},
    }
    entry = FurnaceEntry.of(Plant.model_validate({"limits": limits}), "a", DataOrigin.PLANT, None)
    service = RecordWriter(lambda *_: set(), lambda _: TagLimits(entry.limits, entry.plant, entry.furnace))
    results = run_and_check(lambda *_: service, [], list(random_batches(seed, day, HOUR)), seed, folder_stores.database)
    alarms = sorted({(each.limit.name, each.raised_at): each for each in of_type(LimitAlarm, results)}.items())
    assert alarms
    for (_, first), (_, second) in pairwise(alarms):
        assert first.limit != second.limit or first.raised_at <= first.ended_at <= second.raised_at
