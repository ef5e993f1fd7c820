"""The watched folder."""

import os
import shutil

import pytest
import xlsxwriter

from sources.rig import at
from support import DAY, START
from tuyere import tables
from tuyere.messages.blocks import unstack
from tuyere.messages.tapholes import is_by_taphole

HEAD = "time,blast_pressure,coke_charged\n"
LINES = [f"2024-03-01 00:00:0{n},{380 + n},{20 + n}\n" for n in range(6)]
PRESSURES = {n: 380 + n for n in range(6)}
CHARGES = [(n, 20 + n) for n in range(6)]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "drop").mkdir()
    return tmp_path / "drop"


@pytest.fixture
def watched(rig, folder):
    def make(**more):
        source = rig(kind="folder", path=folder, **more)
        clock = iter(range(100, 100_000, 5))
        source.wait = lambda seconds: [m for _ in range(seconds // 5) for m in source.poll(at(next(clock)))]
        return source

    return make


@pytest.mark.embedded
def test_a_files_rows_go_on_the_log_together(folder, watched):
    source = watched()
    (folder / "shift.csv").write_text("".join([HEAD, *LINES]))
    source.wait(120)
    assert source.readings("blast_pressure") == PRESSURES
    assert source.stores.log.last_position() == 2  # a block of records, and one of readings


def test_a_file_that_is_still_being_written_is_imported_once_and_whole(folder, watched):
    source = watched()
    with (folder / "shift.csv").open("w") as file:
        assert source.wait(120) == []  # made, but empty
        for part in HEAD, *LINES[:5]:
            file.write(part)
            file.flush()
            assert source.wait(10) == []
        file.write(LINES[5][:-6])  # 385 as 38, and a long pause
        file.flush()
        assert source.wait(55) == []
        file.write(LINES[5][-6:])
    assert len(source.wait(120)) == 12
    assert (source.readings("blast_pressure"), source.records("coke_charged")) == (PRESSURES, CHARGES)
    assert source.notes == []


def test_a_file_that_changes_while_it_is_read_waits(folder, watched, monkeypatch):
    path = folder / "shift.csv"
    source = watched()
    read = tables.open_history
    path.write_text(HEAD + LINES[0])

    def grows(*arguments, **options):
        table = read(*arguments, **options)
        path.write_text(HEAD + "".join(LINES))
        monkeypatch.undo()
        return table

    monkeypatch.setattr(tables, "open_history", grows)
    assert len(source.wait(60)) == 12


def test_a_file_that_is_dropped_twice_is_imported_once_even_across_a_restart(folder, watched):
    source = watched()
    path = folder / "shift.csv"
    path.write_text(HEAD + "".join(LINES))
    shutil.copy(path, folder / "shift (1).csv")
    assert len(source.wait(20)) == 12

    source.restart()
    os.utime(path, (1, 1))
    shutil.copy(path, folder / "Copy of shift.CSV")
    assert source.wait(60) == []
    path.unlink()
    source.wait(10)
    shutil.copy(folder / "shift (1).csv", path)
    assert source.wait(60) == []
    assert source.records("coke_charged") == CHARGES


def test_an_edit_replaces_values_and_so_does_undoing_it(folder, watched):
    source = watched()
    path = folder / "shift.csv"
    for charge in 20, 2000, 20:
        path.write_text(f"{HEAD}2024-03-01 00:00:00,380,{charge}\n")
        source.wait(20)
        assert source.records("coke_charged") == [(0, charge)]


def test_a_last_line_with_no_end_is_taken_in_time(folder, watched):
    (folder / "shift.csv").write_text(HEAD + "".join(LINES).rstrip())
    assert len(watched().wait(70)) == 12


def test_files_of_different_tags_are_merged_by_time_and_do_not_replace_each_other(folder, watched):
    source = watched(tags={"Si %": "hot_metal_si"}, time_zone="Asia/Shanghai")
    times = [f"2024-03-01 08:00:0{n}" for n in range(3)]
    for name in "top_pressure", "blast_pressure", "hot_metal_temperature":
        (folder / f"{name}.csv").write_text("".join(f"{time};200\n" for time in times), encoding="utf-16")
        assert source.wait(5) == []
    with xlsxwriter.Workbook(folder / "lab.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([["Time", "Si %"], *([time, 0.4] for time in times)]):
            sheet.write_row(row, 0, cells)
    readings = [message.time for message in source.wait(30) if message.type == "readings"]
    assert readings == [at(n) for n in (0, 0, 1, 1, 2, 2)]
    assert source.records("hot_metal_si") == [(n, 0.4) for n in range(3)]
    assert source.records("hot_metal_temperature") == [(n, 200) for n in range(3)]


@pytest.mark.parametrize(
    ("name", "last_line", "why"),
    [
        ("late-error.csv", "2024-02-30 00:00:00,1,1\n", "2024-02-30"),
        ("future.csv", f"{START + 9 * DAY:%Y-%m-%d %H:%M},1,1\n", "in the future"),
        ("half.xlsx", "", "half.xlsx"),
    ],
)
def test_a_bad_file_is_refused_whole_and_once_and_holds_up_no_other(folder, watched, name, last_line, why):
    source = watched()
    (folder / name).write_bytes(f"{HEAD}2024-02-01 00:00:00,1,1\n{last_line}".encode() if last_line else b"PK\3\4\0")
    (folder / "good.csv").write_text(HEAD + "".join(LINES))
    source.wait(100)
    assert source.readings("blast_pressure") == PRESSURES
    [note] = source.notes
    assert note.startswith("not imported")
    assert why in note


def test_a_refused_file_is_imported_once_it_is_corrected(folder, watched):
    source = watched()
    path = folder / "shift.csv"
    path.write_text("time,blast_pressure\n01/02/2024 00:00,380\n")
    assert source.wait(20) == []
    assert "date_order" in source.notes[0]
    path.write_text("time,blast_pressure\n2024-02-01 00:00,380\n")
    assert len(source.wait(20)) == 1


def test_a_refusal_names_the_key_that_settles_it(folder, watched):
    rows = "2024-02-01 00:00,Größe,380,0\n2024-02-01 00:01,Größe,0,2\n"
    (folder / "shift.csv").write_text(f"time,tag,value,STATUS\n{rows}", encoding="cp1252")
    source = watched()
    assert source.wait(20) == []
    assert 'give good_quality = "STATUS=CODE"' in source.notes[0]
    source = watched(good_quality="STATUS=0", encoding="cp1252", tags={"Größe": "blast_pressure"})
    assert [message.values for message in source.wait(20)] == [{"blast_pressure": 380}]


def test_only_tables_that_match_are_read_and_nothing_is_changed(folder, watched):
    for name in "BF1-a.csv", "~$BF1-a.csv", ".bf1-b.csv", "bf1-c.csv.part", "bf2-a.csv", "bf1.pdf":
        (folder / name).write_text(f"{HEAD}2024-03-01 00:00:0{len(name) % 10},1,1\n")
    (folder / "bf1-old.csv").mkdir()
    before = {path: path.stat().st_mtime_ns for path in folder.iterdir()}
    source = watched(pattern="*bf1*")
    source.wait(30)
    assert (source.readings("blast_pressure"), source.notes) == ({9: 1}, [])
    assert {path: path.stat().st_mtime_ns for path in folder.iterdir()} == before


def test_a_share_that_goes_away_is_a_failure_and_nothing_is_imported_again(folder, watched):
    source = watched()
    (folder / "shift.csv").write_text(HEAD + "".join(LINES))
    source.wait(20)
    folder.rename(folder.with_name("away"))
    source.poll(at(130), fails=True)
    assert "cannot be listed" in source.problem
    folder.with_name("away").rename(folder)
    assert source.wait(30) == []


def test_a_backfill_of_the_folder_goes_past_a_file_that_is_no_table(folder, watched):
    (folder / "readme.txt").write_text("Drop the shift reports here.\n")
    (folder / "shift.csv").write_text(HEAD + "".join(LINES))
    batches = [batch for _, batch in watched().source.history(START - DAY, START + DAY)]
    assert sum(len(list(unstack(batch.messages))) for batch in batches) == 12
    assert "readme.txt" in batches[0].notes[0]


@pytest.mark.parametrize(
    ("columns", "marked"), [("hot_metal_temperature_1", True), ("hot_metal_temperature,hot_metal_temperature_1", False)]
)
def test_a_cast_that_a_file_has_only_by_taphole_is_marked_so(folder, watched, columns, marked):
    source = watched()
    (folder / "casts.csv").write_text(f"time,{columns}\n2024-03-01 00:00:00{',1490' * len(columns.split(','))}\n")
    casts = [message for message in source.wait(120) if "hot_metal_temperature" in message.values]
    assert list(map(is_by_taphole, casts)) == [marked]
