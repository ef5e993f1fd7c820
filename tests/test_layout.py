import subprocess
import sys

import pytest

from support import ROOT


def test_no_init_file_hides_the_other_roots():
    roots = [ROOT / name / "tuyere" for name in ("shared", "services", "migrations")]
    assert all(root.is_dir() for root in roots)
    assert [root for root in roots if (root / "__init__.py").exists()] == []


def loaded_by(statement):
    script = f"import sys; {statement}; print(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout.split()
    )


def test_help_needs_no_heavy_library():
    loaded = loaded_by("import tuyere.cli.main")
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas", "pydantic", "sqlalchemy", "fastapi", "torch"}


HEAVY = {
    *("alembic", "asyncua", "chardet", "confluent_kafka", "fastapi", "influxdb_client", "jinja2", "matplotlib"),
    *("pyarrow.parquet", "python_calamine", "rich", "scipy", "scipy.optimize", "scipy.stats", "sklearn"),
    *("numba", "sqlalchemy", "statsmodels", "torch"),
}
STORES = {"sqlalchemy", "rich"}  # structlog imports rich


@pytest.mark.parametrize(
    ("command", "needed"),
    [
        ("read {files}/normal.csv", set()),
        ("simulate --help", set()),
        ("monitor score {files}/adaptive.model {files}/normal.csv --out {out}", {"scipy"}),
        ("status score {files}/status.model {files}/day.csv --out {out}", set()),
        ("backfill {files}/normal.csv --data-dir {out}", STORES),
        ("replay {files}/day.csv --status-model {files}/status.model --data-dir {out}", {"sqlalchemy"}),
    ],
)
def test_a_command_loads_no_heavy_library_that_it_does_not_use(files, tmp_path, command, needed):
    arguments = [word.format(files=files, out=tmp_path / "out") for word in command.split()]
    loaded = loaded_by(f"from tuyere.cli.main import app; app({arguments}, standalone_mode=False)")
    assert loaded & HEAVY <= needed


def test_managing_a_data_folder_and_its_models_needs_no_pandas():
    assert not loaded_by("import tuyere.bootstrap.backends, tuyere.cli.model_admin") & {"pandas", "pyarrow", "rich"}


def test_reading_in_a_notebook_loads_no_heavy_library():
    assert not loaded_by("from tuyere.notebook import read") & HEAVY


@pytest.mark.parametrize(
    ("estimator", "model", "needed"),
    [("FaultMonitor", "adaptive", {"scipy"}), ("StatusIndex", "status", set()), ("HearthAdviser", "hearth", set())],
)
def test_scoring_in_a_notebook_loads_no_more_than_the_command(files, estimator, model, needed):
    scoring = f"{estimator}.load('{files}/{model}.model').predict(read('{files}/day.csv'))"
    assert loaded_by(f"from tuyere.notebook import {estimator}, read; {scoring}") & HEAVY <= needed


def test_scoring_and_serving_need_no_training_library():
    loaded = loaded_by(
        "import tuyere.bootstrap.demo, tuyere.bootstrap.history, tuyere.monitor.service, tuyere.status.service"
    )
    assert "tuyere.detection.alarm_engine" in loaded
    assert not loaded & {"torch", "sklearn", "statsmodels"}
