import io
import json
import socket
from pathlib import Path

import pandas as pd
import pytest

from support import ROOT


@pytest.mark.parametrize("method", ["paper", "LSTM", "pca"])
def test_monitor_fit_and_score(tuyere, files, method):
    tuyere("monitor", "fit", files / "normal.csv", "--out", "models/m", "--method", method, "--epochs", 1)
    tuyere("monitor", "score", "models/m", files / "normal.csv", "--out", "out.csv", "--contributions", "shares.csv")
    header = Path("out.csv").read_text().splitlines()[0]
    assert header == (
        "time,state,statistic,limit,exceeded,alarm,condition,top_variable,bad_tags,caution,caution_level,caution_cause"
    )
    scores = pd.read_csv("out.csv").dropna(subset="statistic")
    shares = pd.read_csv("shares.csv")
    assert len(scores) == (600 if method == "pca" else 501)
    assert scores.time.iloc[-1] == "2024-03-01T00:00:00+00:00"
    assert (scores.exceeded == (scores.statistic > scores.limit)).all()
    assert scores.exceeded.mean() < 0.1
    assert list(shares) == ["time", "tag", "contribution", "actual", "expected", "difference", "unit"]
    largest = shares.tag[shares.groupby("time").contribution.idxmax()]
    assert (scores.top_variable.to_numpy() == largest.to_numpy()).mean() > 0.99  # but for rounded ties
    assert (shares.difference - (shares.actual - shares.expected)).abs().max() < 1e-3
    assert shares.difference.min() < 0 < shares.difference.max()
    assert set(shares.unit[shares.tag == "pressure_drop"]) == {"kPa"}


@pytest.mark.parametrize("method", ["directed", "paper"])
def test_status_fit_and_score(tuyere, files, method):
    fitted = tuyere("status", "fit", files / "month.csv", "--out", "m", "--method", method)
    assert '"no change"' in fitted.err
    tuyere("status", "score", "m", files / "day.csv", "--out", "out.csv", "--breakdown", "parts.csv")
    hours = pd.read_csv("out.csv")
    parts = pd.read_csv("parts.csv")
    assert list(hours)[:6] == ["time", "index", "grade", "forecast", "forecast_low", "forecast_high"]
    assert list(hours)[6].startswith("factor_")
    for part in "factor", "parameter":
        totals = parts[parts.part == part].groupby("time").points.sum()
        assert totals.tolist() == pytest.approx(hours["index"].dropna().tolist(), abs=0.01)
    assert (len(hours), hours.time[0]) == (27, "2024-03-01T01:00:00+00:00")


def test_files_that_overlap_give_the_result_of_one(tuyere, files):
    pd.read_csv(files / "day.csv").drop(columns="theoretical_iron").to_csv("day.csv", index=False)
    tuyere("status", "score", files / "status.model", "day.csv", "--out", "once.csv")
    assert (
        "an earlier one"
        in tuyere("status", "score", files / "status.model", "day.csv", "day.csv", "--out", "twice.csv").err
    )
    assert Path("once.csv").read_text() == Path("twice.csv").read_text()


def test_a_config_maps_names_units_and_the_zone(tuyere, files):
    rows = pd.read_csv(files / "normal.csv", index_col=0, parse_dates=True)
    rows = rows.assign(blast_volume=rows.blast_volume * 60, blast_pressure=rows.blast_pressure / 100)
    names = {"blast_volume": "Wind", "blast_pressure": "Hot blast P", "top_pressure": "炉顶压力"}
    rows.rename(columns=names).tz_convert("Asia/Shanghai").tz_localize(None).to_csv("plant.csv")
    config = "--config", ROOT / "examples/plant.toml", "--furnace", "bf1"
    tuyere("monitor", "score", files / "pca.model", "plant.csv", "--out", "mapped.csv", *config)
    tuyere("monitor", "score", files / "pca.model", files / "normal.csv", "--out", "plain.csv")
    mapped = pd.read_csv("mapped.csv")
    plain = pd.read_csv("plain.csv")
    assert mapped.time.iloc[-1] == "2024-03-01T08:00:00+08:00"
    pd.testing.assert_frame_equal(mapped.drop(columns="time"), plain.drop(columns="time"))


