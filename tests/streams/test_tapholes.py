"""Casts by taphole give the cast's temperature once, by every route."""

import json

import numpy as np
import pandas as pd
import pytest

from support import HOUR, START
from tuyere.messages.blocks import unstack
from tuyere.messages.codec import decode, encode
from tuyere.messages.recording import observations
from tuyere.plant.config import Furnace, Plant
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
    probe = pd.DataFrame({FIRST: range(1480, 1489)}, pd.date_range(START, periods=9, freq="30min"))
    assert read_history([probe, own], Plant(), Furnace()).values[OWN].dropna().tolist() == [1505, 1507, 1487, 1488]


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
