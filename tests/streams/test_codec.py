import json
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import HOUR, START
from tuyere.errors import InputError
from tuyere.messages import repeated_tags
from tuyere.messages.blocks import stack, unstack
from tuyere.messages.codec import MAX_MESSAGE_BYTES, decode, decode_json, encode
from tuyere.messages.repeated_tags import MISSES_PER_PARSER, ProducerParsers
from tuyere.messages.schemas import Readings, Record, ticks

GOOD = {"version": 1, "type": "readings", "furnace": "BF1", "time": "2024-03-01T08:00:00+08:00", "values": {"a": 1}}


def decode_row(payload):
    message, problem = decode(payload)
    [row] = unstack([message])
    return row, problem


@given(st.dictionaries(st.text(min_size=1, max_size=20), st.floats(-1e30, 1e30)))
def test_any_tags_and_values_come_back_exactly(values):
    lab = Record(type="lab", furnace="a", time=START, available_at=START + HOUR, values=values)
    for message in Readings(furnace="a", time=START, values=values), lab, *ticks("a", START):
        assert decode_row(encode(message)) == (message, None)


def test_ids_become_lower_case_and_times_utc():
    message = decode_row(json.dumps(GOOD).encode())[0]
    assert (message.furnace, message.time.isoformat()) == ("bf1", "2024-03-01T00:00:00+00:00")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"version": 2, "novelty": 1}, "only message version 1"),
        ({"time": "2024-03-01T08:00:00"}, "time: .*timezone"),
        ({"time": "0001-01-01T00:00:00+08:00"}, "times must be from 1970"),
        ({"values": [1]}, "values: .*object"),
        ({"values": {"a": "Bad"}, "furnace": "no spaces"}, "not a furnace id"),
        ({"values": dict.fromkeys(map(str, range(2001)), 1)}, "at most 2000"),
        ({"value": {}}, "value: there is no such field; check its spelling.*; details: Extra"),
        ({"type": "lab", "available_at": "2020-01-01T00:00:00Z"}, "available_at is before time"),
        ({"text": " " * MAX_MESSAGE_BYTES}, "over the limit"),
    ],
)
def test_an_unusable_message_gets_its_reason(change, reason):
    with pytest.raises(InputError, match=reason):
        decode_row(json.dumps(GOOD | change).encode())


@pytest.mark.parametrize("payload", [b"", b"\xff\xfe", b"[]", b"null", b"[" * 100_000], ids=range(5))
def test_garbage_is_refused(payload):
    with pytest.raises(InputError):
        decode_row(payload)


@pytest.mark.parametrize("nothing", ["NaN", "null", "-Infinity", '"NaN"', "1e999"])
def test_a_missing_value_costs_nothing_else_and_is_no_problem(nothing):
    message, problem = decode_row(json.dumps(GOOD).replace('"a": 1', f'"a": 1, "b": {nothing}').encode())
    assert (message.values, message.withdrawn, problem) == ({"a": 1}, ["b"], None)


def test_nulls_join_the_tags_that_are_listed_as_withdrawn_and_a_record_only_loses_them():
    values = {"values": {"a": 1, "b": None, "c": "Bad Data"}}
    assert decode_row(json.dumps(GOOD | values | {"withdrawn": ["d"]}).encode())[0].withdrawn == ["d", "b", "c"]
    assert decode_row(json.dumps(GOOD | {"type": "lab", "values": {"a": 1, "b": None}}).encode())[0].values == {"a": 1}


@pytest.mark.parametrize("bad", [{"b": "Bad Data"}, {"b": 3.4e38}, {"b": [1]}, {"b" * 200: 1}, {"": 1}], ids=range(5))
def test_a_bad_value_is_named_and_costs_nothing_else(bad):
    message, problem = decode_row(json.dumps(GOOD | {"values": {"a": 1} | bad}).encode())
    assert message.values == {"a": 1}
    assert problem.startswith(f"left out {next(iter(bad))[:40]!r}")


anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from([*GOOD, "id", "topic", "text"]), anything, max_size=2))
def test_whatever_is_sent_is_a_message_or_has_a_reason(change):
    try:
        message, _ = decode_row(json.dumps(GOOD | change).encode())
    except InputError as error:
        assert 0 < len(str(error).encode()) < 3000  # noqa: PT017
    else:
        assert decode_row(encode(message)) == (message, None)


def outcome(parse, payload):
    try:
        message, problem = parse(payload)
    except InputError as error:
        return str(error)
    return message.model_copy(update={"withdrawn": sorted(message.withdrawn)}), problem


