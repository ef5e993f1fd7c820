"""Live furnaces are stepped early and saved one by one, and that changes no result."""

import random
import time
from contextlib import closing

import pytest

from support import HOUR, MINUTE, SECOND, START, eventually, register_furnace, rows_of, stored_verdicts
from tuyere.bootstrap import kinds
from tuyere.detection.model import open_monitor
from tuyere.ingest.consumers import IngestConsumer
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.results import Alarm, Verdicts
from tuyere.messages.schemas import Readings, Record, Tick, Topic, ticks
from tuyere.monitor.service import MonitorState, MonitorStep
from tuyere.storage import checkpoints
from tuyere.storage.schema.consumers import set_aside
from tuyere.storage.schema.furnaces import feeds
from tuyere.storage.schema.results import alarms
from tuyere.streams.furnace_work import FurnaceWork, Progress
from tuyere.streams.log import publish
from tuyere.streams.state import dump_state, load_state

FIRST = START + 3 * HOUR + 50 * MINUTE
INTERVAL = 20 * SECOND
LATENESS = 2 * INTERVAL


@pytest.fixture
def reading(eventful_day):
    def make(furnace, time, factor=1):
        row = eventful_day.loc[:time].iloc[-1]
        return Readings(furnace=furnace, time=time, values=(factor * row.dropna()).to_dict())

    return make


def live_messages(reading, furnace, count, trouble=None):
    """A reading every INTERVAL, each with the ticks of an earlier one. `trouble` is a source of random numbers."""
    for number in range(count):
        time = FIRST + number * INTERVAL
        yield reading(furnace, time)
        luck = trouble.random() if trouble else 1
        if luck < 0.1:  # out of order, a correction, or too late
            yield reading(furnace, time - trouble.randrange(8) * INTERVAL / 2, 1.01)
        elif luck < 0.14:
            logged = trouble.choice(["off_blast", "on_blast", "on_blast"])
            yield Record(type="log", furnace=furnace, time=time - trouble.randrange(4) * INTERVAL, event=logged)
        shifts = {"top_pressure": -25} if 0.14 <= luck < 0.18 else {}
        yield Tick(furnace=furnace, time=time - LATENESS, topic=Topic.READINGS, live=True, shifts=shifts)
        yield Tick(furnace=furnace, time=time - LATENESS, topic=Topic.RECORDS, live=True)


def read_all(runner):
    eventually(lambda: runner.run_once(0))


@pytest.mark.embedded
@pytest.mark.parametrize("seed", range(3))
def test_results_and_states_are_those_of_one_step_whatever_comes_and_whenever_it_dies(stores, reading, pca_file, seed):
    chance = random.Random(seed)
    sent = {furnace: list(live_messages(reading, furnace, 90, chance)) for furnace in "ab"}
    for furnace in sent:
        register_furnace(stores.database, furnace, pca_file)
    queues = {furnace: list(messages) for furnace, messages in sent.items()}
    runner = kinds.build_runner("monitor", stores.log, stores.database)
    while waiting := [queue for queue in queues.values() if queue]:
        queue = chance.choice(waiting)
        count = chance.choice([1, 1, 2, 3, 3, 7])
        publish(stores.log, queue[:count])
        del queue[:count]
        read_all(runner)
        if chance.random() < 0.05:
            runner = kinds.build_runner("monitor", stores.log, stores.database)
    read_all(runner)
    stored = stored_verdicts(stores.database)
    assert runner.save()
    assert (stored_verdicts(stores.database), rows_of(stores.database, set_aside)) == (stored, [])

    for furnace, messages in sent.items():
        state, results = MonitorStep({furnace: open_monitor(pca_file)}).step(MonitorState(), messages)
        expected = [each for batch in results if isinstance(batch, Verdicts) for each in batch]
        found = [row for row in stored if row["furnace"] == furnace]
        assert [(row["time"], row["state"], row["statistic"]) for row in found] == [
            (each.time, each.state, each.statistic) for each in expected
        ]
        raised = {row["raised_at"] for row in rows_of(stores.database, alarms) if row["furnace"] == furnace}
        assert raised == {each.raised_at for each in results if isinstance(each, Alarm)}
        with stores.database.connect() as connection:
            saved = checkpoints.unpack(checkpoints.states(connection, "monitor", [furnace])[furnace])
        assert dump_state(load_state(MonitorState, saved).timeline) == dump_state(state.timeline)


