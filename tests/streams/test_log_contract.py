"""What every MessageLog must do."""

from contextlib import closing
from datetime import UTC, datetime

from support import MINUTE, read_to_end
from tuyere.messages.schemas import Topic
from tuyere.streams.log import BATCH_MESSAGES, LogEntry

ENTRIES = [
    LogEntry(Topic.READINGS, "a", b"one"),
    LogEntry(Topic.RECORDS, "a", b"\x00\xff"),
    LogEntry(Topic.READINGS, "a", b""),
]


def payloads(entries, topic):
    return [entry.payload for entry in entries if entry.topic is topic]


def test_each_topic_comes_back_in_order_with_its_arrival(log):
    log.append([])
    log.append(ENTRIES)
    with closing(log.reader("first")) as reader:
        found, _ = read_to_end(reader)
    own = found.pop(log.partition_of("a"))
    assert [payloads(own, topic) for topic in Topic] == [[b"one", b""], [b"\x00\xff"]]
    assert all(abs(datetime.now(UTC) - entry.arrived_at) < 5 * MINUTE for entry in own)
    assert not any(found.values())


def test_a_position_gives_what_follows_it_to_any_reader_as_often_as_asked(log):
    partition = log.partition_of("a")
    log.append(ENTRIES)
    with closing(log.reader("first")) as reader:
        _, middle = read_to_end(reader)
        log.append([LogEntry(Topic.RECORDS, "a", b"later")])
        for _ in range(2):
            found, end = read_to_end(reader, middle, at_least=1)
            assert [entry.payload for entry in found[partition]] == [b"later"]
        reader.acknowledge(end)
    with closing(log.reader("first")) as reader:
        assert read_to_end(reader, middle) == (found, end)
        assert read_to_end(reader, end)[1] == end
        assert len(read_to_end(reader)[0][partition]) == 4


def test_no_reading_overtakes_the_records_ahead_of_it(log):
    records = [LogEntry(Topic.RECORDS, "a", b"%d" % number) for number in range(3 * BATCH_MESSAGES)]
    log.append(records)
    log.append([LogEntry(Topic.READINGS, "a", b"reading")])
    with closing(log.reader("first")) as reader:
        found, _ = read_to_end(reader)
    assert [one.payload for one in found[log.partition_of("a")]] == [*(one.payload for one in records), b"reading"]


def test_the_largest_message_passes(log):
    largest = bytes(range(250)) * 4000
    log.append([LogEntry(Topic.READINGS, "a", largest)])
    with closing(log.reader("first")) as reader:
        assert payloads(read_to_end(reader)[0][log.partition_of("a")], Topic.READINGS) == [largest]
