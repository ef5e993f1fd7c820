"""The estimators against the commands, and as a user of scikit-learn meets them."""

import doctest
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_outlier_detector
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from support import HANG, HOUR, MINUTE, ROOT, SECOND, START
from tuyere.errors import InputError
from tuyere.notebook import DataWarning, FaultMonitor, HearthAdviser, StatusIndex, read

pytestmark = pytest.mark.filterwarnings("ignore::tuyere.notebook.DataWarning")


def as_printed(cell):
    if isinstance(cell, pd.Timestamp):
        return cell.isoformat()
    return "" if pd.isna(cell) else str(+cell if isinstance(cell, bool) else cell)


@pytest.mark.parametrize(
    ("kind", "name"), [(FaultMonitor, "adaptive"), (StatusIndex, "status"), (HearthAdviser, "hearth")]
)
def test_the_table_is_the_commands_cell_for_cell(tuyere, files, kind, name):
    model = files / f"{name}.model"
    zone = "Asia/Shanghai"
    tuyere(kind._kind, "score", model, files / "day.csv", "--out", "out.csv", "--time-zone", zone)
    printed = pd.read_csv("out.csv", dtype=str, keep_default_na=False)
    day = pd.read_csv(files / "day.csv")
    table = kind.load(model, time_zone=zone).score_table(day).reset_index()
    assert list(table.columns) == list(printed.columns)
    assert table.astype(object).map(as_printed).to_numpy().tolist() == printed.to_numpy().tolist()


def test_the_configs_hearth_band_counts_for_the_command_and_the_notebook(tuyere, files, tmp_path):
    config = tmp_path / "plant.toml"
    config.write_text("[furnaces.bf1]\nhot_metal_temperature_band = [1580, 1620]")
    scored = tuyere(
        "monitor", "score", files / "adaptive.model", files / "day.csv", "--out", "a.csv", "--config", config
    )
    assert re.search(r"cold hearth; hot_metal_temperature 1,\d+ °C, target 1,600", scored.err)
    day = pd.read_csv(files / "day.csv")
    assert "cold_hearth" in set(FaultMonitor.load(files / "adaptive.model", config=config).alarms(day).condition)
    assert "cold_hearth" not in set(FaultMonitor.load(files / "adaptive.model").alarms(day).condition)


def test_the_monitors_file_is_the_commands_byte_for_byte(tuyere, files, normal_days, tmp_path):
    tuyere("monitor", "fit", files / "normal.csv", "--out", "theirs", "--method", "pca", "--step", "2min", "--seed", 7)
    FaultMonitor(method="PCA", step="2min", seed=7).fit(normal_days[-600:]).save("ours")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()
    loaded = FaultMonitor.load("ours")
    assert (loaded.method, loaded.step, loaded.seed, loaded.tags_) == ("pca", 2 * MINUTE, 7, list(normal_days.columns))


def test_the_status_fit_takes_its_options_and_leaves_out_logged_stoppages(normal_month, status_file, tmp_path):
    (log := tmp_path / "log.csv").write_text("start,end,condition\n2024-02-10 00:00,2024-02-12 00:00,wind_down\n")
    fitted = StatusIndex(horizon=2, events=log, method="paper").fit(normal_month)
    fitted.save(tmp_path / "model")
    loaded = StatusIndex.load(tmp_path / "model")
    assert (loaded.method, loaded.horizon, loaded.model_.manifest) == ("paper", 2, fitted.model_.manifest)
    assert (bool(fitted.notes_), loaded.notes_) == (True, [])
    assert fitted.validation_["training_hours"] < status_file.manifest.validation["training_hours"] - 40


def test_each_row_gets_what_was_known_by_its_time_and_unknown_is_not_normal(files, eventful_day):
    monitor = FaultMonitor.load(files / "adaptive.model")
    rows = eventful_day[: START + 14 * HOUR]
    shuffled = rows.reset_index().sample(frac=1, random_state=0)
    shuffled.loc[len(rows), "time"] = pd.NaT
    shuffled.loc[len(rows) + 1, "time"] = START + 20 * HOUR
    predicted = monitor.predict(shuffled)
    assert predicted.index.equals(shuffled.index)
    assert predicted.iloc[-2:].tolist() == [0, 0]

    times = [HANG - HOUR, HANG + 20 * MINUTE, START + 13 * HOUR]
    assert [predicted[shuffled.time == time].iloc[0] for time in times] == [1, -1, 0]
    margins = monitor.decision_function(rows)
    np.testing.assert_equal(np.sign(margins.groupby(level=0).first()[times].to_numpy()), [1, -1, np.nan])

    [alarm] = monitor.alarms(rows).itertuples()
    assert (alarm.condition, alarm.leading.split(";")[0]) == ("hanging", "pressure_drop")
    assert shuffled.time[predicted == -1].min() == alarm.Index
    assert monitor.alarms(rows[: HANG - HOUR]).dtypes.equals(monitor.alarms(rows[: HANG + 20 * MINUTE]).dtypes)


