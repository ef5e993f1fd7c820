"""Encodings, workbooks and Parquet files, whole and damaged."""

import random
import struct
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt
from pandas.testing import assert_frame_equal

from tuyere.errors import InputError
from tuyere.plant.read_options import ReadOptions
from tuyere.tables import read_events, read_numbers, read_table
from tuyere.tables.formats import parquet
from tuyere.tables.formats import workbook as workbooks

A, B = pd.date_range("2024-03-13 23:00", periods=2, freq="h").to_pydatetime()
ROWS = [["time", "wind", "si"], [A, 5012.5, 0.45], [B, 4990, 1.234]]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])
EXPECTED = FRAME.set_index("time").tz_localize("UTC")


@pytest.mark.parametrize(
    ("heading", "encoding"),
    [
        *(
            (heading, "gbk")
            for heading in ("硅", "顶压", "风温(℃)", "T (°C)", "風量", "鐵水溫度,風量", "炉缸面积(㎡),风量")
        ),
        *((heading, "cp1252") for heading in ("°C", "T (°C)", "°", "Produção", "µS/cm", "Wind (m³/h),°C")),
        ("Расход дутья,Температура", "cp1251"),
        ("炉頂圧力,送風温度", "cp932"),
        *((heading, code) for heading in ("硅", "CO₂", "si") for code in ("utf-8", "utf-8-sig", "utf-16")),
    ],
)
def test_a_short_heading_shows_its_encoding(saved, heading, encoding):
    text = f"time,{heading}\r\n" + "".join(f"{A + n * timedelta(seconds=1)},{n}\r\n" for n in range(500))
    assert list(read_table(saved(text.encode(encoding))).values) == heading.split(",")


def test_an_encoding_that_is_not_unicode_is_named_and_can_be_given(saved):
    path = saved(f"time,Przepływ\n{A},1\n".encode("cp1250"))
    assert "give --encoding" in read_table(path).notes[0]
    table = read_table(path, options=ReadOptions(encoding="Windows-1250"))
    assert (list(table.values), table.notes) == (["Przepływ"], [])


@pytest.mark.parametrize(
    ("tag", "encoding"), [("T °C", "cp1252"), ("顶压", "gbk"), ("顶压", "utf-8"), ("顶压", "utf-16")]
)
def test_an_encoding_may_first_show_far_down_the_file(saved, tag, encoding):
    path = saved(("time,tag,value\n" + f"{A},si,1\n" * 50_000 + f"{B},{tag},2\n" * 3000).encode(encoding))
    assert read_table(path).values.count().to_dict() == {"si": 50_000, tag: 3000}


def test_a_change_of_encoding_is_refused(saved):
    with pytest.raises(InputError, match="does not keep to the encoding utf-8"):
        read_table(saved(("time,tag,°C\n" + f"{A},si,1\n" * 50_000).encode() + f"{B},°,1\n".encode("cp1252")))


SHEETS = {
    "date cells": ROWS,
    "away from the corner": [[], ["", "Shift report"], [], *(["", *row] for row in ROWS)],
    "text cells": [ROWS[0], ["13.03.2024 23:00", "5.012,5", "0,45"], [B, 4990, 1.234]],
    "serials": [ROWS[0], [45364.958333, 5012.5, 0.45], [45365, 4990, 1.234]],
    "filled down": [ROWS[0], [A - timedelta(milliseconds=5), 5012.5, 0.45], ROWS[2]],
    "date and clock": [["date", *ROWS[0]], [A.date(), time(23), 5012.5, 0.45], [B.date(), time(0), 4990, 1.234]],
    "no formats": [["date", *ROWS[0]], [45364, 23 / 24, 5012.5, 0.45], [45365, 0, 4990, 1.234]],
    "long": [["时间", "tag", "value"], *([row[0], ROWS[0][at], row[at]] for at in (1, 2) for row in ROWS[1:])],
}


@pytest.mark.parametrize(("form", "suffix"), [*((form, ".xlsx") for form in SHEETS), ("date and clock", ".xls")])
def test_a_sheet_gives_the_clean_result(workbook, form, suffix):
    assert_frame_equal(read_table(workbook({"Data": SHEETS[form]}, suffix)).values, EXPECTED)


def test_a_daily_report_with_a_merged_date_and_hour_24(workbook):
    def finish(book):
        sheet = book.worksheets()[0]
        day, clock = (book.add_format({"num_format": form}) for form in ("d-mmm", "h:mm"))
        sheet.merge_range("B3:B4", A.date(), day)
        sheet.write_column("C3", [23 / 24, 1], clock)

    rows = [[], ["", "日期", "时间", "wind", "si"], ["", "", "", 5012.5, 0.45], ["", "", "", 4990, 1.234]]
    assert_frame_equal(read_table(workbook({"日报": rows}, finish=finish)).values, EXPECTED)


