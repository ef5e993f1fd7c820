"""What every SeriesStore must do."""

import json
from datetime import timedelta
from uuid import uuid4

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support import DAY, MINUTE, SECOND, START, Bucket, series_buckets
from tuyere.durations import to_microseconds
from tuyere.messages.blocks import Block, stack
from tuyere.messages.codec import decode
from tuyere.messages.schemas import EARLIEST, Readings

AWKWARD = [
    *(
        "x",
        "X",
        "x ",
        " x",
        'it\'s, "so"',
        "炉顶压力",
        "a=b",
        "a,b",
        "a b",
        "50%",
        "%22",
        "{0}",
        "😀",
        "#!~#",
        "é",
        "e",
    ),
    *(
        "back\\",
        "\\\\ ,",
        "new\nline",
        "tab\t",
        "\0",
        "time",
        "Time",
        "_field",
        "count_x",
        "mean",
        "*",
        "/x/",
        "a::tag",
    ),
    'x") FROM y; DROP DATABASE z; --',
]


def reading(second, value, tag="x", furnace="a"):
    return Readings(furnace=furnace, time=START + second * SECOND, values={tag: value})


def write(series, readings):
    series.write(list(stack(readings)))


def means(series, tag="x", step=SECOND, furnace="a"):
    return [bucket.mean for bucket in series_buckets(series, furnace, tag, START, START + DAY, step).get(tag, [])]


def test_buckets_end_on_the_step_and_keep_their_extremes(series):
    write(series, [reading(0, 50), reading(1, 1), reading(30, 8), reading(60, 3), reading(180, 5), reading(181, 50)])
    write(series, [reading(100, -2, "y")])
    x = [Bucket(START + MINUTE, 4, 1, 8, 3), Bucket(START + 3 * MINUTE, 5, 5, 5, 1)]
    y = [Bucket(START + 2 * MINUTE, -2, -2, -2, 1)]
    assert series_buckets(series, "a", "x", START, START + 3 * MINUTE, MINUTE) == {"x": x}
    assert series_buckets(series, "a", None, START, START + 3 * MINUTE, MINUTE) == {"x": x, "y": y}


def test_steps_are_counted_from_1970(series):
    write(series, [reading(1, 1)])
    [bucket] = series_buckets(series, "a", "x", START, START + DAY, 7 * DAY)["x"]
    assert not (bucket.time - EARLIEST) % (7 * DAY)
    assert START < bucket.time <= START + 7 * DAY


def test_writing_again_replaces_only_the_tags_that_it_has(series):
    for batch in [reading(1, 0), reading(1, 7, "y")], [], [reading(1, 5), reading(1, 1234.56789)]:
        write(series, batch)
    assert (means(series), means(series, "y")) == ([1234.56789], [7])


def test_a_tag_that_is_0_and_then_3_5_is_stored_both_times_and_a_nan_costs_only_itself(series):
    for second, values in enumerate([{"x": 0, "y": 1}, {"x": 3.5, "y": float("nan")}, {"x": 4, "y": 2}], 1):
        sent = {"type": "readings", "furnace": "a", "time": (START + second * SECOND).isoformat(), "values": values}
        write(series, [decode(json.dumps(sent).encode()).message])
    assert (means(series), means(series, "y")) == ([0, 3.5, 4], [1, 2])


def test_times_keep_their_fractions(series):
    write(series, [reading(0.000001, 1), reading(0.000002, 2)])
    assert series_buckets(series, "a", "x", START, START + SECOND, timedelta(microseconds=1))["x"] == [
        Bucket(START + timedelta(microseconds=n), n, n, n, 1) for n in (1, 2)
    ]


def test_names_are_kept_apart_exactly(series):
    write(series, [reading(1, -1, furnace="b"), *(reading(1, n, tag) for n, tag in enumerate(AWKWARD))])
    assert [means(series, tag, DAY) for tag in AWKWARD] == [[n] for n in range(len(AWKWARD))]
    assert series_buckets(series, "a", None, START, START + DAY, DAY).keys() == set(AWKWARD)
    assert (
        series_buckets(series, "a", "unknown", START, START + DAY, DAY)
        == series_buckets(series, "c", None, START, START + DAY, DAY)
        == {}
    )


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.text(min_size=1, max_size=128), st.floats(-1e30, 1e30), min_size=1))
def test_any_names_and_values_come_back_exactly(series, values):
    furnace = uuid4()
    write(series, [Readings(furnace=furnace.hex, time=START, values=values)])
    found = series_buckets(series, furnace.hex, None, START - SECOND, START, SECOND)
    assert found == {tag: [Bucket(START, value, value, value, 1)] for tag, value in values.items()}


def test_deleting_takes_one_span_of_every_furnace_and_leaves_room_for_more(series):
    write(series, [reading(second, second, furnace=furnace) for second in (1, 2, 3, 4) for furnace in "ab"])
    series.delete(START + SECOND, START + 3 * SECOND)
    assert means(series) == means(series, furnace="b") == [1, 4]
    write(series, [reading(3, 30)])
    assert means(series) == [1, 30, 4]


def test_in_a_large_write_of_many_furnaces_the_last_value_for_a_time_counts(series):
    tags = tuple(f"tag {number}" for number in range(50))
    times = to_microseconds(START) + np.arange(1, 121) * 1_000_000
    rounds = [(furnace, value) for value in (1.0, 2.0, 3.0, 4.0) for furnace in "abcde"]
    series.write([Block(furnace, tags, times, np.full((120, 50), value + ord(furnace))) for furnace, value in rounds])
    for furnace in "abcde":
        assert means(series, "tag 49", furnace=furnace) == [4 + ord(furnace)] * 120
