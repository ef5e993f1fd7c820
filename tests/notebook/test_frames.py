"""DataFrames as people have them give the same result as a clean one, or an error that names the cause."""

import numpy as np
import pandas as pd
import pytest

from tuyere.errors import InputError
from tuyere.notebook import DataWarning, FaultMonitor, converted, read
from tuyere.tables.formats import frames

pytestmark = pytest.mark.filterwarnings("ignore::tuyere.notebook.DataWarning")

CONFIG = """
time_zone = "Asia/Shanghai"
[furnaces.bf1.columns]
"FT-101" = "blast_volume"
top_pressure = { tag = "top_pressure", unit = "bar" }
"""


@pytest.fixture
def clean(normal_days):
    return normal_days[:20].round()


@pytest.fixture
def monitor(files):
    return FaultMonitor.load(files / "pca.model")


FORMS = {
    "time column": lambda f: f.reset_index(),
    "times as text": lambda f: f.reset_index().astype({"time": str}),
    "index of text": lambda f: f.set_axis(f.index.astype(str).rename(None)),
    "index of objects": lambda f: f.set_axis(f.index.astype(object)),
    "index of periods": lambda f: f.tz_localize(None).to_period("min"),
    "index of two levels": lambda f: f.assign(furnace="bf1").set_index("furnace", append=True).swaplevel(),
    "Unix seconds": lambda f: f.set_axis(f.index.as_unit("s").astype(int)),
    "nanoseconds": lambda f: f.set_axis(f.index.as_unit("ns").rename(None)),
    "naive": lambda f: f.tz_localize(None),
    "another zone": lambda f: f.tz_convert("America/Chicago"),
    "other times beside": lambda f: f.rename_axis("when").assign(timestamp=pd.Timestamp("2020-01-01 10:30")),
    "unsorted": lambda f: f.sample(frac=1, random_state=0),
    "overlapping": lambda f: pd.concat([f, f[5:]]),
    "upper case": lambda f: f.rename(columns=str.upper),
    "text": lambda f: f.astype(str),
    "objects": lambda f: f.astype(object),
    "categories": lambda f: f.astype("category"),
    "int": lambda f: f.astype(int),
    "nullable": lambda f: f.astype("Int64"),
    "float32": lambda f: f.astype("float32"),
    "sparse": lambda f: f.astype("Sparse[float]"),
    "Arrow": lambda f: pd.concat([f[:9], f[9:]]).reset_index().convert_dtypes(dtype_backend="pyarrow"),
    "odd columns": lambda f: f.assign(note="ok", flag=True, lists=[[1, 2]] * len(f), nothing=None),
    "long": lambda f: f.melt(var_name="tag", ignore_index=False),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_scores_as_the_clean_one_and_is_left_unchanged(monitor, clean, form, monkeypatch):
    expected = monitor.score_table(clean)
    given = FORMS[form](clean)
    before = given.copy(deep=True)
    monkeypatch.setattr(frames, "BLOCK_CELLS", 100)
    assert expected["statistic"].notna().all()
    pd.testing.assert_frame_equal(monitor.score_table(given), expected)
    assert monitor.decision_function(given).notna().all()
    pd.testing.assert_frame_equal(given, before)


@pytest.mark.parametrize("cell", [np.inf, -np.inf, "Bad"])
def test_a_cell_with_no_good_value_is_skipped_with_a_warning(monitor, clean, cell):
    spoiled = clean.astype(object if cell == "Bad" else float)
    spoiled.iloc[3, 0] = cell
    with_gap = clean.copy()
    with_gap.iloc[3, 0] = np.nan
    with pytest.warns(DataWarning, match=r"skipped 1 cell .* blast_pressure \(row 3"):
        pd.testing.assert_frame_equal(monitor.score_table(spoiled), monitor.score_table(with_gap))
    assert spoiled.iloc[3, 0] == cell


def test_columns_may_be_named_by_numbers(normal_days):
    rows = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (300, 3))).assign(time=normal_days.index[:300])
    monitor = FaultMonitor(method="pca")
    assert (monitor.fit_predict(rows) == 1).mean() > 0.8
    assert monitor.tags_ == ["0", "1", "2"]


