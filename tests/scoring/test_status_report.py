"""The status report: that it shows what the fit found, whatever the plant has."""

import base64
import re
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from support import DAY, HOUR, START
from tuyere.evaluation import Event
from tuyere.plant.conditions import PLANNED_STOP
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.states import ForecastMethod, Grade
from tuyere.reports import status_plots
from tuyere.reports.status import parameter_weights, status_report
from tuyere.scoring.factors import communalities_by_extraction
from tuyere.scoring.fitting import fit_status
from tuyere.scoring.index import Factor, IndexFormula, Parameter, Term
from tuyere.scoring.lags import LagTable, lag_table
from tuyere.scoring.weighting import orient_factors

MARKUP = "<script>alert(1)</script> & $x$"
PLANT = Plant(tags={"hot_metal_si": {"label": MARKUP}})
LAGS = LagTable(
    values=pd.DataFrame([[0.5, 0.2, 0.4], [np.nan] * 3], ["blast_volume", "top_co"], [0, 1, 2]),
    independent_floor=0.11,
    noise_floor=pd.Series({"blast_volume": 0.25, "top_co": np.nan}),
    recommended=2,
)


def text(html):
    return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())


def section(html, heading):
    return next(part for part in re.split("<h2[^>]*>", html) if text(part).startswith(heading))


def rows(html):
    return [[text(cell) for cell in re.findall("<t[dh][ >].*?</t[dh]>", row, re.S)] for row in html.split("<tr")[1:]]


def numbers(cells):
    return [float(cell.replace("−", "-").replace(",", "")) for cell in cells]


def first_figure(html):
    return ElementTree.fromstring(base64.b64decode(re.search('base64,([^"]+)', html)[1]))


@pytest.fixture(scope="module")
def fitted(normal_month):
    return fit_status(normal_month[START - 15 * DAY :], PLANT, Furnace())


@pytest.fixture(scope="module")
def report(fitted):
    events = [Event(START - 5 * DAY, START - 5 * DAY + 2 * HOUR, label=MARKUP), Event(START + DAY, label="Later")]
    return status_report(fitted, LAGS, [*events, Event(START - DAY, condition=PLANNED_STOP)], PLANT)


def test_the_page_needs_no_other_file_and_escapes_text(report):
    assert "<script" not in report
    assert all(address.startswith(("data:", "#")) for address in re.findall('(?:src|href)="([^"]*)', report))
    assert ["2024-02-25 00:00", "2 h", MARKUP] in rows(section(report, "The index over time"))
    assert f"{MARKUP}, 3 h ahead" in text(report)


def test_the_index_is_drawn_with_its_grades_and_the_events_of_its_period(report):
    index_section = section(report, "The index over time")
    assert {"Good", "Normal", "Poor", "Warning", "Events", "Stops"} <= set(first_figure(index_section).itertext())
    assert "1 event outside the period" in index_section
    limits = status_plots.GRADE_LIMITS
    assert [Grade.of(limit + 0.01) for limit in limits] == list(Grade)[:-1]
    assert [Grade.of(limit - 0.01) for limit in limits] == list(Grade)[1:]


def test_the_accuracy_is_that_of_the_validation(fitted, report):
    for heading, target in ("Status index,", "index"), ("Hot metal temperature,", "hot_metal_temperature"):
        validation = fitted.validations[target]
        (_, *table) = rows(section(report, heading))
        expected = [*map(validation.accuracy, ("forecast", "no_change", "trailing_mean")), validation.random_split]
        assert np.array([numbers(row[2:]) for row in table]) == pytest.approx(np.array(expected), rel=1e-3, abs=1e-3)
        assert [row[1] for row in table] == [*["By time"] * 3, "The paper’s random 9:1 (optimistic)"]


def test_the_factor_analysis_is_that_of_the_fit(fitted, report):
    analysis = fitted.analysis
    loadings = orient_factors(fitted.analysis, PLANT)[0]
    correlations = [numbers(row[1:]) for row in rows(section(report, "Correlations"))[1:]]
    assert np.array(correlations) == pytest.approx(analysis.correlation.to_numpy(), abs=0.0051)
    assert f"{analysis.kmo:.3f}" in section(report, "Factors")
    for heading, table in (
        ("Rotated loadings", loadings.assign(communality=analysis.communalities)),
        ("Communalities by", communalities_by_extraction(fitted.factored).fillna(-1)),
    ):
        shown = {name: cells for name, *cells in rows(section(report, heading).replace("–", "-1"))}
        for tag, row in table.iterrows():
            assert numbers(shown[PLANT.tag(tag).label]) == pytest.approx(list(row), abs=0.0051)


def test_cleaning_and_notes_are_listed(fitted, report):
    shown = {name: cells for name, *cells in rows(section(report, "Cleaning"))}
    assert all(numbers(shown[PLANT.tag(tag).label]) == list(row) for tag, row in fitted.cleaned.removed.iterrows())
    assert all(note[1:] in text(report) for note in fitted.notes if "h ahead" not in note)