def test_read_prints_good_values_as_text_and_counts_the_rest(tuyere):
    Path("a.csv").write_text("Time;Top P;=cmd()\n31/01/2024 08:00;-1,5;2\n31/01/2024 08:01;Bad Data;3\n")
    outcome = tuyere("read", "a.csv", "--time-zone", "Europe/Berlin")
    assert outcome.out.splitlines() == [
        "time,tag,value",
        "2024-01-31T08:00:00+01:00,Top P,-1.5",
        "2024-01-31T08:00:00+01:00,'=cmd(),2.0",
        "2024-01-31T08:01:00+01:00,'=cmd(),3.0",
    ]
    assert "Bad Data" in outcome.err


def test_what_read_prints_reads_the_same_with_the_same_config(tuyere):
    Path("p.toml").write_text('[furnaces.bf1.columns]\nblast_volume = {tag = "blast_volume", unit = "Nm3/h"}')
    Path("a.csv").write_text("time,blast_volume,blast_pressure\n2024-01-31 08:00,300000,380\n")
    printed = tuyere("read", "a.csv", "--config", "p.toml").out
    Path("b.csv").write_text(printed, encoding="utf-8")
    assert printed.splitlines()[::2] == ["time,tag,value", "2024-01-31T08:00:00+00:00,blast_volume,5000.0"]
    assert tuyere("read", "b.csv", "--config", "p.toml").out == printed


def test_the_readers_options(tuyere):
    Path("a.csv").write_text("time,shift,Größe,QF\n2024-01-31 08:00,A,1,0\n2024-01-31 08:00,B,2,5\n", encoding="cp1252")
    given = "--encoding", "cp1252", "--tag-column", "shift", "--value-column", "Größe", "--good-quality", "QF=0"
    assert tuyere("read", "a.csv", *given).out.splitlines()[1:] == ["2024-01-31T08:00:00+00:00,A,1.0"]


def test_factors_as_json_and_as_text(tuyere, files):
    report = json.loads(tuyere("factors", files / "normal.csv", "--rotation", "varimax", "--json").out)
    columns = list(pd.read_csv(files / "normal.csv"))[1:]
    assert list(report["loadings"]) == list(report["score_coefficients"]) == columns
    assert report["eigenvalues"] == sorted(report["eigenvalues"], reverse=True)
    assert len(report["loadings"]["top_co"]) == sum(eigenvalue > 1 for eigenvalue in report["eigenvalues"])
    assert "communality" in tuyere("factors", files / "normal.csv").out


def test_simulate_writes_files_that_read_back(tuyere):
    tuyere("simulate", "--out", "past", "--days", 0.25, "--step", "1s", "--episode", "hanging@3h")
    readings = pd.read_csv("past/readings.csv", index_col=0)
    assert len(readings) == readings.index.nunique() == 21_600
    assert readings.pressure_drop.idxmax().startswith("2024-01-01 03:")
    assert "hot_metal_si" in set(pd.read_csv(io.StringIO(tuyere("read", "past/records.csv").out)).tag)


def test_a_constant_column_is_left_out_in_one_line(tuyere, files):
    pd.read_csv(files / "normal.csv").assign(oxygen_flow=0).to_csv("flat.csv", index=False)
    outcome = tuyere("monitor", "fit", "flat.csv", "--out", "m", "--method", "pca")
    assert outcome.err.splitlines()[:-1] == ["left out oxygen_flow: it is constant"]


