import base64
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detection import synthetic_casts as hearth
from support import HANG, HOUR, MINUTE, START, batched
from tuyere.cli.monitor_text import MAX_LINES, alarm_lines, caution_lines, notice_lines
from tuyere.evaluation import Allowances, Event, evaluate
from tuyere.messages.results import Alarm, Caution, CautionReason, Clue, Diagnosis, SensorNotice, Verdict
from tuyere.plant.config import Plant
from tuyere.plant.states import CautionCause, SensorFault, State
from tuyere.reports.close_ups import MAX_CLOSE_UPS, CloseUpCollector
from tuyere.reports.downsampling import downsample
from tuyere.reports.monitor import monitor_report
from tuyere.reports.monitor_summary import summary_json


def figure_texts(page):
    images = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    return ["".join(ElementTree.fromstring(base64.b64decode(image)).itertext()) for image in images]


@pytest.fixture
def awkward_tags(tuyere):
    """A model `m` of three tags with awkward names, and `run.csv`, in which the first jumps at `HANG`."""
    names = ["炉顶 $x^$ <b>", "b & c", "c"]
    times = pd.date_range(START - 600 * MINUTE, periods=1200, freq="min", name="time")
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1200, 3)), times, names)
    table.loc[HANG : HANG + 20 * MINUTE, names[0]] += 50
    table[:600].to_csv("past.csv")
    table[600:].to_csv("run.csv")
    tuyere("monitor", "fit", "past.csv", "--out", "m", "--method", "pca")
    return names


def test_the_report_needs_no_other_file_and_escapes_text(tuyere, awkward_tags):
    Path("<i>.csv").write_text(f"start,event\n{HANG},<script>alert(1)</script>\n2030-01-01 00:00,slip")
    printed = tuyere("monitor", "evaluate", "m", "run.csv", "--events", "<i>.csv", "--out", "r.html").out
    assert re.search(r"Events caught +1 of 1 +1 not covered", printed)
    page = Path("r.html").read_text(encoding="utf-8")
    assert not re.search(r"<script|<b>|<i>|https?:|url\(", page)
    assert all(text in page for text in ("&lt;script&gt;", "&lt;i&gt;.csv", "炉顶 $x^$ &lt;b&gt;"))
    overview, close_up = figure_texts(page)
    assert "D²" in overview
    assert awkward_tags[0] in close_up


@pytest.mark.parametrize("logged_as", ["cold_hearth", ""])
def test_the_close_up_of_a_hearth_event_shows_the_casts(tuyere, logged_as):
    Path("m").write_bytes(hearth.fitted_model().to_bytes())
    rows = hearth.rows_with_casts((hearth.CHILL, 12 * HOUR, -60))
    rows.loc[hearth.CHILL + 7 * MINUTE, "hot_metal_temperature"] = 9999
    rows.to_csv("run.csv", index_label="time")
    Path("log.csv").write_text(f"start,end,condition\n{hearth.CHILL},{hearth.CHILL + 12 * HOUR},{logged_as}")
    tuyere("monitor", "evaluate", "m", "run.csv", "--events", "log.csv", "--out", "r.html")
    _, close_up = figure_texts(Path("r.html").read_text(encoding="utf-8"))
    assert all(text in close_up for text in ("Hot metal temperature, °C", "Hot metal silicon", "1,450"))
    assert "D²" not in close_up


def test_json_agrees_with_score_and_takes_other_allowances(tuyere, awkward_tags):
    Path("log.csv").write_text(f"start\n{HANG + HOUR}")
    command = "monitor", "evaluate", "m", "run.csv", "--events", "log.csv", "--json", "--time-zone", "Asia/Shanghai"
    usual = json.loads(tuyere(*command).out)
    lenient = json.loads(tuyere(*command, "--lead", "1h").out)
    assert (usual["missed"], usual["false_alarms"], lenient["caught"], lenient["false_alarms"]) == (1, 1, 1, 0)
    scored = tuyere("monitor", "score", "m", "run.csv", "--out", "s.csv", "--time-zone", "Asia/Shanghai").err
    assert re.findall(r"alarm at (\S+)", scored) == [alarm["raised_at"] for alarm in usual["alarms"]]


def test_an_empty_log_on_training_data_is_reported_with_a_caveat(tuyere, awkward_tags):
    Path("log.csv").write_text("start,end,condition\n")
    command = "monitor", "evaluate", "m", "past.csv", "--events", "log.csv", "--out"
    assert "training period" in tuyere(*command, "r.html").err
    assert "training period" in Path("r.html").read_text(encoding="utf-8")
    assert "also an input" in tuyere(*command, "log.csv", succeed=False).err


def test_simulated_episodes_can_be_evaluated(tuyere, pca_file):
    Path("m").write_bytes(pca_file.to_bytes())
    episodes = "--episode", "wind_down@8h", "--episode", "hanging@3h"
    tuyere("simulate", "--out", "run", "--days", 0.4, "--seed", 3, *episodes, "--events", "log.csv")
    assert sorted(path.name for path in Path("run").iterdir()) == ["readings.csv", "records.csv"]
    printed = tuyere("monitor", "evaluate", "m", "run/readings.csv", "--events", "log.csv", "--json")
    hang, stop = json.loads(printed.out)["events"]
    assert (hang["condition"], hang["end"], hang["outcome"]) == ("hanging", "2024-01-01T03:40:00+00:00", "caught")
    assert stop["outcome"] == "planned"


