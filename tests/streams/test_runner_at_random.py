"""A runner gives what the plain step gives, however messages arrive and whatever befalls the runner."""

import json
import random
import time
from contextlib import suppress
from itertools import count

import pytest
from pydantic import BaseModel, Field
from sqlalchemy import event

from support import DAY, MINUTE, SECOND, START, register_furnace, rows_of
from tuyere.errors import OutageError
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.results import Loss
from tuyere.messages.schemas import Readings, Record, Tick, Topic, ticks
from tuyere.storage.models.active import ActiveModelCache
from tuyere.storage.schema.consumers import losses, set_aside
from tuyere.streams.assembler import WindowAssembler
from tuyere.streams.log import Batch, ReceivedEntry, publish
from tuyere.streams.runner import Runner
from tuyere.streams.service import run_offline
from tuyere.streams.windows import WindowSpec

pytestmark = pytest.mark.embedded

SPEC = WindowSpec(MINUTE, tags=("x", "y"))
INTERVAL = 20 * SECOND


class TwoTopicLog:
    """One partition in memory. As in Kafka, each topic has its own offsets, and records are read first."""

    has_one_producer = True
    partitions = frozenset([0])

    def __init__(self):
        self.entries = {topic: [] for topic in Topic}
        self.clock = (START + 9 * DAY + seconds * SECOND for seconds in count())
        self.ids = dict.fromkeys(Topic, 0)
        self.read_size = 1000

    def append(self, entries):
        for topic, _, payload in entries:
            self.entries[topic].append(ReceivedEntry(topic, payload, len(self.entries[topic]), next(self.clock)))

    def replace(self, topic):
        self.entries[topic] = []
        self.ids[topic] += 1

    def partition_of(self, _):
        return 0

    def reader(self, _):
        return self

    def acknowledge(self, _):
        pass

    def read(self, positions, _):
        before = json.loads(positions[0] or "{}")
        after = {}
        entries = []
        lost = {}
        for topic in Topic.RECORDS, Topic.READINGS:
            topic_id, first = before.get(topic, (self.ids[topic], 0))
            if topic_id != self.ids[topic]:
                lost[topic] = None
                first = 0
            more = self.entries[topic][first : first + self.read_size - len(entries)]
            entries += more
            after[topic] = self.ids[topic], first + len(more)
        lag = sum(len(self.entries[topic]) - offset for topic, (_, offset) in after.items())
        return [Batch(0, entries, json.dumps(after), lag, lost)]


class ListerState(BaseModel):
    timeline: WindowAssembler = Field(default_factory=WindowAssembler)
    readings: int = 0


class WindowLister:
    """Gives each window as a Loss, since those are stored as they come, and so would show a repeat."""

    name = "lister"
    state_type = ListerState

    def __init__(self):
        self.failing = None

    def step(self, state, messages):
        furnace = messages[0].furnace
        windows = state.timeline.advance(messages, SPEC)
        if furnace == self.failing:
            raise RuntimeError("a passing fault")
        state.readings += sum(not isinstance(each, Tick | Record | RecordBlock) for each in messages)
        texts = [repr((each.end.minute, each.means, len(each.records))) for each in windows]
        if any(isinstance(each, Tick) and each.final and each.topic is Topic.READINGS for each in messages):
            texts.append(f"{state.readings} readings")
        return state, [Loss(self.name, "window", 0, None, [furnace], text) for text in texts]

    def next_result_at(self, _, state):
        return state.timeline.open_end


class Plant:
    """A log, a database, and what has been sent to each of three furnaces."""

    def __init__(self, database):
        self.database = database
        self.log = TwoTopicLog()
        self.service = WindowLister()
        self.sent = {furnace: [] for furnace in "abc"}
        for furnace in self.sent:
            register_furnace(database, furnace)

    def start_runner(self):
        return Runner(self.service, self.log, ActiveModelCache(self.database))

    def send(self, *messages):
        publish(self.log, messages)
        for message in messages:
            self.sent[message.furnace].append(message)

    def check(self, runner, lost=()):
        """The windows must be there without a save. The last ticks then show how many readings were stepped."""
        self.log.read_size = 1000
        for _ in range(2):
            while not runner.run_once(0):
                pass
            assert rows_of(self.database, set_aside) == []
            assert [row["topic"] for row in rows_of(self.database, losses) if row["topic"] != "window"] == [*lost]
            stored = [row for row in rows_of(self.database, losses) if row["topic"] == "window"]
            for furnace, messages in self.sent.items():
                expected = [result.reason for result in run_offline(self.service, filter(None, [messages]))]
                assert [row["reason"] for row in stored if row["furnaces"] == [furnace]] == expected
                self.send(*ticks(furnace, START + 59 * MINUTE, final=True))


@pytest.fixture
def plant(database):
    return Plant(database)


def reading(furnace, number, value=None):
    return Readings(furnace=furnace, time=START + number * INTERVAL, values={"x": value or number, "y": number})


