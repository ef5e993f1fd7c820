"""Exporting a table from the Parameters page, and the times in the charts' own CSV files."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from python_calamine import load_workbook

from web.helpers import download, export_csv, open_page, parse_csv, press, store_analysis

HOUR = 3600
FORMULA = "=SUM(A1)"
STAVES = [f"stave_{number}" for number in range(40)]


@pytest.fixture
def furnace(site):
    site.add_normal_furnace()
    site.store(site.feed(tags=["blast_volume", FORMULA, *STAVES]))
    site.store_readings(FORMULA, {0: -2.5})
    store_analysis(site, -4000, hot_metal_si=0.42)


def test_a_viewer_exports_the_tags_and_period_on_the_screen(furnace, page_as):
    page = page_as("viewer")
    open_page(page, "/parameters?tag=blast_volume&tag=hot_metal_si&span=7200")
    press(page, "Export a table…")
    expect(page.get_by_role("dialog").get_by_role("status")).to_have_text("Rows: 120. Tags: 2.")
    with page.expect_download() as event:
        press(page, "Download")
    assert event.value.suggested_filename == "bf1-2024-05-01-1800-to-2024-05-01-2000-1min.xlsx"
    with Path(event.value.path()).open("rb") as file:
        labels, _, *rows = load_workbook(file).get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert labels == ["bf1: No. 1 (simulated)", "Blast volume", "Hot metal silicon"]
    assert (len(rows), rows[53][1:], rows[-1][1:]) == (120, ["", 0.42], [4321, ""])
    expect(page.get_by_role("dialog")).to_have_count(0)


@pytest.mark.embedded
def test_an_engineer_chooses_other_tags_another_period_and_a_step_in_chinese(furnace, page_as):
    page = page_as("engineer")
    page.expected_errors.append("422")
    open_page(page, "/parameters?tag=blast_volume&lang=zh")
    press(page, "导出数据表…")
    dialog = page.get_by_role("dialog")
    size = dialog.get_by_role("status")
    press(dialog, "清空")
    press(dialog, "下载")
    expect(dialog.get_by_role("alert")).to_have_text("请至少选择一个测点。")

    for words in "风量", "SUM", "等级":
        dialog.get_by_role("searchbox").fill(words)
        page.keyboard.press("Enter")
    dialog.get_by_role("searchbox").fill("stave")
    press(dialog, "全选")
    dialog.get_by_label("开始").fill("2020-01-01T00:00")
    expect(size).to_contain_text("1,048,574")
    dialog.get_by_label("开始").fill("2024-05-01T19:00")
    dialog.get_by_label("结束").fill("2024-05-01T22:30")
    dialog.get_by_label("步长").select_option("每班")
    dialog.get_by_label("文件格式").select_option("CSV")
    expect(size).to_have_text("共 2 行，43 个测点。")  # noqa: RUF001

    labels, headings, first, last = parse_csv(download(page, lambda: press(dialog, "下载"))[1])
    assert labels[2:] == ["风量", f"'{FORMULA}", "等级", *STAVES]
    assert headings[:3] == ["time (end of each shift)", "step_start", "blast_volume (Nm³/min)"]
    assert first[:5] == ["2024-05-01T22:00:00+08:00", "2024-05-01T19:00:00+08:00", "4321.0", "-2.5", "NORMAL"]
    assert last[0] == "2024-05-01T22:30:00+08:00"


@pytest.mark.embedded
def test_a_charts_csv_gives_its_step_and_no_time_after_the_period(site, furnace, page):
    site.store(site.hour(-2 * HOUR))
    period = f"start={site.iso(-30 * 24 * HOUR)}&end={site.iso(-7)}"
    for path in "parameters", "faults", "history":
        open_page(page, f"/{path}?{period}&tag=blast_volume")
        header, *rows = export_csv(page)
        points = [row for row in rows if row and row[0].startswith("2024")]
        assert max(row[0] for row in points) == "2024-05-01T19:59:53+08:00", path
        assert all(int(row[header.index("Step (s)")]) >= HOUR for row in points), path
