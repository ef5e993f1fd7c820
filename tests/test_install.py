"""The package as users get it: installed away from the checkout, into an environment that has only torch."""

import re
import subprocess
import sys
from importlib.metadata import distributions

import pandas as pd
import pytest
from playwright.sync_api import expect

from support import ROOT, fetch, running_server
from web.helpers import follow, open_browser, region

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


@pytest.fixture
def run(bin_folder, tmp_path):
    """A function that runs one of the environment's programs, and returns what it printed."""

    def run(program, *arguments):
        return subprocess.check_output([bin_folder / program, *arguments], cwd=tmp_path, text=True).strip()

    return run


@pytest.fixture(params=["wheel", "git"])
def installed(request, run, tmp_path):
    if request.param == "wheel":
        run("pip", "wheel", "--quiet", "--no-deps", ROOT)
    requirement = next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}")
    run("pip", "uninstall", "--quiet", "--yes", "tuyere", "tuyere-resistance")
    run("pip", "install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt", requirement)


def test_installed_package_fits_scores_and_serves(installed, run, bin_folder, tmp_path):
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


@pytest.mark.parametrize("installed", ["wheel"], indirect=True)
def test_the_example_kind_goes_from_pip_to_the_browser(installed, run, bin_folder, tmp_path):
    run("pip", "install", "--quiet", ROOT / "examples/resistance-model")
    run("tuyere", "simulate", "--out", "past", "--days", "2", "--step", "5min")
    readings = pd.read_csv(tmp_path / "past/readings.csv")
    readings[:288].to_csv(tmp_path / "first.csv", index=False)
    readings[288:].to_csv(tmp_path / "later.csv", index=False)

    run("tuyere", "replay", "first.csv")
    model_id = run("tuyere", "models", "train", "resistance", "--data-dir", "tuyere-data")
    run("tuyere", "models", "activate", model_id, "--data-dir", "tuyere-data")
    run("tuyere", "replay", "later.csv")
    run("tuyere", "users", "add", "ada", "--no-password", "--data-dir", "tuyere-data")
    link = run("tuyere", "users", "link", "ada", "--data-dir", "tuyere-data").rpartition("link=")[2]

    with (
        running_server("serve", command=bin_folder / "tuyere", cwd=tmp_path) as (_, address),
        open_browser() as browser,
    ):
        page = browser.new_page()
        page.goto(f"{address}/#/sign-in?link={link}")
        expect(page.locator(".who")).to_have_text("ada")
        page.goto(f"{address}/#/furnace/bf1/models")
        expect(region(page, "Burden resistance").locator(".version")).to_have_text("Version 1")

        follow(page.locator("#heading"), "Burden resistance")
        for label in "Expected pressure drop", "Excess pressure drop", "Excess over the last hour":
            expect(page.get_by_role("img", name=re.compile(f"^{label}: lowest .+, highest .+"))).to_be_visible()
        last = fetch(f"{address}/api/v1/furnaces/bf1/outputs/resistance")["last"]
        shown = page.locator(".last-result dd").first.inner_text()
        assert float(shown.removesuffix(" kPa")) == pytest.approx(last["values"]["expected_drop"], rel=1e-3)
        expect(page.locator(".last-result .warning")).to_contain_text("NOT CURRENT")  # it is a replay
