"""The analyses, against pandas on the same hours."""

from dataclasses import replace

import pandas as pd
import pytest

from analysed_history import COAL_LAG_H, HOURS, store_history
from tuyere.messages.results import SeenTags
from tuyere.messages.schemas import Record
from tuyere.plant.states import Afterwards
from tuyere.storage import past_spans
from tuyere.storage.models import registry

HOUR_S = 3600
TAGS = ["hot_metal_si", "blast_volume", "coal_injection", "top_pressure"]


@pytest.fixture
def analyse(site, get):
    def analyse(kind, hours=HOURS, **query):
        return get(f"/analysis/{kind}", site.span(-hours * HOUR_S, 0, **{"tag": TAGS} | query))

    return analyse


def test_what_the_furnace_ran_at_when_it_was_good(site, analyse):
    hours = store_history(site)
    with site.database.begin() as connection:
        for start, end, mark in (-HOURS, -400, Afterwards.IN_TRAINING), (-400, -300, Afterwards.OUT_OF_TRAINING):
            span = site.at(start * HOUR_S), site.at(end * HOUR_S)
            past_spans.add(connection, "bf1", past_spans.PastSpan("status", *span, "s", mark))
        model_id = registry.active_ids(connection, "status")["bf1"]
    # As in a replay. The model was trained on the hours that end from 55 to 27 hours ago, and four of them are GOOD.
    site.store(*(replace(site.hour(-n * HOUR_S, hours["index"].iloc[-1 - n]), model_id=model_id) for n in range(48)))
    found = analyse("levels", grade="GOOD", step="1min")

    good = hours[hours["index"] > 50]
    rest = hours[hours["index"] <= 50]
    basis = found["basis"]
    assert basis["step_s"] == HOUR_S
    assert basis["hours"] == {"selected": len(good), "rest": len(rest), "stopped": 9, "unchecked": 13, "no_values": 0}
    assert basis["grading"] == {"afterwards_h": 30, "in_training_h": 4, "models": 2}
    for levels in found["tags"]:
        for side, frame in {"selected": good, "rest": rest}.items():
            values = frame[levels["tag"]]
            expected = [values.count(), *values.quantile([0.5, 0.1, 0.9]), *values.agg(["mean", "std", "min", "max"])]
            assert list(levels[side].values()) == pytest.approx(expected)
            assert sum(levels["histogram"][side]) == values.count()
    assert [levels["tag"] for levels in found["tags"] if levels["beyond_chance"]] == ["blast_volume"]
    assert [levels["tag"] for levels in found["tags"] if levels["in_index"]] == TAGS[:2]