@given(
    st.lists(st.text(max_size=3) | st.just("t" * 129), max_size=3),
    st.lists(st.none() | st.floats() | st.floats(-9, 9) | st.integers() | st.booleans(), min_size=3),
    st.sampled_from(["2024-03-01T08:00:00.9999996Z", "2024-03-01 08:00+08:00", "2024-03-01T08:00", "1709280000", 17e8]),
    st.dictionaries(st.sampled_from(["version", "backfill", "furnace"]), st.sampled_from([1, 1.0, True, "1", None])),
)
def test_what_a_producer_sent_before_changes_nothing(tags, values, time, change):
    usual = {"first": 1} | dict.fromkeys(tags)
    for _ in range(MISSES_PER_PARSER):
        decode(json.dumps(GOOD | {"values": usual}).encode())
    for other in {}, {"time": time}, change, {"values": usual | dict(zip(tags, values, strict=False))}:
        payload = json.dumps(GOOD | {"values": usual} | other).encode()
        assert outcome(decode_row, payload) == outcome(decode_json, payload)


NUMBERS = ["-0", "1e30", "1.000000000000001e30", "9007199254740993", "1" + "0" * 30, "5e-324", "1e999", "01", "1."]
NUMBERS += ["1" + "0" * 4301 + "e-4300", "NaN", "null", "true", '"1"', '"x"', "[]"]
TIMES = ['"2024-03-01t08:00:00,5z"', '"2024-03-01"', '"1709280000.5"', "1709280000123", "true", "null", '"\\ud800"']
FIELDS = {
    "type": ['"Readings"', '"\\u0072eadings"', "null"],
    "furnace": ['"\\u0062F1"', '"bf1\\n"', "1"],
    "time": TIMES,
    "valid_until": TIMES,
    "version": ["1.0", "true", '"1"', "2"],
    "backfill": ["true", "1", "1.0", '"yes"', "2"],
    "withdrawn": ["[]", '["a"]', "null"],
    "values": ["{}", "null"],
    "extra": ["null"],
}


def to_object(pairs):
    return "{" + ",".join(f'"{key}":{value}' for key, value in pairs) + "}"


@pytest.mark.parametrize("tags", [["a", "b", "温度"], ["c", "\\u0061", "values"], ["d", 'e\\"', "null"]], ids=range(3))
def test_odd_spellings_and_repeated_keys_mean_the_same_to_a_learned_parser(tags):
    random = Random(0)
    fields = [("type", '"readings"'), ("furnace", '"BF1"'), ("time", '"2024-03-01T08:00Z"')]
    usual = to_object([*fields, ("values", to_object((tag, 1) for tag in tags))]).encode()
    for _ in range(300):
        for _ in range(MISSES_PER_PARSER):
            decode(usual)
        named = [tags[0], *random.sample(tags[1:], 2), *random.sample(tags, random.randrange(2))]
        values = [(tag, random.choice(NUMBERS) if random.random() < 0.3 else random.random()) for tag in named]
        pairs = [*random.sample(fields, random.choice([2, 3, 3, 3])), ("values", to_object(values))]
        for name in random.sample(list(FIELDS), random.randrange(2)):
            pairs.insert(random.randint(0, len(pairs)), (name, random.choice(FIELDS[name])))
        payload = to_object(pairs).encode()
        assert outcome(decode_row, payload) == outcome(decode_by_schema, payload)


def decode_by_schema(payload):
    message, problem = decode_json(payload)
    return next(unstack(stack([message]))), problem


def test_the_last_of_a_records_repeated_tags_counts():
    payload = json.dumps(GOOD | {"type": "lab"}).replace('"a": 1', '"a": null, "a": 1').encode()
    assert decode_row(payload)[0].values == {"a": 1}


def test_tags_that_never_repeat_get_no_parser(monkeypatch):
    built = []
    monkeypatch.setattr(repeated_tags, "FixedTagsParser", built.append)
    for number in range(3 * MISSES_PER_PARSER):
        decode(json.dumps(GOOD | {"values": {"always": 1, f"changed {number}": 1}}).encode())
    assert built == []


def test_each_producer_of_a_furnace_gets_a_parser_and_another_when_its_tags_change():
    parsers = ProducerParsers()
    for producers in [{"a": 1, "b": None}, {"c": 2}], [{"a": 1, "温度": 3}, {"c": 2}]:
        payloads = [json.dumps(GOOD | {"values": values}, ensure_ascii=False).encode() for values in producers]
        for payload in payloads * MISSES_PER_PARSER:
            parsers.parse(payload) or parsers.learn(payload, decode(payload).message)
        assert list(unstack(map(parsers.parse, payloads))) == [decode_json(payload)[0] for payload in payloads]