def test_a_block_of_records_undoes_an_early_step_if_any_of_them_is_for_its_window(reading, pca_file):
    service = MonitorStep({"a": open_monitor(pca_file)})
    end = FIRST + 2 * MINUTE
    times = [end - SECOND, end + SECOND]
    records = [Record(type="lab", furnace="a", time=at, available_at=at, values={"hot_metal_si": 0.4}) for at in times]
    batches = [
        list(live_messages(reading, "a", 6)),
        [reading("a", end)],
        [RecordBlock.of(records), *ticks("a", end, live=True)],
    ]
    progress = Progress(0, 0, "", {})
    work = FurnaceWork(service, "a", None, progress)
    for batch in batches:
        if work.can_step_early:
            work.step_early(progress)
        was_early = work.is_early
        work.hold(batch, progress)
        work.step_if_due(progress)
    work.step(progress)
    state, _ = service.step(MonitorState(), [message for batch in batches for message in batch])
    saved = load_state(MonitorState, checkpoints.unpack(work.packed()))
    assert was_early
    assert dump_state(saved.timeline) == dump_state(state.timeline)


def test_a_verdict_waits_for_its_ticks_and_then_costs_no_step_and_no_other_state(
    stores, reading, pca_file, monkeypatch
):
    names = [name for name in map("f{}".format, range(99)) if stores.log.partition_of(name) == 0][:2]
    runner = kinds.build_runner("monitor", stores.log, stores.database)
    with closing(runner.reader):
        for furnace in names:
            register_furnace(stores.database, furnace, pca_file)
            publish(stores.log, list(live_messages(reading, furnace, 6)))
        eventually(lambda: runner.run_once(0.1) and len(stored_verdicts(stores.database)) == 4)
        end = FIRST + 2 * MINUTE
        stepped = []
        step = MonitorStep.step
        monkeypatch.setattr(MonitorStep, "step", lambda *given: stepped.append(given[2][0].furnace) or step(*given))
        publish(stores.log, [reading(furnace, end) for furnace in names])
        eventually(lambda: runner.run_once(0.1) and len(stepped) == 2)
        assert len(stored_verdicts(stores.database)) == 4

        written = []
        save_states = checkpoints.save_states
        monkeypatch.setattr(checkpoints, "save_states", lambda *given: written.extend(given[2]) or save_states(*given))
        publish(stores.log, [reading(names[0], end + INTERVAL), *ticks(names[0], end, live=True)])
        eventually(lambda: runner.run_once(0.1) and len(stored_verdicts(stores.database)) == 5)
        assert (sorted(stepped), written) == (sorted(names), names[:1])


@pytest.mark.embedded
def test_with_many_furnaces_messages_are_collected_for_a_moment_and_then_all_stored(stores, monkeypatch):
    now_s = 0
    monkeypatch.setattr(time, "monotonic", lambda: now_s)
    names = [f"f{number}" for number in range(200)]
    for furnace in names:
        register_furnace(stores.database, furnace)
    runner = IngestConsumer(stores.log, stores.database).runner
    publish(stores.log, [Readings(furnace=furnace, time=START, values={"x": 1}) for furnace in names])
    runner.run_once(0)
    assert rows_of(stores.database, feeds) == []
    now_s = 2
    runner.run_once(0)
    assert [row["last_reading_at"] for row in rows_of(stores.database, feeds)] == [START] * 200