def test_a_row_has_the_forecast_and_index_of_the_hour_before(files, normal_month):
    status = StatusIndex.load(files / "status.model")
    rows = normal_month[START - 30 * HOUR :]
    hours = status.score_table(rows)
    last = rows.index.floor("h")
    assert hours["forecast"].notna().any()
    np.testing.assert_equal(status.predict(rows).to_numpy(), hours["forecast"].reindex(last).to_numpy())
    np.testing.assert_equal(status.transform(rows)["index"].to_numpy(), hours["index"].reindex(last).to_numpy())
    assert status.predict(rows[START - 3 * HOUR + SECOND :]).iloc[:2].isna().all()


@pytest.mark.parametrize("kind", [FaultMonitor, StatusIndex])
def test_they_keep_scikit_learns_conventions(kind, files, normal_days, tmp_path):
    loaded = kind.load(files / ("pca.model" if kind is FaultMonitor else "status.model")).set_params(seed=5)
    fresh = clone(loaded)
    assert (fresh.get_params(), fresh.seed) == (loaded.get_params(), 5)
    assert is_outlier_detector(fresh) == (kind is FaultMonitor)
    assert pickle.loads(pickle.dumps(loaded)).tags_ == loaded.tags_  # as joblib's workers do
    for call, argument in (fresh.predict, normal_days), (fresh.save, tmp_path / "model"):
        with pytest.raises(NotFittedError):
            call(argument)


def test_an_estimator_can_be_shown_whatever_its_parameters_are():
    assert repr(FaultMonitor(tag_column=np.array(["a", "b"]))).startswith("FaultMonitor(tag_column=array(['a', 'b']")


def test_a_subclass_is_cloned_with_its_own_parameters():
    class Smoothed(FaultMonitor):
        def __init__(self, span=5):
            super().__init__(method="pca")
            self.span = span

    assert repr(clone(Smoothed().set_params(span=9))) == "Smoothed(span=9)"


def test_the_monitor_works_as_the_last_step_of_a_pipeline(normal_days):
    rows = normal_days[-600:]
    pipeline = make_pipeline(FunctionTransformer(), FaultMonitor()).set_params(faultmonitor__method="pca")
    assert "FaultMonitor(method='pca')" in repr(pipeline)
    assert clone(pipeline).fit(rows).predict(rows).equals(FaultMonitor(method="pca").fit_predict(rows))
    with pytest.raises(ValueError, match="did you mean 'seed'"):
        pipeline.set_params(faultmonitor__sed=1)


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (FaultMonitor(method="pcaa"), "did you mean 'pca'"),
        (FaultMonitor(step=10), "step cannot be 10"),
        (FaultMonitor(step="soon"), "step cannot be 'soon'"),
        (FaultMonitor(step="10s", method="pca"), "give a step at least"),
        (FaultMonitor(seed=-1), "seed == -1"),
        (FaultMonitor(time_zone="Mars"), "unknown time zone"),
        (FaultMonitor(date_order="dmy"), "date_order cannot be"),
        (StatusIndex(horizon=0), "horizon == 0"),
    ],
)
def test_a_bad_parameter_is_named(estimator, cause, normal_days):
    with pytest.raises(ValueError, match=cause):
        estimator.fit(normal_days[:100])


def test_the_wrong_model_and_missing_tags_are_named(files, eventful_day):
    with pytest.raises(InputError, match="is a status model"):
        FaultMonitor.load(files / "status.model")
    without = eventful_day[:30].drop(columns="top_co")
    with pytest.raises(InputError, match="needs top_co, but the data only"):
        FaultMonitor.load(files / "pca.model").predict(without)
    with pytest.warns(DataWarning, match="no .*top_co") as caught:
        FaultMonitor.load(files / "adaptive.model").predict(without)
    assert {warning.filename for warning in caught} == {__file__}


def test_the_documented_examples_run(files, tmp_path, monkeypatch):
    for file in files.iterdir():
        (tmp_path / file.name).symlink_to(file)
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testfile(str(ROOT / "docs/reference/python.md"), module_relative=False, encoding="utf-8")
    assert (failed, tried > 0) == (0, True)
    assert len(read(["normal.csv", tmp_path / "day.csv"])) == len(read("normal.csv")) + len(read("day.csv"))