def test_lags_and_scatter_use_each_sample_once_and_stoppages_make_no_correlation(site, analyse):
    hours = store_history(site)
    peaks = {each["tag"]: each["peak"] for each in analyse("lags")["tags"]}
    assert [tag for tag, peak in peaks.items() if peak] == ["coal_injection"]
    assert (peaks["coal_injection"]["lag"], peaks["coal_injection"]["leader"]) == (COAL_LAG_H, "x")

    # The shift is that of the sample. Half of the coal's hours are in the shift before.
    conditions = {"shift": "14:00", "range": "coal_injection:38:"}
    blowing = hours.where(hours["on_blast"])
    pairs = pd.DataFrame({"x": blowing["coal_injection"].shift(COAL_LAG_H), "y": blowing["hot_metal_si"]}).dropna()
    chosen = pairs.between_time("15:00", "22:00").query("x >= 38")
    scatter = analyse("scatter", x="coal_injection", lag=COAL_LAG_H, **conditions)
    assert list(map(pd.Timestamp, scatter["selected"]["times"])) == list(chosen.index)
    assert (scatter["selected"]["x"], scatter["selected"]["y"]) == (
        pytest.approx(list(chosen.x)),
        pytest.approx(list(chosen.y)),
    )
    assert len(scatter["rest"]["x"]) == len(pairs) - len(chosen)
    assert scatter["pearson"] == pytest.approx(chosen.x.corr(chosen.y))
    assert scatter["correlation"]["value"] == pytest.approx(chosen.x.corr(chosen.y, method="spearman"))
    lags = analyse("lags", tag=["hot_metal_si", "coal_injection"], keep_drift=True, **conditions)
    assert lags["tags"][0]["peak"]["value"] == scatter["correlation"]["value"]

    unrelated = {"y": "top_pressure", "x": "coal_injection"}
    assert abs(analyse("scatter", **unrelated)["pearson"]) < 0.1
    assert analyse("scatter", **unrelated, keep_stoppages=True)["pearson"] > 0.9


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "Asia/Kolkata"])
def test_figures_by_the_plants_days_and_shifts(site, analyse, zone):
    hours = store_history(site, zone)
    coal = hours.loc[hours["blast_volume"] > 1000, "coal_injection"]
    coal = coal[coal.index.ceil("h") <= site.at(0)]  # in India, the last reading is in a step that is not over
    since_six = coal.index - pd.Timedelta("6h 1s")
    query = {"tag": "coal_injection", "hours": HOURS + 1}
    for by, keys in {"day": since_six.floor("D"), "shift_of_day": since_six.hour // 8}.items():
        found = analyse("periods", by=by, **query)
        expected = coal.groupby(keys).agg(["count", "mean", "median", "std", "min", "max"])
        assert list(found["tags"]["coal_injection"].values()) == [
            pytest.approx(list(expected[name])) for name in expected
        ]
    assert [period["shift"] for period in found["periods"]] == ["06:00", "14:00", "22:00"]
    [first, *_] = analyse("periods", by="week", **query)["periods"]
    assert f"{pd.Timestamp(first['start']).tz_convert(zone):%a %H:%M}" == "Mon 06:00"


@pytest.mark.parametrize(("day", "night_h"), [("2024-03-30", 7), ("2023-10-28", 9)])
def test_each_shift_has_the_figures_of_its_report_also_when_the_clocks_change(site, get, day, night_h):
    start = pd.Timestamp(f"{day} 06:00", tz="Europe/Berlin")
    first = int((start - site.at(0)).total_seconds())
    last = first + (16 + night_h) * HOUR_S
    site.register(zone="Europe/Berlin", tags={"blast_volume": {"target": 5000}, "hot_metal_si": {"target": 0.4}})
    site.store(site.feed(first=first, interval_s=HOUR_S, tags=["blast_volume"]))
    site.store(SeenTags("bf1", "records", ["hot_metal_si"]))
    wind = [5000, 5100, 3000, 10, 10, 2500, 4000, 4900, *range(5000, 5008 + night_h)]
    site.store_readings("blast_volume", dict(zip(range(first + HOUR_S, last + 1, HOUR_S), wind, strict=True)))
    # Two samples are in one hour, and one is in the stoppage.
    silicon = {0.2: 0.3, 0.9: 0.6, 3.5: 0.9, 7: 0.5, 9: 0.4, 10: 0.5, 16 + night_h: 0.7}
    for hour, value in silicon.items():
        time = site.at(first + hour * HOUR_S)
        site.store(Record(type="lab", furnace="bf1", time=time, values={"hot_metal_si": value}))

    query = site.span(first, last, tag=["blast_volume", "hot_metal_si"])
    for by in "shift", "shift_of_day":
        found = get("/analysis/periods", query | {"by": by})
        assert [period["hours"] for period in found["periods"]] == [6, 8, night_h]
        means = {tag: own["mean"] for tag, own in found["tags"].items()}
        assert means["blast_volume"] == pytest.approx([24_500 / 6, 5003.5, 5007.5 + night_h / 2])
        assert means["hot_metal_si"] == pytest.approx([0.575, 0.45, 0.7])
        assert found["tags"]["hot_metal_si"]["deviation"] == [pytest.approx(0.25), None, None]
    night = get("/analysis/levels", query | {"shift": "22:00"})
    assert (night["basis"]["hours"]["selected"], night["basis"]["days"]) == (night_h, 1)
    blast, samples = (each["rest"] for each in night["tags"])
    assert (blast["lowest"], samples["highest"]) == (2500, 0.9)
    assert get("/analysis/scatter", query)["basis"]["hours"]["stopped"] == 5

    rows = get("/reports/day", {"at": site.iso(first + HOUR_S)})["rows"]
    reported = {row["figure"] or row["tag"]["name"]: [each["value"] for each in row["shifts"]] for row in rows}
    morning = site.span(first, first + 8 * HOUR_S, compared_start=site.iso(first), compared_end=site.iso(last))
    compared = {each["tag"]: each["shown"]["value"] for each in get("/comparison", morning)["differences"]}
    for tag, own in means.items():
        assert [*reported[tag], compared[tag]] == pytest.approx([*own, own[0]])
    assert reported["silicon_deviation"] == [0.25, None, None]


def test_the_step_suits_the_period_and_the_tags_and_a_short_or_reported_stop_is_left_out(site, client, analyse):
    site.register(tags={"mixed": {"formula": "blast_volume * hot_metal_si"}, "twice": {"formula": "2 * hot_metal_si"}})
    site.store(
        site.feed(interval_s=60, tags=["blast_volume"]), SeenTags("bf1", "records", ["hot_metal_si", "coke_charged"])
    )
    site.store_readings("blast_volume", {t: 30 if -7500 < t <= -7200 else 5000 for t in range(-24 * HOUR_S, 1, 60)})
    site.store(Record(type="lab", furnace="bf1", time=site.at(-100), values={"hot_metal_si": 0.4}))
    stoppage = {"kind": "stoppage", "start": site.iso(-5 * HOUR_S), "end": site.iso(-4.5 * HOUR_S), "text": "Tuyere 3"}
    assert client.post("/api/v1/furnaces/bf1/logbook", json=stoppage).status_code == 201

    def step_and_stopped_minutes(*tags, **query):
        basis = analyse("levels", tag=["blast_volume", *tags], **query)["basis"]
        assert sum(basis["hours"].values()) == pytest.approx(query["hours"])
        return basis["step_s"], round(60 * basis["hours"]["stopped"])

    assert step_and_stopped_minutes(hours=8) == (60, 35)
    assert step_and_stopped_minutes(hours=24) == (600, 40)
    assert step_and_stopped_minutes("hot_metal_si", hours=8) == (HOUR_S, 120)
    assert step_and_stopped_minutes("coke_charged", hours=8, step="1min") == (HOUR_S, 120)
    assert step_and_stopped_minutes("mixed", hours=8, step="1min") == (HOUR_S, 120)
    sampled = analyse("levels", hours=8, tag=["hot_metal_si", "twice"], step="10min")["tags"]
    assert [(each["selected"]["hours"], each["selected"]["mean"]) for each in sampled] == [(1 / 6, 0.4), (1 / 6, 0.8)]


@pytest.mark.embedded
def test_a_period_without_data_is_answered_and_a_bad_question_is_told_its_cure(site, client, analyse):
    site.add_normal_furnace()
    for kind in "levels", "scatter", "lags", "periods":
        query = site.span(-99 * HOUR_S, -90 * HOUR_S, tag=["blast_volume", "index"], grade="GOOD")
        response = client.get(f"/api/v1/furnaces/bf1/analysis/{kind}", params=query)
        assert response.json()["basis"]["hours"]["no_values"] == 9
    for kind, query, status, text in [
        ("levels", {"tag": "blast_volum"}, 404, "did you mean 'blast_volume'?"),
        ("levels", {"range": "top_c0::5"}, 404, "has no tag 'top_c0'"),
        ("levels", {"tag": "grade"}, 422, "grade is not a number"),
        ("levels", {"tag": list(map(str, range(13)))}, 422, "at most 12"),
        ("levels", {"shift": "08:00"}, 422, "use one of 06:00, 14:00, 22:00"),
        *(("levels", {"range": f"blast_volume{ends}"}, 422, "write TAG:LOW:HIGH") for ends in ("", ":5:4", ":nan:")),
        ("levels", {"start": "2010-01-01T00:00:00Z"}, 422, "the limit is 50,000; choose a shorter period"),
        ("levels", {"start": site.iso(-1800), "grade": "GOOD"}, 422, "no whole step of 1h"),
        ("lags", {}, 422, "choose at least two"),
        ("lags", {"y": "index"}, 422, "not one of the tags"),
        ("scatter", {"tag": ["blast_volume", "index"], "x": "blast_volume"}, 422, "not one of the other tags"),
    ]:
        response = client.get(f"/api/v1/furnaces/bf1/analysis/{kind}", params={"tag": "blast_volume"} | query)
        assert (response.status_code, text in response.json()["detail"]) == (status, True), response.text
