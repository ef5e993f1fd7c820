"""The layouts that historians and dashboards export, with invented values."""

import random
from pathlib import Path

import pandas as pd
import pytest

from tuyere.errors import InputError
from tuyere.plant.read_options import ReadOptions
from tuyere.tables import read_numbers, read_table
from tuyere.tables.formats import text
from tuyere.tables.layout import sample

EXPORTS = Path(__file__).with_name("exports")
A, B, C = (f"2024-05-14 08:0{minute}:00" for minute in range(3))
WIND = [4210.5, 4225, 4198]
PRESS = [352.4, 353.1, 351.8]


def series(table):
    return {name: column.dropna().tolist() for name, column in table.values.items()}


def long_csv(header, row, good="", bad=None, *, by_tag=False, jitter=False, names=("wind", "press")):
    """Two series. With a `bad` code, each also has a wrong value that is marked with it."""
    rows = []
    for minute in range(3 if bad is None else 4):
        for number, values in enumerate((WIND, PRESS)):
            time = pd.Timestamp(A) + pd.Timedelta(minutes=minute, seconds=7 * number * jitter)
            value, code = (values[minute], good) if minute < 3 else (9999, bad)
            cells = {"t": time, "ms": time.value // 10**6, "n": names[number], "id": number + 1, "v": value, "q": code}
            rows.append((number * by_tag, row.format(**cells, row=len(rows) + 1)))
    return "\n".join([header, *(line for _, line in sorted(rows, key=lambda each: each[0]))]).lstrip("\n") + "\n"


def stacked_csv(title, row="{t},{v}"):
    blocks = (
        title.format(n=name) + "".join(row.format(t=t, v=v) + "\n" for t, v in zip((A, B, C), values, strict=True))
        for name, values in (("wind", WIND), ("press", PRESS))
    )
    return "\n".join(blocks)


def paired_csv(header, row="{t},{w},{u},{p}"):
    rows = (row.format(t=t, u=t[:-1] + "7", w=w, p=p) for t, w, p in zip((A, B, C), WIND, PRESS, strict=True))
    return "\n".join([header, *rows]).lstrip("\n") + "\n"


NAMED = {
    "PI archive": long_csv("tag,time,value,status,questionable,annotated", "{n},{t},{v},{q},0,0", 0, -248),
    "PI Web API": long_csv(
        "Name,Timestamp,Value,Good,Questionable,Substituted", "{n},{t},{v},{q},False,False", True, False
    ),
    "PI questionable": long_csv("Name,Timestamp,Value,Good,Questionable", "{n},{t},{v},True,{q}", False, True),
    "Wonderware": long_csv("DateTime,TagName,Value,vValue,Quality,QualityDetail", "{t},{n},{v},{v},{q},192", 0, 1),
    "IP.21": long_csv("NAME,IP_TREND_TIME,IP_TREND_VALUE,IP_TREND_QSTATUS", "{n},{t},{v},{q}", "Good", "Suspect"),
    "FactoryTalk": long_csv("DateAndTime,Millitm,TagName,Val,Status,Marker", "{t},0,{n},{v},{q},", "", "S"),
    "WinCC": long_csv("ValueName;Timestamp;RealValue;Quality;Flags", "{n};{t};{v};{q};8392704", "0x80", "0x4C"),
    "Proficy raw": long_csv(
        "Tagname,TimeStamp,Value,DataQuality", "{n},{t},{v},{q}", "Good NonSpecific", "Bad OffScan"
    ),
    "Proficy interpolated": long_csv("Tagname,TimeStamp,Value,Quality", "{n},{t},{v},{q}", 100, 0),
    "PHD": long_csv("Tag,Timestamp,Value,Confidence", "{n},{t},{v},{q}", 100, -1),
    "OPC HDA": long_csv("ItemID,Timestamp,Value,Quality", "{n},{t},{v},{q}", 262336, 262144),
    "OPC UA": long_csv("NodeId,SourceTimestamp,Value,StatusCode", "{n},{t},{v},{q}", 0, 2156724224),
    "Kepware": long_csv("id,_NAME,_NUMERICID,_VALUE,_TIMESTAMP,_QUALITY", "{row},{n},0,{v},{t},{q}", 192, 0),
    "Canary": long_csv("Tag Path,Time,Value,Quality", "{n},{t},{v},{q}", 192, 32768, by_tag=True, jitter=True),
    "DeltaV": long_csv(
        "Tag,Timestamp,Value,Parameter Status,Collection Status", "{n},{t},{v},{q},Good", "GoodCascade", "Bad"
    ),
    "Timestream": long_csv(
        "region,measure_name,time,measure_value::bigint,measure_value::double", "north,{n},{t},,{v}", by_tag=True
    ),
    "Prometheus": long_csv("__name__,instance,job,timestamp,value", "{n},plc1,furnace,{ms},{v}"),
    "Russian": long_csv("Время;Параметр;Значение;Качество", "{t};{n};{v};{q}", 192, 24),
    "unknown headings": long_csv("Czas;Punkt;Pomiar", "{t};{n};{v}"),
    "unknown headings, by tag": long_csv("Czas;Punkt;Pomiar", "{t};{n};{v}", by_tag=True),
    "unknown headings, own times": long_csv("Czas;Punkt;Pomiar", "{t};{n};{v}", jitter=True),
    "WinCC's Güte": paired_csv("Zeit;wind;Güte;press;Güte", "{t};{w};192;{p};192") + f"{C};0;0;0;24\n",
    "quality before the name": paired_csv("time,wind,press,Q_wind,Q_press", "{t},{w},{p},192,192") + f"{C},0,0,0,24\n",
    "row numbers": long_csv("Lp;Czas;Punkt;Pomiar", "{row};{t};{n};{v}"),
    "a tag headed like a remark": long_csv("time,UserTag,Value", "{t},{n},{v}", jitter=True),
    "quality in a comment": long_csv("time,tag,value,comment", "{t},{n},{v},{q}", "", "Comm Fail"),
    "quality in braces": long_csv("time,tag,value,status", "{t},{n},{v},{q}", "{ok}", "{fault}"),
    "null for good": long_csv("time,tag,value,status", "{t},{n},{v},{q}", "NULL", "Bad"),
    "failed validation": long_csv("time,tag,value,quality", "{t},{n},{v},{q}", "Valid", "Validation failed"),
    "an alarm's state": long_csv("time,tag,value,state", "{t},{n},{v},Normal").replace("4225,Normal", "4225,High"),
    "Kepware gateway": long_csv("t,id,v,q", "{ms},{n},{v},{q}", "true", "false"),
    "unknown heading over words": long_csv("Czas;Punkt;Pomiar;Jakość", "{t};{n};{v};{q}", "Good", "Bad"),
    "unknown heading over OPC codes": long_csv("Czas;Punkt;Pomiar;Jakość", "{t};{n};{v};{q}", 192, 8),
    "with a start and an end": long_csv("Tag,Start Time,Value,End Time,Count", "{n},{t},{v},{t},60"),
    "with a description": long_csv("time,about,tag,value", "{t},the {n},{n},{v}"),
    "no header": long_csv("", "{t},{n},{v},{q}", "Good", "Bad", by_tag=True),
    "tag written once": f"tag,time,value\nwind,{A},4210.5\n,{B},4225\n,{C},4198\n"
    f"press,{A},352.4\n,{B},353.1\n,{C},351.8\n",
    "blocks under details": stacked_csv("Tag: {n}\nExported by: Li\nTime,Value\n"),
    "blocks under details in cells": stacked_csv("Tag Name,{n}\nTime,Value,Quality\n", "{t},{v},Good"),
    "blocks under titles": stacked_csv("{n}\nRaw data\nTime,Value\n").replace("wind\nRaw data", "Raw data\nwind"),
    "blocks with no header": stacked_csv("[{n}]\n"),
    "blocks with own headers": stacked_csv("Time,{n}\n"),
    "pairs": paired_csv("Time,wind,Time,press"),
    "pairs numbered": paired_csv("Time1,wind,Time2,press"),
    "pairs under names": paired_csv("wind,,press,"),
    "pairs, value first": paired_csv("wind,Time,press,Time", "{w},{t},{p},{u}"),
    "pairs with names in rows": paired_csv("Tag,Time,Value,Tag,Time,Value", "wind,{t},{w},press,{u},{p}"),
    "pairs of dates and clocks": paired_csv("Date,Time,wind,Date,Time,press").replace(" ", ","),
    "pairs of unequal length": paired_csv("Time,wind,Time,press") + f",,{C[:-2]}59,Bad\n",
    "triples": paired_csv("Time,wind,Quality,Time,press,Quality", "{t},{w},192,{u},{p},192") + f"{C},0,24,{C},0,0\n",
    "wide with codes": paired_csv("time,wind,wind_quality,press,press_quality", "{t},{w},192,{p},216")
    + f"{C},0,0,0,24\n",
    "wide with words": paired_csv("time,wind,Q,press,Q", "{t},{w},Good,{p},Good") + f"{C},0,Bad,0,Comm Fail\n",
    "wide with letters": paired_csv("time,wind,Sts_wind,press,Sts_press", "{t},{w},,{p},").replace("Sts_", "Status_")
    + f"{C},0,E,0,U\n",
    "wide with flags": paired_csv("time,wind,wind_Q,press,press_Q", "{t},{w},192,{p},192") + f"{C},0,0,0,8\n",
    "FactoryTalk wide": paired_csv("Time,wind,Sts_00,press,Sts_01", "{t},{w},,{p},") + f"{C},0,U,0,E\n",
    "Unix time under another heading": long_csv("probe name,clock,v", "{n},{ms},{v}", jitter=True),
    "units in cells": paired_csv("time,wind,press", "{t},{w} Nm3/min,{p}kPa"),
    "units in a long table": long_csv("time,tag,value", "{t},{n},{v} m³/h"),
}
# Here the names come from several cells, or are numbers.
OTHER_NAMES = {
    "Ignition": (
        long_csv(
            "tagid,intvalue,floatvalue,stringvalue,dataintegrity,t_stamp",
            "{id},NULL,{v},NULL,{q},{ms}",
            192,
            0,
            jitter=True,
        ),
        ["1", "2"],
    ),
    "WinCC ids": (long_csv("ValueID,Timestamp,RealValue,Quality", "{id},{t},{v},{q}", 128, 0, by_tag=True), ["1", "2"]),
    "unknown ids": (long_csv("Czas;Punkt;Pomiar", "{t};{id};{v}", by_tag=True), ["1", "2"]),
    "unknown ids, own times": (long_csv("Czas;Punkt;Pomiar", "{t};{id};{v}", jitter=True), ["1", "2"]),
    "InfluxDB 1": (
        long_csv("name,tags,time,value", "bf,probe={n},{ms}000000,{v}"),
        ["bf.probe=wind", "bf.probe=press"],
    ),
    "InfluxDB 2": (
        long_csv(",result,table,_time,_value,_field,_measurement,probe", ",,{id},{t},{v},pv,bf,{n}", by_tag=True),
        ["pv.wind", "pv.press"],
    ),
    "two furnaces": (long_csv("time,furnace,blast_volume", "{t},{id},{v}"), ["1.blast_volume", "2.blast_volume"]),
    "two furnaces, own times": (long_csv("time,bf,tag,value", "{t},{id},wind,{v}", jitter=True), ["1.wind", "2.wind"]),
    "WinCC trends": (paired_csv("wind Time,wind ValueY,press Time,press ValueY"), ["wind ValueY", "press ValueY"]),
    "Kepware wide": (
        paired_csv("a_VALUE,a_TIMESTAMP,a_QUALITY,b_VALUE,b_TIMESTAMP,b_QUALITY", "{w},{t},192,{p},{u},192"),
        ["a_VALUE", "b_VALUE"],
    ),
    "Kepware wide, with ids": (
        paired_csv("id,w_NUMERICID,w_VALUE,w_TIMESTAMP,hb_NUMERICID,hb_VALUE,hb_TIMESTAMP", "1,0,{w},{t},0,{p},{u}"),
        ["w_VALUE", "hb_VALUE"],
    ),
    "pairs of two levels": (paired_csv("wind,,press,\nTime,Value,Time,Value"), ["wind Value", "press Value"]),
    "pairs with no header": (paired_csv(""), ["export_1", "export_2"]),
}
CASES = {name: (content, ["wind", "press"]) for name, content in NAMED.items()} | OTHER_NAMES


@pytest.mark.parametrize("characters", [40, 2**20])
@pytest.mark.parametrize("layout", CASES)
def test_series_stay_apart_and_bad_values_are_dropped(saved, monkeypatch, layout, characters):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", characters)
    content, names = CASES[layout]
    assert series(read_table(saved(content))) == dict(zip(names, (WIND, PRESS), strict=True))


@pytest.mark.parametrize("expected", sorted(EXPORTS.glob("*.expected.csv")), ids=lambda path: path.name)
def test_saved_exports(expected):
    (path,) = set(EXPORTS.glob(expected.name.replace("expected.csv", "*"))) - {expected}
    options = ReadOptions(good_quality="STATUS=0" if "ip21" in path.name else None)
    right = pd.read_csv(expected, parse_dates=["time"]).groupby("tag")
    found = read_table(path, options=options).values
    assert sorted(list(column.dropna().items()) for _, column in found.items()) == sorted(
        list(zip(rows["time"], rows["value"], strict=True)) for _, rows in right
    )


@pytest.mark.parametrize(
    ("content", "option", "given"),
    [
        (long_csv("NAME,TS,VALUE,STATUS", "{n},{t},{v},{q}", 0, 2), '--good-quality "STATUS=CODE"', "status=0"),
        (long_csv("time,tag,value,quality", "{t},{n},{v},{q}", 1, 0), '--good-quality "quality=CODE"', 1),
        (long_csv("time,tag,value,quality", "{t},{n},{v},{q}", 3, 0), '--good-quality "quality=CODE"', "3"),
        (long_csv("time,tag,value,QF", "{t},{n},{v},{q}", 0, 1), '--good-quality "QF=CODE"', "QF=0"),
        (
            long_csv("time,tag,value,Stan", "{t},{n},{v},{q}", "Dobry", "Zły"),
            '--good-quality "Stan=CODE"',
            "Stan=Dobry",
        ),
        (long_csv("Czas;Punkt;Pomiar;Kod", "{t};{n};{v};{q}", 5, 6), '--good-quality "Kod=CODE"', "5"),
        (long_csv("time,tag,value,status", "{t},{n},{v},{q}", "Dobry", "Zły"), '--good-quality "status=CODE"', "Dobry"),
        (
            paired_csv("time,wind,wind status,press,press status", "{t},{w},0,{p},0") + f"{C},0,2,0,1\n",
            '--good-quality "wind status=CODE"',
            "* status=0",
        ),
    ],
)
def test_unknown_codes_are_refused_until_the_option_settles_them(saved, content, option, given):
    with pytest.raises(InputError, match=option):
        read_table(saved(content))
    assert series(read_table(saved(content), options=ReadOptions(good_quality=given))) == {"wind": WIND, "press": PRESS}


def test_a_column_can_be_said_not_to_be_of_quality(saved):
    path = saved(f"time,pump,pump status\n{A},5,1\n{B},0,0\n{C},5,1\n")
    table = read_table(path, options=ReadOptions(good_quality="pump status=*"))
    assert series(table) == {"pump": [5, 0, 5], "pump status": [1, 0, 1]}


def test_an_unknown_word_among_good_ones_is_dropped_and_named(saved):
    table = read_table(saved(long_csv("time,tag,value,status", "{t},{n},{v},{q}", "Good", "Calibrating")))
    assert series(table) == {"wind": WIND, "press": PRESS}
    assert "took calibrating under 'status' as not good" in table.notes[0]


@pytest.mark.parametrize("content", ["time,value\n" + stacked_csv(""), long_csv("time,value", "{t},{v}")])
def test_series_with_no_names_are_refused(saved, content):
    path = saved(content)
    with pytest.raises(InputError, match="--tag-column none"):
        read_table(path)
    assert len(read_table(path, options=ReadOptions(tag_column="none")).values) == 6


def test_pairs_stay_apart_when_the_option_makes_tables_wide(saved):
    table = read_table(saved(paired_csv("Time,wind,Time,press")), options=ReadOptions(tag_column="none"))
    assert series(table) == {"wind": WIND, "press": PRESS}


def test_the_options_choose_the_columns(saved):
    path = saved(long_csv("time,shift,low,high", "{t},{n},0.5,{v}"))
    options = ReadOptions(tag_column="Shift", value_column="high")
    assert series(read_table(path, options=options)) == {"wind": WIND, "press": PRESS}
    assert list(read_numbers(path, options).values) == ["wind", "press"]


@pytest.mark.parametrize("value_column", [None, "value"])
@pytest.mark.parametrize(
    "content",
    [
        f"Tag: 101\ntime,value\n{A},1.5\n{B},2.5\nTag: 102\ntime,value\n{A},7.5\n{B},8.5\n",
        long_csv("time,tag,value", "{t},{n},{v}"),
    ],
    ids=["numeric block titles", "long table"],
)
def test_a_tag_column_that_leaves_no_values_is_refused(saved, content, value_column):
    path = saved(content)
    assert len(read_table(path).values.columns) == 2
    with pytest.raises(InputError, match="--tag-column value leaves no column of values"):
        read_table(path, options=ReadOptions(tag_column="value", value_column=value_column))


def test_each_column_of_values_of_each_series_is_a_tag(saved):
    path = saved(long_csv("time,device,flow,level", "{t},{n},{v},1.5", names=("a", "b")))
    assert series(read_table(path)) == {"a.flow": WIND, "b.flow": PRESS, "a.level": [1.5] * 3, "b.level": [1.5] * 3}


def test_a_sheet_for_each_tag(workbook):
    sheets = {"wind": [["Time", "Value"], [A, 4210]], "press": [["Time", "Value"], [A, 352]]}
    assert series(read_table(workbook(sheets))) == {"wind Value": [4210], "press Value": [352]}


def test_milliseconds_in_their_own_column_are_part_of_the_time(saved):
    values = read_table(saved(f"Time,Milliseconds,wind\n{A},100,1\n{A},600,2\n")).values
    assert (list(values), list(values.index.microsecond)) == (["wind"], [100_000, 600_000])


@pytest.mark.parametrize(
    "content",
    [
        f"time,taphole,si,s\n{A},1,0.4,0.02\n{A},2,0.5,0.03\n{B},1,0.6,0.02\n{B},2,0.7,0.04\n",
        f"time,Stichloch,hot_metal_si\n{A},Nord,0.4\n{A},Süd,0.5\n{B},Nord,0.6\n{B},Süd,0.7\n",
        f"时间,铁水温度,铁口编号\n{A},1500,铁口1\n{A},1480,铁口3\n{B},1510,铁口1\n{C},1490,铁口3\n",
        f"time,no,si\n{A},101,0.4\n{A},102,0.5\n{B},103,0.6\n{B},104,0.7\n",
        f"time,wind,stove\n{A},4210,1\n{A},4220,1\n{B},4230,2\n{B},4240,2\n",
        f"time,wind,Status\n{A},4210,on blast\n{B},4220,on blast\n{C},3,off blast\n{C[:-2]}30,2,off blast\n",
        f"time,wind,top,state\n{A},1,5,normal\n{B},2,6,hanging\n{C},3,7,normal\n{C[:-2]}30,4,8,normal\n",
        f"time,wind,stove status,coke quality\n{A},1,1,61.5\n{B},2,2,62\n{C},3,1,63\n{C[:-2]}30,4,3,62\n",
        "time,wind\n2024-10-27 02:00,1\n2024-10-27 02:30,2\n2024-10-27 02:00,3\n2024-10-27 02:30,4\n",
    ],
)
def test_a_wide_table_may_repeat_its_times(saved, content):
    values = read_table(saved(content)).values
    assert set(values) <= set(content.split("\n")[0].split(","))
    assert values.count().tolist() == [4] * values.shape[1]


@pytest.mark.parametrize("seed", range(12))
def test_any_long_table_reads_as_its_wide_form(saved, monkeypatch, seed):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 5000)
    monkeypatch.setattr(sample, "MAX_ROWS", 300)
    rng = random.Random(seed)
    labels = [str(7 * n) if seed % 2 else f"P{n}" for n in range(1, rng.randint(3, 9))]
    rows = pd.DataFrame(
        (time, label, round(rng.gauss(100, 5), 2))
        for label in labels
        for time in pd.date_range(A, periods=250, freq="17min")
        if rng.random() < 0.9
    ).set_axis(["aika", "kohde", "lukema"], axis=1)
    order = [rows, rows.sort_values("aika"), rows.sample(frac=1, random_state=seed)][seed % 3]
    table = read_table(saved(order[rng.sample(list(rows), 3)].to_csv(index=False)))
    assert series(table) == {label: own["lukema"].tolist() for label, own in rows.groupby("kohde")}


