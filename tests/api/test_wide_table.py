"""The wide table that exports and analyses are made of."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from tuyere.errors import NotFoundError, RequestError
from tuyere.messages.results import SeenTags
from tuyere.messages.schemas import Record
from tuyere.plant.steps import parse_step
from tuyere.storage import furnaces
from tuyere.storage.history import wide
from tuyere.storage.history.wide import WideTable
from tuyere.storage.spans import Span

HOUR_S = 3600


def table_of(site, names, start, end, step):
    with site.database.connect() as connection:
        entry = furnaces.find(connection, "bf1")
    span = Span(*(datetime.fromisoformat(t) if isinstance(t, str) else site.at(t) for t in (start, end)))
    return WideTable(site.database, site.series, entry, names, span, parse_step(step))


def rows(table):
    frame = table.read()
    cells = frame.astype(object).where(frame.notna(), None)
    return [(f"{time:%H:%M:%S}", *row) for time, row in zip(frame.index, cells.to_numpy().tolist(), strict=True)]


def record(site, type, seconds, **values):
    return Record(type=type, furnace="bf1", time=site.at(seconds), id=str(seconds), values=values)


def test_readings_and_analyses_are_averaged_and_charges_summed_and_no_row_is_left_out(site):
    site.register()
    site.store(site.feed(interval_s=60, tags=["blast_pressure", "top_pressure"]))
    site.store(SeenTags("bf1", "records", ["hot_metal_si", "coke_charged"]))
    site.store_readings("blast_pressure", {t: 300 if t <= 1800 else 400 for t in range(60, HOUR_S + 1, 60)})
    site.store_readings("top_pressure", dict.fromkeys(range(60, HOUR_S + 1, 60), 200))
    site.store(record(site, "lab", 100, hot_metal_si=0.25), record(site, "lab", HOUR_S, hot_metal_si=0.75))
    site.store(*(record(site, "charge", t, coke_charged=tonnes) for t, tonnes in {600: 10, 1800: 12, 4000: 9}.items()))
    site.store(site.hour(HOUR_S, 60), site.hour(2 * HOUR_S, -70))
    names = ["blast_pressure", "pressure_drop", "hot_metal_si", "coke_charged", "index", "grade"]
    assert rows(table_of(site, names, 0, 3 * HOUR_S, "1h")) == [
        ("21:00:00", 350, 150, 0.5, 22, 60, "GOOD"),
        ("22:00:00", None, None, None, 9, -70, "POOR"),
        ("23:00:00", None, None, None, None, None, None),
    ]
    assert rows(table_of(site, names, 0, 3 * HOUR_S, "week")) == [("23:00:00", 350, 150, 0.5, 31, -5, "NORMAL")]
    assert [column.name for column in table_of(site, None, 0, 1, "1s").columns][-3:] == names[1:2] + names[-2:]


def test_the_first_and_last_rows_are_cut_to_the_period(site):
    site.register()
    site.store(site.feed(tags=["flow"]))
    site.store_readings("flow", {t: t for t in range(1, 300)})
    assert rows(table_of(site, ["flow"], 50, 130, "1min")) == [
        ("20:01:00", 55.5),
        ("20:02:00", 90.5),
        ("20:02:10", 125.5),
    ]
    assert rows(table_of(site, ["flow"], 51, 54, "10s")) == [("20:00:54", 53)]


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("zone", "start", "end", "step", "ends"),
    [
        ("Asia/Kolkata", "2024-01-01T00:00Z", "2024-01-01T02:00Z", "1h", ["06:00+0530", "07:00+0530", "07:30+0530"]),
        ("Europe/Berlin", "2024-10-26T23:00Z", "2024-10-27T02:00Z", "1h", ["02:00+0200", "02:00+0100", "03:00+0100"]),
        ("Europe/Berlin", "2024-10-26T20:00Z", "2024-10-27T13:00Z", "shift", ["06:00+0100", "14:00+0100"]),
        ("Europe/Berlin", "2024-09-01T04:00Z", "2024-11-01T05:00Z", "month", ["06:00+0200", "06:00+0100"]),
    ],
)
def test_rows_follow_the_plants_clock(site, zone, start, end, step, ends):
    site.register(zone=zone, shifts="06:00 14:00 22:00")
    assert table_of(site, ["index"], start, end, step).read().index.strftime("%H:%M%z").tolist() == ends


@pytest.mark.embedded
@pytest.mark.parametrize("seed", range(5))
def test_a_table_is_the_same_in_any_pieces_and_agrees_with_pandas(site, monkeypatch, seed):
    random = np.random.default_rng(seed)
    site.register()
    site.store(site.feed(interval_s=10, tags=["flow"]))
    sent = pd.Series(random.uniform(1, 9, 700), range(10, 7001, 10))
    site.store_readings("flow", sent.to_dict())
    start, end = int(random.integers(100, 1000)), int(random.integers(5000, 6900))
    step_s = int(random.choice([30, 60, 90, 600]))
    inside = sent[(start < sent.index) & (sent.index <= end)]
    expected = inside.groupby(np.minimum(-(-inside.index // step_s) * step_s, end)).mean()
    whole = table_of(site, ["flow"], start, end, f"{step_s}s").read()
    monkeypatch.setattr(wide, "_ROWS_AT_ONCE", 7)
    pd.testing.assert_frame_equal(table_of(site, ["flow"], start, end, f"{step_s}s").read(), whole)
    found = whole["flow"].dropna()
    assert found.index.tolist() == list(map(site.at, expected.index))
    assert found.tolist() == pytest.approx(expected.tolist())


@pytest.mark.embedded
def test_what_cannot_be_read_is_refused_before_any_value_is(site):
    site.register()
    many = [f"tag_{number}" for number in range(300)]
    site.store(site.feed(tags=many))
    with pytest.raises(NotFoundError, match="did you mean 'tag_1'"):
        table_of(site, ["tag1"], 0, 60, "1s")
    for names, end, problem in [
        (many[:1], 0, "not after the start"),
        ([], 60, "no tag is chosen"),
        (many[:1], wide.MAX_ROWS + 1, "20,000,001 rows"),
        (many, 1_000_000, "300,000,000 cells"),
    ]:
        with pytest.raises(RequestError, match=problem):
            table_of(site, names, 0, end, "1s")
    with pytest.raises(RequestError, match="raw readings"):
        table_of(site, many, 0, 2_000_000, "30s")


@pytest.mark.parametrize("step", ["10s", "1min", "7min"])
def test_a_calculated_tag_has_no_gap_where_one_piece_follows_another(site, monkeypatch, step):
    formulas = {"total": "quick + slow", "smooth": "trailing_mean(quick, '5min')"}
    site.register(tags={name: {"formula": formula} for name, formula in formulas.items()})
    site.store(site.feed(last=HOUR_S, interval_s=10, tags=["quick", "slow"]))
    site.store_readings("quick", {t: t / 10 for t in range(10, HOUR_S, 10)})
    site.store_readings("slow", {t: 1000 * t for t in range(5, HOUR_S, 300)})
    whole = table_of(site, list(formulas), 1800, 3000, step).read()
    monkeypatch.setattr(wide, "_ROWS_AT_ONCE", max(1, len(whole) // 5 - 1))
    pd.testing.assert_frame_equal(table_of(site, list(formulas), 1800, 3000, step).read(), whole)
    assert whole["total"].notna().all()
    assert whole["smooth"].notna().any()