def test_lines_give_the_evidence_and_are_capped():
    diagnosis = Diagnosis("cold_hearth", [Clue("hot_metal_si", 0.2, 0.45, "%")])
    lines = alarm_lines([Alarm("bf1", START, "m", 1, {}, START + HOUR, diagnosis=diagnosis)] * 99, START.tzinfo)
    assert lines[0] == "alarm at 2024-03-01T00:00:00+00:00 for 1 h: cold hearth; hot_metal_si 0.2 %, target 0.45"
    assert (len(lines), lines[-1].endswith("99 alarms")) == (MAX_LINES + 1, True)
    (line,) = notice_lines([SensorNotice("bf1", "top_co", START, SensorFault.FROZEN)], START.tzinfo)
    assert line.endswith("until the end: top_co is frozen")


RESTLESS = CautionReason(CautionCause.RESTLESS, 1.5, [Clue("pressure_drop", 9.1, 3.2, "kPa")])
DRIFTING = CautionReason(CautionCause.DRIFTING, 1.1, [Clue("pressure_drop", 120, 91, "kPa", usual_at_full_wind=176)])
CAUTION = Caution("bf1", START + HOUR, "m", 1.5, [RESTLESS, DRIFTING], START + 3 * HOUR)
NOTICE = SensorNotice("bf1", "top_co", START + HOUR, SensorFault.FROZEN, START + 2 * HOUR, since=START + 40 * MINUTE)


def test_lines_give_a_cautions_reasons_and_date_a_notice_from_the_failure():
    assert caution_lines([CAUTION], START.tzinfo) == [
        "caution at 2024-03-01T01:00:00+00:00 for 2 h, up to level 1.5: restless: pressure_drop swings by 9.1 kPa, "
        "usually 3.2. drifting: pressure_drop 120 kPa, usually 91 at this wind (176 at full wind)"
    ]
    assert notice_lines([NOTICE], START.tzinfo) == [
        "sensor notice at 2024-03-01T00:40:00+00:00 for 1 h 20 min: top_co is frozen"
    ]


def test_the_report_draws_the_level_and_gives_each_caution_and_warning(pca_file):
    verdicts = [
        Verdict("bf1", START + n * MINUTE, "m", State.NORMAL, False, 1, 5, caution=60 <= n < 180, caution_level=n / 99)
        for n in range(1, 600)
    ]
    evaluation = evaluate([*batched(verdicts), CAUTION, NOTICE], [Event(START + 150 * MINUTE)])
    page = monitor_report(evaluation, [], pca_file.manifest, Plant(), furnace="bf1", sources={})
    assert "Caution level" in figure_texts(page)[0]
    assert '<td class="amount">1 h 30 min</td>' in page
    assert "Pressure drop swings by 9.1 kPa, usually 3.2" in page
    assert '2024-03-01 00:40</td><td class="tight">1 h 20 min' in page
    document = json.loads(summary_json(evaluation, START.tzinfo))
    assert (document["warned"], document["events"][0]["warning_s"]) == (1, 5400)
    assert [reason["cause"] for reason in document["cautions"][0]["reasons"]] == ["restless", "drifting"]


def test_close_ups_are_capped_and_skip_events_without_data():
    shares = {"a": 1, "b": 4, "c": 3, "d": 2}
    verdicts = [Verdict("bf1", START + n * MINUTE, "m", State.NORMAL, False, contributions=shares) for n in range(1800)]
    collector = CloseUpCollector([Event(START + n * HOUR) for n in range(-30, 30)], Allowances(length=MINUTE), MINUTE)
    batches = [*batched(verdicts[:130]), *batched(verdicts[130:])]
    assert list(collector.collect(batches)) == batches
    assert [each.event.start for each in collector.close_ups] == [START + n * HOUR for n in range(MAX_CLOSE_UPS)]
    assert list(collector.close_ups[0].signals) == ["b", "c", "d"]


@given(seed=st.integers(0, 1000), missing=st.sampled_from([0, 0.002, 0.3]))
def test_downsampling_keeps_peaks_and_never_bridges_a_gap(seed, missing):
    random = np.random.default_rng(seed)
    times = np.arange(2000.0)
    values = random.standard_cauchy(2000)
    values[random.random(2000) < missing] = np.nan
    has_row = random.random(2000) >= missing
    shown_times, shown = downsample(times[has_row], values[has_row], 1, columns=20)

    values[~has_row] = np.nan
    assert len(shown) <= 8 * 20
    assert (np.nanmin(shown), np.nanmax(shown)) == (np.nanmin(values), np.nanmax(values))
    joined = np.flatnonzero(~np.isnan(shown[:-1] + shown[1:]))
    assert not any(np.isnan(values[int(shown_times[n]) : int(shown_times[n + 1])]).any() for n in joined)
    assert missing or not np.isnan(shown).any()