@pytest.fixture
def bad_files(tuyere, files):
    for file in files.iterdir():
        Path(file.name).symlink_to(file)
    normal = pd.read_csv("normal.csv", index_col=0)
    normal[:50].to_csv("short.csv")
    normal[:1].to_csv("one.csv")
    (normal * 0 + 50).to_csv("flat.csv")
    (normal * 0).to_csv("zeros.csv")
    normal.drop(columns="top_co").to_csv("lacking.csv")
    normal[["top_co"]].to_csv("single.csv")
    Path("future.csv").write_text("time,top_co\n2024-01-01 00:00,25\n2142-01-01 00:01,25\n")
    Path("bad.toml").write_text("timezone = 'UTC'")
    Path("cut.model").write_bytes(Path("pca.model").read_bytes()[:999])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("monitor fit nowhere.csv --out out", "nowhere.csv"),
        ("monitor fit short.csv --out out", "too little data"),
        ("monitor fit one.csv --out out", "too little data"),
        ("monitor fit flat.csv --out out", "top_co: it is constant|blast_pressure: it is constant"),
        ("monitor fit zeros.csv --out out", "the link is down throughout"),
        ("monitor fit single.csv --out out --method pca", "needs two varying columns"),
        ("monitor fit normal.csv --out out --method gru", "'paper', 'lstm', 'pca'"),
        ("monitor fit normal.csv --out out --step 0s", "from 1s to 1d"),
        ("monitor fit normal.csv --out out --config bad.toml", "did you mean 'time_zone'"),
        ("monitor fit normal.csv --out out --config nowhere.toml", "nowhere.toml does not exist"),
        ("monitor fit normal.csv --out out --time-zone Berlin", "unknown time zone"),
        ("monitor fit short.csv --out short.csv", "also an input"),
        ("monitor fit normal.csv --out .", "is a folder"),
        ("monitor fit normal.csv", "Missing option '--out'"),
        ("monitor score nowhere.model normal.csv --out out", "nowhere.model does not exist"),
        ("monitor score cut.model normal.csv --out out", "cut.model is damaged"),
        ("monitor score normal.csv pca.model --out out", "not a Tuyere model"),
        ("monitor score status.model normal.csv --out out", "is a status model"),
        ("monitor score pca.model lacking.csv --out out", "needs top_co, but"),
        ("monitor score pca.model normal.csv --out out --contributions out", "name another file"),
        ("status fit normal.csv --out out", "too little data: 10 hours"),
        ("status fit single.csv --out out", "the index needs 2 parameters"),
        ("status fit zeros.csv --out out", "the link is down throughout"),
        ("status score status.model normal.csv --out out", "the status model needs"),
        ("replay lacking.csv --monitor-model pca.model", "needs top_co, but"),
        ("replay normal.csv --furnace no.1", "not a furnace id"),
        ("replay normal.csv --data-dir short.csv", "short.csv"),
        ("replay future.csv", "in the future"),
        ("monitor fit normal.csv --out out --step 10s", "a value every 60 s"),
        ("monitor fit normal.csv --out out --step 1d", "too little data"),
        ("monitor score pca.model normal.csv --out new --contributions new", "name another file"),
        ("service monitr", "did you mean 'monitor'"),
        ("serve", "holds no Tuyere data"),
        ("factors flat.csv", "constant column"),
        ("simulate --out past --episode hangin@1h", "did you mean 'hanging'"),
        ("simulate --out past --episode hanging", "as in hanging@1h"),
    ],
)
@pytest.mark.usefixtures("bad_files")
def test_bad_input_gives_one_line_and_spoils_no_file(tuyere, command, message):
    Path("out").write_text("earlier work")
    before = sorted(Path().iterdir())
    [line] = tuyere(*command.split(), succeed=False).err.splitlines()
    assert line.startswith("error: ")
    assert any(part in line for part in message.split("|")), line
    assert (Path("out").read_text(), sorted(Path().iterdir())) == ("earlier work", before)


def test_a_port_in_use_is_reported_before_any_training(tuyere):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = tuyere("demo", "--port", taken.getsockname()[1], succeed=False)
    assert "choose another --port" in outcome.err
    assert list(Path().iterdir()) == []
