"""Reading in blocks and handing out in pieces changes nothing."""

import math
import tempfile
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from tuyere.errors import InputError, OutageError
from tuyere.plant.config import Plant
from tuyere.tables import grid, open_history, read_history, read_table
from tuyere.tables.cells.values import parse_numbers, possible_numbers
from tuyere.tables.formats import text
from tuyere.tables.sorting import merging

BERLIN = "Europe/Berlin"
PLANT = Plant(time_zone=BERLIN)
FURNACE = PLANT.furnace()[1]


@contextmanager
def tiny_blocks(size=1):
    """Make every block, window and piece a few rows long."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_CHARACTERS", 20 * size)
        patch.setattr(grid, "BLOCK_CELLS", 8 * size)
        for name in ("PIECE_CELLS", "WINDOW_CELLS", "PAGE_CELLS"):
            patch.setattr(merging, name, 4 * size)
        yield


def outcome(path):
    try:
        table = read_history([path], PLANT, FURNACE)
    except InputError as error:
        return str(error)
    return table.values.to_csv(), table.notes


def test_pieces_are_small_in_order_and_keep_an_instant_whole(saved):
    minutes = [5, 1, 3, 3, 3, 3, 2, 4, 0, 4]
    rows = [f"2024-03-13 10:0{minute},{number},\n" for number, minute in enumerate(minutes)]
    paths = [saved("time,a,top_co\n" + "".join(rows[at::2]), f"{at}.csv") for at in (0, 1)]
    shares = []
    with tiny_blocks(), open_history(paths, PLANT, FURNACE, progress=shares.append) as history:
        pieces = list(history.pieces())
        assert_frame_equal(pd.concat(history.pieces()), read_history(paths, PLANT, FURNACE).values)
    assert pd.concat(pieces)["a"].tolist() == [8, 1, 6, 2, 4, 3, 5, 7, 9, 0]
    assert all(len(piece) <= 2 or piece.index.nunique() == 1 for piece in pieces)
    assert sum(piece.index.nunique() for piece in pieces) == len(set(minutes))
    assert (history.tags, history.present, history.rows) == (["a", "top_co"], ["a"], 10)
    assert (history.start, history.end) == (pieces[0].index[0], pieces[-1].index[-1])
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_a_file_with_no_good_value_has_no_pieces(saved):
    with open_history([saved("time,a\n2024-03-13,Bad\n")], PLANT, FURNACE) as history:
        assert (history.rows, history.start, history.end, list(history.pieces())) == (0, None, None, [])


@pytest.mark.parametrize(
    ("last", "message"),
    [("31/03/2024 02:30;1", "line 302.*does not exist"), ("03/31/2024;1", "line 302.*order"), ('"', "line 302.*CSV")],
)
def test_a_fault_in_the_last_row_is_found_before_the_first_piece(saved, last, message):
    path = saved("time;a\n" + "13/03/2024 10:00;1\n" * 300 + last)
    with tiny_blocks(50), pytest.raises(InputError, match=message):
        open_history([path], PLANT, FURNACE)


def test_the_last_row_settles_how_the_first_is_meant(saved):
    rows = "01/02/2024;a;1.020;192\n" + "02/02/2024;a;7;0\n" * 300 + "13/02/2024;a;0,5;0\n13/02/2024;a;1,5;192\n"
    with tiny_blocks(50):
        values = read_table(saved(f"time;tag;value;quality\n{rows}")).values["a"]
    assert {f"{time:%d %b}": value for time, value in values.items()} == {"01 Feb": 1020, "13 Feb": 1.5}


def test_too_many_rows_at_one_time(saved, monkeypatch):
    monkeypatch.setattr(merging, "MAX_INSTANT_CELLS", 2)
    with tiny_blocks(), pytest.raises(InputError, match="have the one time 2024-03-13 00:00:00 UTC"):
        read_table(saved("time,a\n" + "2024-03-13,1\n" * 5))


def test_a_temporary_folder_that_cannot_be_used_is_not_the_files_fault(saved, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(OutageError, match="TMPDIR"):
        read_table(saved("time,a\n2024-03-13,1\n"))


VALUES = st.integers(-(10**7), 10**7).map(lambda number: number / 1000) | st.just(math.nan)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    rows=st.lists(st.tuples(st.integers(0, 12), VALUES, VALUES), min_size=1, max_size=12),
    form=st.sampled_from([".xlsx", ".xls", "parquet", "utf-8", "utf-16", "gbk"]),
    marks=st.sampled_from([",.", ";,", "\t."]),
    long=st.booleans(),
    size=st.integers(1, 6),
)
def test_a_table_is_the_same_in_any_format_and_block_size(tmp_path_factory, workbook, rows, form, marks, long, size):
    frame = pd.DataFrame(rows, columns=["时间", "风量", "si"]).assign(c=0.5)
    frame["时间"] = (pd.Timestamp("2024-03-12 20:00") + frame["时间"] * pd.Timedelta("30min")).dt.as_unit("us")
    written = frame.melt("时间", var_name="tag") if long else frame
    path = tmp_path_factory.getbasetemp() / "any"
    if form.startswith(".xls"):
        cells = [[time.to_pydatetime(), *("" if pd.isna(c) else c for c in rest)] for time, *rest in written.values]
        path = workbook({"Data": [list(written), *cells]}, form)
    elif form == "parquet":
        written.to_parquet(path, row_group_size=3)
    else:
        written.to_csv(path, sep=marks[0], decimal=marks[1], index=False, encoding=form, date_format="%d %b %Y %H:%M")
    expected = frame.set_index("时间").rename_axis("time").tz_localize("UTC").sort_index(kind="stable")
    with tiny_blocks(size):
        assert_frame_equal(read_table(path).values, expected, check_exact=True)


TIMES = st.sampled_from(
    [*(f"27/10/2024 0{clock}" for clock in ("1:50", "2:10", "2:40", "3:10")), "01/02/2024", "2024-10-27T01:00Z"] * 3
    + ["Total", "", "45364.5", "time"]
)
CELLS = st.sampled_from(["1", "2.5", "1.234", "", " 7 ", "Bad", "a", "b", "0", "192", '"3,5"', '"x\ny"', ' "1,5"'])


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    header=st.sampled_from(["time,a,b", "time,tag,value", "time,tag,value,quality"]),
    rows=st.lists(st.tuples(TIMES, st.lists(CELLS, min_size=2, max_size=3) | st.lists(CELLS, max_size=4)), max_size=10),
    size=st.integers(1, 3),
)
def test_values_notes_and_refusals_do_not_depend_on_the_block_size(tmp_path_factory, header, rows, size):
    path = tmp_path_factory.getbasetemp() / "untidy.csv"
    path.write_text("\n".join([header, "27/10/2024 01:00,4,5", *(",".join([time, *cells]) for time, cells in rows)]))
    whole = outcome(path)
    with tiny_blocks(size):
        assert outcome(path) == whole


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    reports=st.lists(st.sets(st.sampled_from("bcd")), min_size=12, max_size=12),
    direction=st.sampled_from([1, -1]),
    size=st.integers(1, 9),
)
def test_tags_that_seldom_report_follow_the_file_through_the_autumn_hour(tmp_path_factory, reports, direction, size):
    utc = pd.date_range("2024-10-26 23:00", periods=12, freq="20min", tz="UTC")
    rows = [(at, tag) for at, tags in enumerate(reports) for tag in ["a", *sorted(tags)]][::direction]
    path = tmp_path_factory.getbasetemp() / "autumn.csv"
    path.write_text("".join(f"{utc[at].tz_convert(BERLIN):%Y-%m-%d %H:%M},{tag},{at}\n" for at, tag in rows))
    with tiny_blocks(size):
        values = read_table(path, time_zone=BERLIN).values
    assert list(values.index) == list(utc)
    assert values.min(axis=1).tolist() == values.max(axis=1).tolist() == list(range(12))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.text("1234567.,,.-+e() %\u2212\u00a0\uff15", max_size=7), min_size=20, max_size=40))
def test_numbers_read_by_shape_are_those_read_one_by_one(cells):
    expected = [min(possible_numbers(cell).values(), key=abs, default=math.nan) for cell in cells]
    np.testing.assert_array_equal(parse_numbers(pa.array(cells))[0], expected)