def test_the_lag_table_has_its_floors_and_both_horizons(report):
    lags = section(report, "How far ahead")
    assert rows(lags)[1] == ["Blast volume", "0.500", "0.200", "0.400", "0.250"]
    assert rows(lags)[2][1] == "Under 200 hours to compare"
    assert re.findall('strong"[^>]*>([^<]*)', lags) == ["0.400"]
    assert "recommended horizon is 2 h, where most inputs peak. The horizon in use is 3 h" in text(lags)


def test_each_forecast_is_compared_with_the_baselines_in_plain_words(fitted):
    def with_result(target, method, ratio):
        validation = fitted.validations[target]
        spec = validation.forecaster.spec.model_copy(update={"method": method})
        held_out = validation.held_out.assign(no_change=lambda t: t.actual + 1, forecast=lambda t: t.actual + ratio)
        held_out["trailing_mean"] = held_out.actual + 0.9
        return replace(validation, forecaster=replace(validation.forecaster, spec=spec), held_out=held_out)

    cases = (ForecastMethod.BOOSTED, 0.8), (ForecastMethod.NO_CHANGE, 0.99), (ForecastMethod.PAPER, 1.5)
    validations = {target: with_result(target, *case) for target, case in zip(fitted.validations, cases, strict=True)}
    report = status_report(replace(fitted, validations=validations), LAGS, [], PLANT)
    summary = text(section(report, "Do the forecasts help?"))
    assert "Beats “no change” and the trailing mean. The model’s error is 20% smaller than that of “no" in summary
    assert "Falls back on “no change”. The model’s error is 1% smaller" in summary
    assert "uses it regardless. The model’s error is 50% larger than that of “no change”, and 66.7% larger" in summary
    assert report.count("No change (in use)") == 1

    cases = (ForecastMethod.BOOSTED, 0.9), (ForecastMethod.TRAILING_MEAN, 0.95), (ForecastMethod.BOOSTED, 0.5)
    validations = {target: with_result(target, *case) for target, case in zip(fitted.validations, cases, strict=True)}
    report = status_report(replace(fitted, validations=validations), LAGS, [], PLANT)
    summary = text(section(report, "Do the forecasts help?"))
    assert "Beats “no change”, but not clearly the trailing mean." in summary
    assert "Falls back on the trailing mean." in summary
    assert len(re.findall(r"Trailing mean of \d+ h \(in use\)", report)) == 1


def test_a_weight_that_rewards_getting_worse_is_marked(report):
    slopes = {"permeability": (3, 3), "pressure_drop": (2, 2), "hot_metal_si": (1, 1), "scrap_addition": (-4, -4)}
    terms = {tag: Term(below=below, above=above) for tag, (below, above) in slopes.items()}
    index = IndexFormula(
        parameters=dict.fromkeys(slopes, Parameter(centre=0, deviation=1, lowest=-4, highest=4)),
        factors=[Factor(name="all", weight=1, leading=[], terms=terms)],
        least_complete=0.5,
    )
    assert [(row.tag.name, row.points, row.rewards_worse) for row in parameter_weights(index, Plant())] == [
        ("scrap_addition", (4, -4), False),
        ("permeability", (-3, 3), False),
        ("pressure_drop", (-2, 2), True),
        ("hot_metal_si", (-1, 1), True),
    ]
    assert "rewards getting worse" not in report


def test_two_parameters_no_inputs_and_no_events(normal_month):
    fitted = fit_status(normal_month[["permeability", "hot_metal_s"]][START - 10 * DAY :], Plant(), Furnace())
    report = status_report(fitted, lag_table(fitted.real_time_inputs, fitted.hours["index"]), [], Plant())
    assert "there is no lag table" in report
    assert len(rows(section(report, "What moves"))) == 3
    assert "Events" not in first_figure(section(report, "The index over time")).itertext()
    assert not re.search(r"\bnan\b", text(report))


def test_the_command_writes_the_papers_report(tuyere, normal_month, tmp_path):
    tags = ["blast_volume", "pressure_drop", "permeability", "hot_metal_si", "hot_metal_s", "hot_metal_ti"]
    normal_month[tags][START - 10 * DAY :].to_csv("history.csv")
    (tmp_path / "log.csv").write_text("start,end,label\n2024-02-25 00:00,2024-02-25 03:00,<b>Scaffold</b>\n")
    tuyere("status", "fit", "history.csv", "--method=paper", "--out=m", "--events=log.csv", "--report=r.html")
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "by the paper’s method" in report
    assert ["2024-02-25 00:00", "3 h", "<b>Scaffold</b>"] in rows(report)
    assert "rewards getting worse" in report
    assert len(rows(section(report, "How far ahead"))[1]) == 11