def test_sheets_merge_and_those_with_no_table_are_counted(workbook):
    def finish(book):
        book.get_worksheet_by_name("Old").hide()
        book.get_worksheet_by_name("Lab").write_formula("B3", "=1/0", None, "#DIV/0!")
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=Blast!$B$2:$B$3"})
        book.add_chartsheet("Chart").set_chart(chart)

    sheets = {
        "Notes": [["Exported", date(2024, 4, 1)], ["By", "Li"]],
        "Tags": [["column", "unit", "most"], ["time", "UTC", ""], ["wind", "m³/min", 9000], ["top_co2", "%", 30]],
        "Blast": [row[:2] for row in ROWS],
        "Lab": [["time", "si"], [A + timedelta(minutes=9), 0.4], [B]],
        "Old": ROWS,
        "Empty": [],
    }
    table = read_table(path := workbook(sheets, finish=finish))
    assert table.values.fillna(0).to_dict("list") == {"wind": [5012.5, 0, 4990], "si": [0, 0.4, 0]}
    assert table.notes[0] == f"{path}, sheet Lab: skipped 1 cell with no good value in si (line 3: '#DIV/0!')"
    assert table.notes[-1] == f"{path}: skipped 5 sheets hidden or with no table: Notes, Tags, Old, Empty, Chart"


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"Good": ROWS, "Lab": [["time", "si"], ["01/02/2024", 1]]}, "sheet Lab: line 2.*--date-order"),
        ({"Good": ROWS, "Lab": [["time", "si"], ["1st of May", 1]]}, "sheet Lab: line 2.*is not a time"),
        ({"Lab": [["si"], [1]], "Empty": []}, "sheet Lab: no column holds times"),
        ({"One": [["words"]], "Two": [["si"], [1]]}, r"no visible sheet \(One, Two\) has a table"),
    ],
)
def test_a_doubtful_sheet_is_named(workbook, sheets, message):
    with pytest.raises(InputError, match=message):
        read_table(workbook(sheets))


def test_factors_and_events_find_their_sheets(workbook):
    log = [["start", "end", "event"], [A, B, "hanging"]]
    path = workbook({"Notes": [["Rows", 4]], "March": ROWS, "April": ROWS, "Log": log})
    assert read_numbers(path).values.to_dict("list") == {"wind": [5012.5, 4990] * 2, "si": [0.45, 1.234] * 2}
    (event,) = read_events(path).events
    assert (event.start, event.end, event.condition) == (*EXPECTED.index, "hanging")


def test_a_file_is_read_as_what_it_is(saved, workbook):
    tabs = saved(FRAME.to_csv(sep="\t", index=False).encode("utf-16"), "export.xls")
    for path in tabs, saved(workbook({"Data": ROWS}).read_bytes(), "a.csv"), saved(FRAME.to_parquet(), "a.xlsx"):
        assert_frame_equal(read_table(path).values, EXPECTED)


PARQUETS = {
    "local times": FRAME,
    "named index": FRAME.set_index("time"),
    "unnamed index with a zone": EXPECTED.tz_convert("Asia/Shanghai").rename_axis(None),
    "row numbers": FRAME.set_axis([7, 3]),
    "nanoseconds and float32": FRAME.astype({"time": "M8[ns]", "si": "float32"}),
    "decimals, lists and bytes": FRAME.assign(si=[Decimal("0.45"), Decimal("1.234")], a=[[1], [2]], b=b"\xff"),
    "date and clock": FRAME.assign(date=[A.date(), B.date()], time=[time(23), time(0)]),
    "date and duration": FRAME.assign(date=[A.date(), B.date()], time=[timedelta(hours=23), timedelta(0)]),
    "Unix time": FRAME.assign(time=[1710370800000, 1710374400000]),
    "text": FRAME.astype(str),
    "long": FRAME.melt("time", var_name="tag").astype({"tag": "category"}),
}


@pytest.mark.parametrize("form", PARQUETS)
def test_a_parquet_file_gives_the_clean_result(saved, form):
    assert_frame_equal(read_table(saved(PARQUETS[form].to_parquet())).values, EXPECTED, check_exact=True)


