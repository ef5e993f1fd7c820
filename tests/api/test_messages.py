"""Messages over REST."""

import json
from datetime import UTC, datetime

import pytest
from fastapi.testclient import TestClient

from support import START, read_to_end, register_furnace, rows_of
from tuyere.api import messages
from tuyere.api.app import create_app
from tuyere.bootstrap.kinds import installed_kinds
from tuyere.errors import OutageError
from tuyere.messages.blocks import unstack
from tuyere.messages.codec import decode
from tuyere.plant import tag_limit
from tuyere.plant.roles import Scope
from tuyere.storage.access import tokens
from tuyere.storage.schema.consumers import rejects


def reading(**more):
    return {"type": "readings", "furnace": "bf1", "time": START.isoformat(), "values": {"top_co": 22.5}} | more


def make_poster(stores, log):
    register_furnace(stores.database, "bf1")
    with stores.database.begin() as connection:
        _, token = tokens.add(connection, START, "test", "feed", Scope.INGEST)
    app = create_app(stores.database, stores.series, installed_kinds(), inbox=log and messages.MessageReceiver(log))
    client = TestClient(app, base_url="http://localhost", headers={"Authorization": f"Bearer {token}"})
    return lambda **request: client.post("/api/v1/messages", **request)


@pytest.fixture
def post(folder_stores):
    return make_poster(folder_stores, folder_stores.log)


def logged_messages(log):
    found, _ = read_to_end(log.reader("test"))
    return list(unstack(decode(delivery.payload).message for deliveries in found.values() for delivery in deliveries))


def test_one_message_an_array_and_lines_all_reach_the_log(stores):
    post = make_poster(stores, stores.log)
    lab = reading(type="lab", values={"hot_metal_si": 0.4})
    lines = "\ufeff" + "\r\n\r\n".join(json.dumps(reading(values={"x": x})) for x in (1, float("nan")))
    responses = [
        post(json=reading()),
        post(json=[reading(furnace="BF1"), lab]),
        post(content=lines.encode(), headers={"Content-Type": "application/x-ndjson"}),
    ]
    assert [(response.status_code, response.json()["accepted"]) for response in responses] == [
        (202, 1),
        (202, 2),
        (202, 2),
    ]
    values = [message.values for message in logged_messages(stores.log)]
    assert sorted(values, key=str) == sorted([{"top_co": 22.5}] * 2 + [lab["values"], {"x": 1}, {}], key=str)


def test_bad_messages_are_named_and_kept_and_the_others_are_taken(post, folder_stores):
    bad = [
        reading(furnace="bf9"),
        reading(time="2024-03-01 00:00"),
        reading(time=datetime.now(UTC).replace(year=2150, day=1).isoformat()),
        {"type": "tick", "furnace": "bf1", "time": START.isoformat(), "topic": "readings", "live": True},
        17,
    ]
    response = post(json=[reading(), *bad, reading(values={"a": "Bad Data", "b": 1})])
    assert (response.status_code, response.json()["accepted"]) == (422, 2)
    assert response.json()["detail"].startswith("took 2 of 7; message 1: there is no furnace bf9")
    assert [refusal["index"] for refusal in response.json()["refused"]] == [1, 2, 3, 4, 5, 6]
    assert [json.loads(row["payload"]) for row in rows_of(folder_stores.database, rejects)] == bad
    assert [message.values for message in logged_messages(folder_stores.log)] == [{"top_co": 22.5}, {"b": 1}]


@pytest.mark.parametrize(
    ("request_", "status", "why"),
    [
        ({"json": reading(), "headers": {"Authorization": ""}}, 401, "TOKEN"),
        ({"json": reading(), "headers": {"Authorization": "Bearer wröng".encode()}}, 401, "token"),
        ({"content": b""}, 400, "not JSON"),
        ({"content": b"{}\n{}"}, 400, "application/x-ndjson"),
        ({"content": b"[" * 100_000}, 400, "not JSON"),
        ({"content": b"\x1f\x8b", "headers": {"Content-Encoding": "gzip"}}, 400, "compressed"),
        ({"json": [0] * (messages.MAX_MESSAGES + 1)}, 413, "over 10,000 messages"),
        ({"content": b" " * (messages.MAX_BODY_BYTES + 1)}, 413, "over 8,000,000 bytes"),
        ({"content": iter([b" " * 1_000_000] * 9)}, 413, "over 8,000,000 bytes"),
    ],
    ids=range(9),
)
def test_a_request_that_cannot_be_used_is_refused_whole(post, folder_stores, request_, status, why):
    response = post(**request_)
    assert response.status_code == status
    assert why in response.json()["detail"]
    assert logged_messages(folder_stores.log) == rows_of(folder_stores.database, rejects) == []


def test_a_server_with_no_log_says_where_messages_go(folder_stores):
    response = make_poster(folder_stores, None)(json=reading())
    assert response.status_code == 409
    assert "tuyere run" in response.json()["detail"]


def test_nothing_is_acknowledged_while_the_log_is_down(folder_stores):
    class FailingLog:
        def append(self, entries):
            raise OutageError("the broker is away")

    assert make_poster(folder_stores, FailingLog())(json=reading()).status_code == 503


def test_a_reject_is_filed_under_the_topic_that_it_was_meant_for(post, folder_stores):
    lines = [json.dumps(reading(type=kind, furnace="bf9")) for kind in ("lab", "charge", "log", "readings", ["lab"])]
    lines += [json.dumps(reading(type="tick", topic="records")), '{"type": "lab", "furnace": "bf', "rubbish"]
    post(content="\n".join(lines), headers={"Content-Type": "application/x-ndjson"})
    topics = [row["topic"] for row in rows_of(folder_stores.database, rejects)]
    assert topics == ["records"] * 3 + ["readings"] * 2 + ["records"] * 2 + ["readings"]


def test_a_tag_that_there_is_no_room_for_is_not_acknowledged(stores, monkeypatch):
    monkeypatch.setattr(tag_limit, "MAX_TAGS_KEPT", 3)
    post = make_poster(stores, stores.log)
    # The archiver has seen none of these when the next is answered.
    sent = [{"a": 1, "b": 1}, {"c": 1}, {"a": 2, "d": 1}, {"a": 3, "blast_volume": 5000, "stockline_2": 1}]
    responses = [post(json=reading(values=values)) for values in sent]
    assert [response.status_code for response in responses] == [202, 202, 422, 202]
    assert "bf1 has its 3 tags, so d cannot be kept" in responses[2].json()["detail"]
    assert post(json=reading(type="lab", values={"d": 1})).status_code == 202
