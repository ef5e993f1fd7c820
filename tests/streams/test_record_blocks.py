"""Records in blocks give what they give one by one."""

import json
from random import Random

import pytest

from support import MINUTE, START
from tuyere.messages.blocks import unstack
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.schemas import Readings, Record, ticks
from tuyere.streams import aggregator, record_filter, window_records
from tuyere.streams.assembler import WindowAssembler
from tuyere.streams.state import dump_state, load_state
from tuyere.streams.windows import WindowSpec

SPEC = WindowSpec(10 * MINUTE, tags=("x", "a", "b"))


def random_record(random, time):
    kind = random.choice(["lab", "lab", "lab", "charge", "log"])
    tags = random.sample("abc", random.choice([1, 1, 1, 0, 2]))
    return Record(
        furnace="f",
        type=kind,
        time=time,
        id=random.choice("pq"),
        available_at=random.choice([time, time, time, None, time + random.randrange(30) * MINUTE]),
        values={tag: random.randrange(3) for tag in tags},
        event=random.choice(["off_blast", "on_blast", None]) if kind == "log" else None,
        backfill=random.random() < 0.05,
    )


def random_rounds(random):
    """Yield some records, and the readings and ticks after them. Some records are in order, as a file's are."""
    now = START
    for _ in range(15):
        minutes = range(1, 25) if random.random() < 0.5 else random.choices(range(-20, 30), k=random.randrange(20))
        records = [random_record(random, now + minute * MINUTE) for minute in minutes]
        now += random.choice([3, 30, 30, 200]) * MINUTE
        readings = [Readings(furnace="f", time=now, values={"x": 1})] * random.randrange(2)
        yield records, [*readings, *ticks("f", now)[: random.choice([1, 2, 2, 2])]]


def assemble(batches):
    state = WindowAssembler()
    windows = []
    for batch in batches:
        windows += state.advance(batch, SPEC)
        state = load_state(WindowAssembler, dump_state(state))
    return windows, json.loads(state.model_dump_json())


@pytest.mark.parametrize("seed", range(10))
def test_windows_and_state_do_not_depend_on_how_records_are_packed(seed, monkeypatch):
    monkeypatch.setattr(record_filter, "RECORDS_REMEMBERED", {"lab": 6, "charge": 3, "log": 2})
    monkeypatch.setattr(window_records, "MAX_RECORDS_IN_WINDOW", 6)
    monkeypatch.setattr(window_records, "LAB_CELLS_PER_RECORD", 2)
    monkeypatch.setattr(aggregator, "MAX_SILENT_WINDOWS", 5)
    rounds = list(random_rounds(Random(seed)))
    packed = [message for records, rest in rounds for message in (RecordBlock.of(records), *rest)]
    windows, state = assemble([packed])
    assert (windows, state) == assemble([message] for message in unstack(packed))
    assert sum(len(window.records) for window in windows) > 20


@pytest.mark.parametrize(("kind", "count"), [("lab", 60), ("charge", 3)])
def test_a_window_takes_only_so_many_records(kind, count, monkeypatch):
    monkeypatch.setattr(window_records, "MAX_RECORDS_IN_WINDOW", 3)
    end = START + SPEC.step
    records = [
        Record(furnace="f", type=kind, time=end, available_at=end, id=f"{n:02}", values={"a": 1}) for n in range(70)
    ]
    [window] = WindowAssembler().advance([*records, *ticks("f", end)], SPEC)
    assert window.records == records[:count]


def test_a_block_gives_back_its_records_and_each_tags_values():
    random = Random(0)
    records = [random_record(random, START + random.randrange(50) * MINUTE) for _ in range(200)]
    block = RecordBlock.join([RecordBlock.of(records[:70]), RecordBlock.of([]), RecordBlock.of(records[70:])])
    assert list(block) == records
    assert list(block.take(block.has_type("lab"))) == [record for record in records if record.type == "lab"]
    assert {tag: list(zip(*own, strict=True)) for tag, own in block.by_tag().items()} == {
        tag: [(row, record.values[tag]) for row, record in enumerate(records) if tag in record.values] for tag in "abc"
    }