def test_a_zone_in_parquet_overrides_the_option(saved):
    assert_frame_equal(read_table(saved(EXPECTED.to_parquet()), time_zone="Europe/Berlin").values, EXPECTED)


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".parquet"])
def test_a_damaged_file_is_read_or_refused_in_one_line(saved, workbook, capfd, suffix):
    whole = FRAME.to_parquet() if suffix == ".parquet" else workbook({"Data": ROWS}, suffix).read_bytes()
    with pytest.raises(InputError, match=r"damaged.*; "):
        read_table(saved(whole[: len(whole) // 3]))
    rng = random.Random(0)
    for _ in range(100 if suffix == ".parquet" else 4):
        damaged = bytearray(whole)
        for at in rng.sample(range(4, min(len(whole), 2000)), 5):
            damaged[at] = rng.randrange(256)
        message = "read; "
        try:
            read_table(saved(bytes(damaged)))
        except InputError as error:
            message = str(error)
        assert "; " in message
        assert "\n" not in message
    assert capfd.readouterr().err == ""


def test_an_open_document_sheet(tmp_path):
    def cell(value):
        kind = {str: "string", datetime: "date"}.get(type(value), "float")
        name = "value" if kind == "float" else f"{kind}-value"
        return f'<table:table-cell office:value-type="{kind}" office:{name}="{str(value).replace(" ", "T")}"/>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    assert_frame_equal(read_table(tmp_path / "a.ods").values, EXPECTED)


def percent_xls(path):
    book = xlwt.Workbook()
    book.add_sheet("Empty")
    sheet = book.add_sheet("Data")
    for column, (heading, cell, form) in enumerate(
        [("time", str(A), "@"), ("a", 0.45, "0%"), ("b", 0.45, "0.0 %"), ("c", 0.45, '0.00"%"')], 1
    ):
        sheet.write(1, column, heading)
        sheet.write(2, column, cell, xlwt.easyxf(num_format_str=form))
    book.save(path)


def percent_ods(path):
    def row(*cells):
        written = "".join(f"<table:table-cell {each}/>" for each in ("", *cells))
        return f"<table:table-row>{written}</table:table-row>"

    words = [f'office:value-type="string" office:string-value="{word}"' for word in ("time", "a", "b", "c", A)]
    share = 'office:value-type="percentage" office:value="0.45" table:number-columns-repeated="2"'
    rows = row(*words[:4]) + row(words[4], share, 'office:value-type="float" office:value="0.45"')
    names = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table"))
    gap = '<table:table-row table:number-rows-repeated="3"><table:table-cell/></table:table-row>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="Data">{gap}{rows}</table:table>'
        archive.writestr("content.xml", f"<office:document-content {names}>{table}</office:document-content>")


def percent_xlsb(path):
    def record(kind, data=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(data)]) + data

    def text(word):
        return struct.pack("<I", len(word)) + word.encode("utf-16-le")

    def row(number, *cells):
        parts = (
            record(6, struct.pack("<II", at, 0) + text(cell))
            if isinstance(cell, str)
            else record(5, struct.pack("<IId", at, *cell))
            for at, cell in enumerate(cells, 1)
        )
        return record(0, struct.pack("<I13x", number)) + b"".join(parts)

    formats = record(615, struct.pack("<I", 1)) + record(44, struct.pack("<H", 164) + text("0.0%")) + record(616)
    styles = b"".join(record(47, struct.pack("<HH12x", 0, number)) for number in (0, 9, 164))
    cells = row(1, "time", "a", "b", "c") + row(2, str(A), (1, 0.45), (2, 0.45), (0, 0.45))
    link = '<Relationship Id="rId1" Target="worksheets/sheet1.bin" Type="http://x/relationships/worksheet"/>'
    with zipfile.ZipFile(path, "w") as archive:
        book = '<Relationship Id="rId1" Target="xl/workbook.bin" Type="http://x/relationships/officeDocument"/>'
        archive.writestr("_rels/.rels", f"<Relationships>{book}</Relationships>")
        archive.writestr("xl/_rels/workbook.bin.rels", f"<Relationships>{link}</Relationships>")
        archive.writestr(
            "xl/workbook.bin", record(156, bytes(8) + text("rId1") + text("Data")) + record(144) + record(132)
        )
        archive.writestr("xl/styles.bin", formats + record(617, struct.pack("<I", 3)) + styles + record(618))
        size = record(148, struct.pack("<4I", 1, 2, 1, 4))
        archive.writestr(
            "xl/worksheets/sheet1.bin", record(129) + size + record(145) + cells + record(146) + record(130)
        )


@pytest.mark.parametrize("write", [percent_xls, percent_ods, percent_xlsb])
def test_a_percentage_is_read_as_it_shows_in_every_format(tmp_path, write):
    write(tmp_path / "book")
    assert read_table(tmp_path / "book").values.to_dict("list") == {"a": [45], "b": [45], "c": [0.45]}


def test_an_archive_is_no_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", FRAME.to_csv())
    with pytest.raises(InputError, match="some other kind of file"):
        read_table(tmp_path / "a.zip")


def test_a_cell_in_the_far_corner_of_a_sheet_is_refused(workbook):
    path = workbook({"Data": ROWS}, finish=lambda book: book.worksheets()[0].write("XFD1048576", 1))
    with pytest.raises(InputError, match="delete any cells far from its tables"):
        read_table(path)


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (workbooks, "MAX_WORKBOOK_BYTES"),
        (workbooks, "MAX_UNPACKED_BYTES"),
        (parquet, "MAX_UNPACKED_BYTES"),
        (parquet, "MAX_GROUP_BYTES"),
    ],
)
def test_expansion_limits(saved, workbook, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 10)
    with pytest.raises(InputError, match=r"over .*; split"):
        read_table(saved(FRAME.to_parquet()) if module is parquet else workbook({"Data": ROWS}))


def test_too_many_columns_in_parquet(tmp_path):
    pq.write_table(pa.table({"time": [A]} | {f"c{n}": [1.0] for n in range(2001)}), tmp_path / "a.parquet")
    with pytest.raises(InputError, match="over 2000 columns"):
        read_table(tmp_path / "a.parquet")