def live_ticks(furnace, number, shifts=()):
    of_readings, of_records = ticks(furnace, START + number * INTERVAL, live=True)
    return [of_readings.model_copy(update={"shifts": dict(shifts)}), of_records]


def random_messages(furnace, chance):
    """A tick on the records topic may come after the next reading, as it does when the topics are read apart."""
    delayed = []
    for number in range(1, 40):
        yield reading(furnace, number)
        yield from delayed
        luck = chance.random()
        if luck < 0.1:  # out of order, a correction, or too late
            yield reading(furnace, number - chance.randrange(8) / 2, 100 + number)
        elif luck < 0.2:
            at = START + (number - chance.randrange(4)) * INTERVAL
            yield Record(type="lab", furnace=furnace, time=at, available_at=at, values={"si": luck})
        pair = live_ticks(furnace, number - 2, {"x": -25} if chance.random() < 0.15 else {})
        delayed = [pair.pop()] if chance.random() < 0.3 else []
        yield from pair
    yield from delayed


@pytest.mark.parametrize("seed", range(6))
def test_nothing_is_lost_repeated_or_changed_by_kills_rivals_faults_and_pauses(plant, monkeypatch, seed):
    chance = random.Random(seed)
    now_s = 0
    monkeypatch.setattr(time, "monotonic", lambda: now_s)

    def die_sometimes(*_):
        if chance.random() < 0.01:
            raise OutageError("killed")

    event.listen(plant.database, "after_cursor_execute", die_sometimes)
    queues = [list(random_messages(furnace, chance)) for furnace in plant.sent]
    runner = plant.start_runner()
    rival = plant.start_runner()
    while waiting := [queue for queue in queues if queue]:
        queue = chance.choice(waiting)
        plant.send(*(queue.pop(0) for _ in queue[: chance.choice([1, 1, 2, 3, 7])]))
        plant.log.read_size = chance.choice([1, 3, 1000, 1000])
        now_s += chance.choice([0, 1, 1, 1, 1, 50])
        luck = chance.random()
        if luck < 0.05:
            runner = plant.start_runner()
        elif luck < 0.1:
            runner, rival = rival, runner
        elif luck < 0.15:
            plant.service.failing = None if plant.service.failing else chance.choice("abc")
        with suppress(OutageError):
            runner.run_once(0)
    event.remove(plant.database, "after_cursor_execute", die_sometimes)
    plant.service.failing = None
    now_s += 60
    plant.check(runner)


def test_a_reading_between_the_two_ticks_gets_the_shift_of_the_next_tick(plant):
    runner = plant.start_runner()
    of_readings, of_records = live_ticks("a", 3)
    for messages in (
        [reading("a", 1), reading("a", 2), *live_ticks("a", 2)],
        [reading("a", 3), of_readings, reading("a", 7)],
        [of_records],
        [*live_ticks("a", 4, {"x": -25}), *live_ticks("a", 9)],
    ):
        plant.send(*messages)
        runner.run_once(0)
    plant.check(runner)


def test_when_one_topic_is_replaced_the_other_is_not_stepped_twice(plant):
    runner = plant.start_runner()
    plant.send(reading("a", 1), reading("b", 1), *live_ticks("a", 1), *live_ticks("b", 1))
    runner.catch_up()
    for messages in [reading("b", 2)], [reading("a", 2), reading("a", 3), *live_ticks("a", 3)]:
        plant.send(*messages)
        runner.run_once(0)
    plant.log.replace(Topic.RECORDS)
    plant.send(*live_ticks("a", 6), *live_ticks("b", 6))
    plant.log.read_size = 1
    plant.start_runner().run_once(0)
    plant.check(plant.start_runner(), lost=[Topic.RECORDS])


@pytest.mark.parametrize("read_size", [1, 1000])
@pytest.mark.parametrize("starts_before_refill", [False, True])
def test_entries_at_the_offsets_of_a_lost_tail_are_stepped_and_the_loss_is_recorded(
    plant, read_size, starts_before_refill
):
    runner = plant.start_runner()
    plant.send(reading("a", 1), reading("b", 1), *live_ticks("a", 1), *live_ticks("b", 1))
    runner.catch_up()
    for messages in [reading("b", 2)], [reading("a", 2), reading("a", 3), *live_ticks("a", 3)]:
        plant.send(*messages)
        runner.run_once(0)
    del plant.log.entries[Topic.READINGS][-2:]
    plant.log.read_size = read_size
    runner = plant.start_runner()
    if starts_before_refill:
        runner.catch_up()
    plant.send(reading("a", 4), reading("a", 5), reading("a", 6), *live_ticks("a", 6), *live_ticks("b", 6))
    for _ in range(4):
        runner.run_once(0)
    plant.check(plant.start_runner(), lost=[Topic.READINGS])


def test_a_restart_between_the_two_ticks_holds_no_window_back(plant):
    of_readings, of_records = live_ticks("a", 3)
    plant.send(reading("a", 1), reading("a", 2), *live_ticks("a", 2), of_records)
    plant.start_runner().catch_up()
    plant.send(of_readings)
    plant.check(plant.start_runner())
