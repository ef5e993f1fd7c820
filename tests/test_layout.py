import subprocess
import sys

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


def test_scoring_and_serving_need_no_training_library():
    loaded = loaded_by(
        "import tuyere.bootstrap.demo, tuyere.bootstrap.history, tuyere.monitor.service, tuyere.status.service"
    )
    assert "tuyere.detection.alarm_engine" in loaded
    assert not loaded & {"torch", "sklearn", "statsmodels"}