@pytest.mark.parametrize("seed", range(12))
def test_series_with_like_values_and_their_own_times_stay_apart(saved, monkeypatch, seed):
    monkeypatch.setattr(sample, "MAX_ROWS", 200)
    rng = random.Random(seed)
    periods = {str(11 + n) if seed % 2 else f"TE{n}": rng.choice([1, 1, 5, 20]) for n in range(rng.randint(2, 4))}
    rows = pd.DataFrame(
        (pd.Timestamp(A) + pd.Timedelta(minutes=minute, seconds=7 * n), label, round(rng.gauss(100, 5), 2))
        for n, (label, period) in enumerate(periods.items())
        for minute in range(0, 300, period)
    ).set_axis(["aika", "kohde", "lukema"], axis=1)
    table = read_table(saved((rows if seed % 4 < 2 else rows.sort_values("aika")).to_csv(index=False)))
    assert series(table) == {label: own["lukema"].tolist() for label, own in rows.groupby("kohde")}


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("value,Stan", "Dobry", "Zły"),
        ("value,qf", "0", "8"),
        ("value,Status", "Online", "Offline"),
        ("flow,flow status", "Normal", "Frozen"),
        ("flow,Kod", "192", "8"),
        ("flow,Info", "fine", "Uncertain"),
    ],
)
def test_unknown_codes_beside_one_series_are_neither_its_names_nor_good(saved, header, good, bad):
    rows = (f"{A[:-4]}{minute}:00,{f'9999,{bad}' if minute == 4 else f'{minute}.5,{good}'}\n" for minute in range(9))
    path = saved(f"time,{header}\n{''.join(rows)}")
    value, codes = header.split(",")
    with pytest.raises(InputError, match=f'--good-quality "{codes}=CODE"'):
        read_table(path)
    table = read_table(path, options=ReadOptions(good_quality=f"{codes}={good}"))
    assert series(table) == {value: [minute + 0.5 for minute in range(9) if minute != 4]}


def test_hours_and_stoves_that_cycle_name_no_series(saved):
    times = pd.date_range(A, periods=300, freq="h", name="time")
    rows = pd.DataFrame(
        {"PT1": [100 + n % 7 / 2 for n in range(300)], "hr": times.hour, "stove": [*"ABC"] * 100}, times
    )
    assert list(read_table(saved(rows.drop(times[[5, 50]]).to_csv())).values) == ["PT1", "hr"]


def test_cells_in_several_units_are_brought_to_the_first(saved):
    table = read_table(saved(f"time,press\n{A},950 kPa\n{B},1.05 MPa\n"))
    assert (series(table), table.units) == ({"press": [950, 1050]}, {"press": "kPa"})


@pytest.mark.parametrize(("cell", "cause"), [("4.21 K", "shortened number"), ("5 °C", "another unit")])
def test_cells_in_doubtful_units_are_refused(saved, cell, cause):
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        read_table(saved(f"time,press\n{A},950 kPa\n{B},{cell}\n"))
