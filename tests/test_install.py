"""The package as users get it: installed away from the checkout, into an environment that has only torch."""

import re
import subprocess
import sys
from importlib.metadata import distributions

import pytest

from support import ROOT, fetch, running_server

pytestmark = pytest.mark.install


@pytest.fixture(scope="module")
def bin_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    # Unpacking torch and its GPU libraries again would take minutes. Everything else must come by the requirements.
    [packages] = folder.glob("lib/*/site-packages")
    for heavy in distributions():
        if re.match("torch$|triton$|nvidia|cuda", heavy.name):
            for top in {file.parts[0] for file in heavy.files} - {"..", "__pycache__"}:
                if not (packages / top).exists():
                    (packages / top).symlink_to(heavy.locate_file(top))
    return folder / "bin"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_package_fits_scores_and_serves(origin, bin_folder, tmp_path):
    def run(program, *arguments):
        subprocess.run([bin_folder / program, *arguments], check=True, cwd=tmp_path)

    if origin == "wheel":
        run("pip", "wheel", "--quiet", "--no-deps", ROOT)
    requirement = next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}")
    run("pip", "uninstall", "--quiet", "--yes", "tuyere")
    run("pip", "install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt", requirement)

    history = ["past/readings.csv", "past/records.csv"]
    run("tuyere", "simulate", "--out", "past", "--days", "10", "--step", "20min")
    for kind, options in ("monitor", ["--epochs", "1"]), ("status", []):
        run("tuyere", kind, "fit", *history, "--out", f"{kind}.model", *options)
        run("tuyere", kind, "score", f"{kind}.model", *history, "--out", f"{kind}.csv")
    assert ",normal," in (tmp_path / "monitor.csv").read_text()
    assert ",NORMAL," in (tmp_path / "status.csv").read_text()

    run("tuyere", "replay", *history, "--status-model", "status.model")
    with running_server("serve", command=bin_folder / "tuyere", cwd=tmp_path) as (_, address):
        assert fetch(f"{address}/healthz")
        assert "<title>" in fetch(address)
        assert "replay" in str(fetch(f"{address}/api/v1/furnaces"))
    modules = "pkgutil.walk_packages(tuyere.ingest.__path__, 'tuyere.ingest.')"
    run("python", "-c", f"import pkgutil, tuyere.ingest; [__import__(found.name) for found in {modules}]")
