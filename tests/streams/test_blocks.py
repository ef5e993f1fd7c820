"""Blocks on the log, and in ingest's steps."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from random import Random

import numpy as np
import pandas as pd
import pytest

from support import DAY, SECOND, START, register_furnace
from tuyere.durations import to_microseconds
from tuyere.errors import InputError
from tuyere.ingest.archiver import Archiver, ArchiverState
from tuyere.ingest.record_writer import RecordWriter, RecordWriterState
from tuyere.ingest.resubmission import readable_payload, resubmit
from tuyere.ingest.sources.publisher import Publisher
from tuyere.messages.blocks import WITHDRAWN, Block, stack, unstack
from tuyere.messages.codec import MAX_MESSAGE_BYTES, decode, encode
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import Reject
from tuyere.messages.schemas import Readings, Record, Topic
from tuyere.plant import tag_limit
from tuyere.plant.config import Plant
from tuyere.storage.results import store
from tuyere.streams.log import BATCH_BYTES, Batch, ReceivedEntry, publish, to_entries
from tuyere.streams.validator import MessageValidator
from tuyere.streams.watermarks import WatermarkGenerator


def random_block(seed, rows, tags, empty=0.3, step=SECOND):
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, tags))
    values[random.random(values.shape) < 0.2] = WITHDRAWN
    values[random.random(values.shape) < empty] = np.nan
    times = to_microseconds(START) + (np.arange(rows) + random.integers(3, size=rows)) * (step // step.resolution)
    return Block("a", tuple(f'温度 "{number}"\n' for number in range(tags)), times, values)


SMALL = random_block(0, 3, 2, empty=0)
CELL = Record(type="lab", furnace="a", time=START, available_at=START, values={"si": 0.4})


@pytest.mark.parametrize(
    ("rows", "tags", "empty"), [(1, 0, 0), (1, 5, 0.3), (3000, 100, 0.3), (40, 2500, 0.9), (3, 2200, 0)]
)
def test_a_block_of_any_size_comes_back_exactly(rows, tags, empty):
    block = replace(random_block(1, rows, tags, empty), backfill=True, valid_until=START + DAY)
    entries = to_entries([block])
    assert max(len(entry.payload) for entry in entries) <= MAX_MESSAGE_BYTES
    assert list(unstack(decode(entry.payload).message for entry in entries)) == list(block.to_readings())


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (encode(SMALL)[:-1], "71 bytes of data, but its header says 72"),
        (encode(SMALL)[:30], "header is wrong"),
        (encode(SMALL).replace(b'"version":1', b'"version":2,"more":1'), "only block version 1"),
        (encode(SMALL.take(slice(0))), "rows: .*1"),
        (encode(SMALL).replace(b'"rows":3', b'"rows":' + b"9" * 4299), "rows: .*1000000"),
        (encode(replace(SMALL, tags=(0,) * 1000)), "wrong in 1,000 places"),
        (encode(replace(SMALL, furnace="no spaces")), "not a furnace id"),
        (encode(replace(SMALL, tags=("x", "x"))), "a tag twice"),
        (encode(replace(SMALL, tags=("x", ""))), "tags.1: .*at least 1"),
        (encode(random_block(0, 1, 2001)), "at most 2000"),
        (encode(random_block(0, 1300, 100)), "over the limit"),
        (encode(replace(SMALL, times=-SMALL.times)), "times must be from 1970"),
        (encode(replace(SMALL, times=SMALL.times * 1000)), "times must be from 1970"),
        (encode(replace(SMALL, tags=("x", "y"), values=np.full((3, 2), [1, np.inf]))), "'y' has a value beyond"),
        (encode(replace(SMALL, values=np.full((3, 2), -1e31))), "has a value beyond"),
        (encode(RecordBlock.of([CELL]))[:-2] + b"\1\0", "no template"),
        (encode(RecordBlock.of([CELL] * 501)), "rows: .*500"),
        (encode(RecordBlock.of([CELL.model_copy(update={"id": "x" * 65})])), "templates.0.id: .*at most 64"),
        (encode(RecordBlock.of([CELL, CELL.model_copy(update={"furnace": "b", "id": "b"})])), "of one furnace"),
        (encode(RecordBlock.of([CELL, CELL.copy_to(START, {"si": np.nan})])), "value is not within"),
        (encode(RecordBlock.of([CELL, CELL.copy_to(START - 60 * 365 * DAY, {"si": 1})])), "times must be from 1970"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_an_unusable_block_gets_its_reason(payload, reason):
    with pytest.raises(InputError, match=reason):
        decode(payload)


@pytest.mark.embedded
@pytest.mark.parametrize("share", [0, 0.3])
def test_any_records_come_off_the_log_as_they_went_on(stores, share):
    random = Random(0)
    odd = [{"furnace": "b"}, {"backfill": True}, {"text": "x"}, {"values": {}}, {"type": "charge"}, {"id": "1"}]
    odd += [{"event": "on_blast"}, {"available_at": START + DAY}, {"values": {"si": 1, "s": 2}}]
    sent = []
    for number in range(1200):
        longest = {"values": {f"{number:\1>128}": random.random()}, "id": "\1" * 64}
        record = CELL.copy_to(START + number // 3 * SECOND, {"si": random.random()})
        change = random.choice(odd) if random.random() < share else longest if number > 600 else {}
        sent.append(record.model_copy(update=change))
    entries = [ReceivedEntry(entry.topic, entry.payload, 0, START + 9 * DAY) for entry in to_entries(sent)]
    validated = MessageValidator(["a", "b"], stores.log).classify(Batch(0, entries, "", 0, {}))
    assert list(unstack(message for _, message in validated.messages)) == sent
    assert len(entries) < len(sent) / 2


@pytest.mark.embedded
def test_each_cell_of_a_table_comes_off_the_log_as_a_record(stores):
    random = np.random.default_rng(0)
    seconds = sorted([*random.integers(300, size=400).tolist(), *[100] * 600])  # more templates than a message holds
    values = np.where(random.random((len(seconds), 2)) < 0.3, np.nan, random.random((len(seconds), 2)))
    rows = pd.DataFrame(values, [START + each * SECOND for each in seconds], ["hot_metal_si", "hot_metal_s"])
    expected = [
        Record(type="lab", furnace="a", time=time, available_at=time, id=f"{number} {tag}", values={tag: value})
        for tag in rows
        for time, cells in rows[tag].dropna().groupby(level=0)
        for number, value in enumerate(cells)
    ]
    [batch] = to_message_batches(rows, Plant(), "a")
    entries = [ReceivedEntry(entry.topic, entry.payload, 0, START + DAY) for entry in to_entries(batch)]
    validated = MessageValidator(["a"], stores.log).classify(Batch(0, entries, "", 0, {}))
    records = [each for each in unstack(message for _, message in validated.messages) if isinstance(each, Record)]
    assert sorted(map(encode, records)) == sorted(map(encode, expected))


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_block_is_usable_or_has_a_reason(seed):
    random = Random(seed)
    for _ in range(500):
        payload = bytearray(encode(random.choice([SMALL, RecordBlock.of([CELL, CELL])])))
        payload[random.randrange(len(payload))] = random.choice([random.randrange(256), 127, 255])
        with suppress(InputError):
            message = decode(bytes(payload[: random.choice([None, random.randrange(len(payload))])])).message
            assert list(unstack(decode(encode(message)).message for message in unstack([message])))


@pytest.mark.embedded
@pytest.mark.parametrize("topic", Topic)
def test_rows_from_the_future_cost_no_others_and_can_be_shown_and_corrected(stores, topic, tmp_path):
    def classify(entries):
        received = [ReceivedEntry(entry.topic, entry.payload, 0, now) for entry in entries]
        return MessageValidator(["a"], stores.log).classify(Batch(0, received, "", 0, {}))

    def at(time):
        readings = Readings(furnace="a", time=time, values={"x": 1}, withdrawn=["y"])
        return readings if topic is Topic.READINGS else CELL.copy_to(time, {"si": 1})

    register_furnace(stores.database, "a")
    now = datetime.now(UTC)
    sent = [at(START), at(now + DAY), at(START + SECOND), at(now + 2 * DAY)]
    [entry] = to_entries(stack(sent))
    validated = classify([entry])
    assert list(unstack(message for _, message in validated.messages)) == sent[::2]
    [reject] = validated.rejects
    assert "check the producer's clock" in reject.reason
    assert readable_payload(reject).splitlines() == list(map(encode, sent[1::2]))

    with stores.database.begin() as connection:
        store(connection, [reject])
    publisher = Publisher(stores.log, stores.database)
    fixed = tmp_path / "fixed.json"
    corrected = [encode(at(START + days * DAY)) + b"\n" for days in (1, 2)]
    for content, count in (b"", 0), (readable_payload(reject), 0), (b"".join(corrected), 1):
        fixed.write_bytes(content)
        assert resubmit(publisher, [1], fixed)[0] == count
    assert [entry.payload for entry in stores.log.read({0: ""}, 0)[0].entries] == corrected


def test_a_read_of_large_blocks_is_bounded(stores):
    register_furnace(stores.database, "a")
    publish(stores.log, [random_block(0, 1200, 100, empty=0)] * 70)
    reader = stores.log.reader("test")
    positions = {}
    counts = []
    while sum(counts) < 70:
        for batch in reader.read({number: positions.get(number, "") for number in reader.partitions or ()}, 1):
            positions[batch.partition] = batch.position
            counts.append(len(batch.entries))
    reader.close()
    assert max(counts) <= 2 * BATCH_BYTES / MAX_MESSAGE_BYTES


def run_steps(service, state, batches):
    results = []
    for batch in batches:
        state, more = service.step(state, batch)
        results += more
    return state, results


@pytest.mark.parametrize("seed", range(20))
def test_ingest_makes_the_same_of_a_block_as_of_its_rows(seed, monkeypatch):
    monkeypatch.setattr(tag_limit, "MAX_TAGS_KEPT", 5 + seed % 2)
    block = random_block(seed, 60, 6, empty=0.6, step=DAY / 7)
    block.values[0] = 1  # a null of a tag that never had a value is dropped only if no value follows in its batch
    found = []
    for batches in [[block]], [[row] for row in block.to_readings()]:
        archived, results = run_steps(Archiver(lambda *_: set()), ArchiverState(), batches)
        rows = list(unstack(each for each in results if isinstance(each, Block)))
        stored = [(row.time, row.values, set(row.withdrawn)) for row in rows]
        rejects = [each.reason for each in results if isinstance(each, Reject)]
        received, feeds = run_steps(RecordWriter(lambda *_: set()), RecordWriterState(), batches)
        watermarks = WatermarkGenerator(5 * SECOND)
        watermarks.observe([(START + 10 * DAY, message) for [message] in batches], 0)
        [arrivals] = watermarks.take_snapshots(["a"])
        found.append((archived.model_dump_json(), stored, rejects, received, feeds[-1], arrivals.timing))
    assert found[0] == found[1]