def test_the_configs_names_units_and_zone_are_applied_once(monitor, clean, tmp_path):
    (config := tmp_path / "plant.toml").write_text(CONFIG)
    expected = monitor.score_table(clean).tz_convert("Asia/Shanghai")
    own = clean.rename(columns={"blast_volume": "FT-101"}).assign(top_pressure=clean.top_pressure / 100)
    own = own.tz_convert("Asia/Shanghai").tz_localize(None)
    own.to_csv(tmp_path / "own.csv")
    monitor.set_params(config=config)
    for given in own, read(tmp_path / "own.csv", config=config).iloc[::-1]:
        pd.testing.assert_frame_equal(monitor.score_table(given), expected)


@pytest.mark.parametrize(("tag", "unit", "factor"), [("top_pressure", "bar", 100), ("blast_volume", "Nm3/h", 1 / 60)])
def test_a_unit_is_not_converted_again_after_a_join_or_a_file(monitor, clean, tmp_path, tag, unit, factor):
    (config := tmp_path / "plant.toml").write_text(
        f'[furnaces.bf1.columns]\n{tag} = {{tag = "{tag}", unit = "{unit}"}}'
    )
    clean.assign(**{tag: clean[tag] / factor}).to_csv(tmp_path / "own.csv")
    frame = read(tmp_path / "own.csv", config=config)
    assert set(frame) == set(clean)
    frame.to_csv(tmp_path / "again.csv")
    converted._returned_columns.clear()  # as in another session
    pd.testing.assert_frame_equal(read(tmp_path / "again.csv", config=config), frame)
    expected = monitor.score_table(clean)
    monitor.set_params(config=config)
    for given in frame.join(pd.Series(1.0, frame.index, name="other")), pd.read_csv(tmp_path / "again.csv"):
        pd.testing.assert_frame_equal(monitor.score_table(given), expected)


def test_values_off_blast_are_converted_once(tmp_path):
    (config := tmp_path / "plant.toml").write_text(CONFIG)
    times = pd.date_range("2024-03-01", periods=6, freq="h", name="time")
    pd.Series([2.3, 2.2, 0.02, 0.01, 0, 0.03], times, name="top_pressure").to_csv(tmp_path / "own.csv")
    for _ in range(2):
        frame = read(tmp_path / "own.csv", config=config)
        assert frame["top_pressure"].tolist() == pytest.approx([230, 220, 2, 1, 0, 3])
    frame[2:].to_csv(tmp_path / "stop.csv")
    assert read(tmp_path / "stop.csv", config=config)["top_pressure"].tolist() == pytest.approx([2, 1, 0, 3])
    joined = frame[2:].join(pd.Series(1.0, frame.index, name="other"))
    reader = FaultMonitor(config=config)._reader()
    assert reader.read_frame(joined)["top_pressure"].tolist() == pytest.approx([2, 1, 0, 3])
    # The same numbers at other times are the plant's own, in bar.
    assert reader.read_frame(joined.shift(freq="D"))["top_pressure"].tolist() == pytest.approx([200, 100, 0, 300])


def test_the_readers_options_are_parameters(monitor, clean, tmp_path):
    rows = clean.melt(var_name="tag", ignore_index=False).assign(QF=0)
    rows = pd.concat([rows, rows[:1].assign(value=0.0, QF=2)])
    with pytest.raises(InputError, match='give good_quality="QF=CODE"'):
        monitor.predict(rows)
    pd.testing.assert_frame_equal(monitor.set_params(good_quality="QF=0").score_table(rows), monitor.score_table(clean))
    rows.replace("top_co", "Größe").to_csv(tmp_path / "long.csv", encoding="cp1252")
    assert "Größe" in read(tmp_path / "long.csv", encoding="cp1252", good_quality=0)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: f[:0], "it is empty"),
        (lambda f: f[[]], "it is empty"),
        (lambda f: f * np.nan, "no column holds numbers|no row has"),
        (lambda f: f.reset_index(drop=True), "no column holds times"),
        (lambda f: pd.concat([f, f.top_co], axis=1), "two columns are headed 'top_co'"),
        (lambda f: f.assign(TOP_CO=1.0), "are both top_co"),
        (lambda f: pd.concat({"bf1": f}, axis=1), "several levels"),
        (lambda f: f.rename(columns={"top_co": "top_co [kg]"}), "top_co .*kg"),
        (lambda f: f.set_axis(f.index.strftime("01/02/2024 %H:%M")), 'row 0.*date_order="day-first"'),
    ],
)
def test_what_cannot_be_used_is_refused_with_its_cause(monitor, clean, spoil, cause):
    with pytest.raises(InputError, match=cause):
        monitor.predict(spoil(clean))


def test_an_array_is_refused(monitor, clean):
    with pytest.raises(TypeError, match="not ndarray"):
        monitor.predict(clean.to_numpy())
