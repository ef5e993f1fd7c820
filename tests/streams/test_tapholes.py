"""Casts by taphole give the cast's temperature once, by every route."""

import json
from itertools import chain

import numpy as np
import pandas as pd
import pytest

from support import HOUR, MINUTE, START
from tuyere.messages.blocks import unstack
from tuyere.messages.codec import decode, encode
from tuyere.messages.recording import observations
from tuyere.messages.schemas import ticks
from tuyere.plant.config import Furnace, Plant
from tuyere.streams.assembler import WindowAssembler
from tuyere.streams.windows import Windows, WindowSpec
from tuyere.tables import read_history
from tuyere.tables.sorting import merging

OWN = "hot_metal_temperature"
FIRST = "hot_metal_temperature_1"
SECOND = "hot_metal_temperature_2"
CASTS = [
    ({FIRST: 1490, SECOND: 0}, [1490]),
    ({FIRST: 1490, SECOND: 1510}, [1500]),
    ({FIRST: 300, SECOND: 1510}, [1510]),
    ({FIRST: 0, SECOND: 0}, []),
    ({OWN: 1505, FIRST: 1490, SECOND: 0}, [1505]),
    ({OWN: -9999, FIRST: 1490, SECOND: 0}, [1490]),
    ({OWN: 0, FIRST: 1490, SECOND: 0}, [1490]),
]


def temperatures(payloads):
    messages = unstack(decode(payload).message for payload in payloads)
    return [message.values[OWN] for message in messages if OWN in message.values]


def read(*rows):
    frames = [pd.DataFrame(row | {"top_co": 22}, [START, START + HOUR]) for row in rows]
    return read_history(frames, Plant(), Furnace()).values[:START]


@pytest.mark.parametrize("kind", ["lab", "readings"])
@pytest.mark.parametrize(("values", "expected"), CASTS)
def test_from_a_producer(kind, values, expected):
    payload = json.dumps({"type": kind, "furnace": "a", "time": START.isoformat(), "values": values}).encode()
    assert temperatures([payload] * 5) == expected * 5  # a repeated form is parsed in another way


@pytest.mark.parametrize(("values", "expected"), CASTS)
def test_from_a_file(values, expected):
    table = read(values)
    assert temperatures(map(encode, observations(table, Plant(), "a"))) == expected
    assert not np.any(table[[FIRST, SECOND]] == 0)


def test_the_plants_own_figure_comes_first_from_another_file_too():
    assert read({FIRST: 1490}, {OWN: 1505})[OWN].dropna().tolist() == [1505]


@pytest.mark.parametrize("piece_cells", [2, 1000])
def test_a_probe_that_reads_all_the_time_counts_only_once_the_plants_own_figures_stop(monkeypatch, piece_cells):
    monkeypatch.setattr(merging, "PIECE_CELLS", piece_cells)
    own = pd.DataFrame({OWN: [1505, 1507]}, [START, START + HOUR])
    probe = pd.DataFrame({FIRST: range(1476, 1489)}, pd.date_range(START, periods=13, freq="30min"))
    assert read_history([probe, own], Plant(), Furnace()).values[OWN].dropna().tolist() == [1505, 1507, 1487, 1488]


def sent(minute, values, kind="lab"):
    time = START + minute * MINUTE
    payload = json.dumps({"type": kind, "furnace": "a", "time": time.isoformat(), "values": values}).encode()
    # REST decodes a message and puts it on the log, from where the services decode it again.
    return [decode(encode(decode(payload).message)).message, *ticks("a", time)]


def assembled(batches, together):
    """Apart, the state is saved and loaded after each batch."""
    spec = WindowSpec(HOUR, 0 * HOUR, (OWN, "top_co"), {})
    batches = [sent(1, {"top_co": 22}, "readings"), *batches, sent(720, {"top_co": 22}, "readings")]
    assembler = WindowAssembler()
    parts = []
    for batch in [list(chain(*batches))] if together else batches:
        parts.append(assembler.advance(batch, spec))
        assembler = WindowAssembler.model_validate_json(assembler.model_dump_json())
    return Windows.join(spec.tags, parts)


@pytest.mark.parametrize("together", [False, True])
def test_a_cast_counts_once_if_its_taphole_and_the_plants_own_figure_come_apart(together):
    casts = [
        sent(10, {OWN: 1505}),
        sent(15, {FIRST: 1490, "hot_metal_si": 0.4}),
        sent(180, {SECOND: 1491}),  # the next cast, by taphole first
        sent(190, {OWN: 1506}),
        sent(200, {OWN: 1507, SECOND: 1507}),
        sent(400, {OWN: 0}),
        sent(500, {FIRST: 1492}),  # the plant's own figures have stopped
    ]
    records = [record.values for block in assembled(casts, together).records.values() for record in block]
    assert [values[OWN] for values in records if values.get(OWN)] == [1505, 1506, 1507, 1492]
    assert records[1] == {FIRST: 1490, "hot_metal_si": 0.4}


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(("tag", "hours_left_out"), [(FIRST, [2, 3, 4]), (OWN, [])])
def test_a_taphole_probe_gives_way_to_the_plants_own_analyses(together, tag, hours_left_out):
    batches = [sent(minute, {tag: 1450 + minute / 10}, "readings") for minute in range(5, 480, 10)]
    batches.insert(9, sent(90, {OWN: 1505}))
    windows = assembled(batches, together)
    assert np.flatnonzero(np.isnan(windows.means[:8, windows.tags.index(OWN)])).tolist() == hours_left_out


def test_the_monitor_and_the_index_give_the_same_results_by_taphole(tuyere, files):
    rows = pd.read_csv(files / "day.csv")
    casts = rows.pop(OWN) - 70
    rows.assign(**{OWN: casts}).to_csv("own.csv", index=False)
    is_first = casts.notna().cumsum() % 2
    rows.assign(**{FIRST: casts * is_first, SECOND: casts * (1 - is_first)}).to_csv("tapholes.csv", index=False)
    for kind, model in ("monitor", "adaptive.model"), ("status", "status.model"):
        notes = [tuyere(kind, "score", files / model, f"{name}.csv", "--out", name).err for name in ("own", "tapholes")]
        pd.testing.assert_frame_equal(pd.read_csv("own"), pd.read_csv("tapholes"))
        assert kind == "status" or "cold hearth" in notes[1]
