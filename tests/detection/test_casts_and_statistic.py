"""The casts are judged by the hearth's alarm, and leave D² alone. The data is simulated."""

import tarfile

import pytest

from released.reading import FIXTURES, later_rows
from support import DAY, HOUR, MINUTE, START, run_monitor
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.models.modelfile import ModelFile
from tuyere.plant.config import Furnace, Plant
from tuyere.simulation import Simulator
from tuyere.simulation.history import history

# What a chill multiplies each analysis by.
CHILL_FACTORS = {"hot_metal_temperature": 0.945, "hot_metal_si": 0.4, "hot_metal_s": 1.8}


def assert_only_the_hearths_alarm_sees_a_chill(file, rows):
    chilled = rows.assign(**{tag: rows[tag] * share for tag, share in CHILL_FACTORS.items() if tag in rows})
    usual = run_monitor(file, rows).verdicts
    run = run_monitor(file, chilled)
    assert run.verdicts.statistic.notna().any()
    assert run.verdicts.statistic.equals(usual.statistic)
    assert not any(shares.keys() & set(CHILL_FACTORS) for shares in run.verdicts.contributions)
    assert "cold_hearth" in run.conditions


@pytest.mark.parametrize("tags", [None, ["steam", *CHILL_FACTORS]])
def test_with_or_without_a_furnaces_signs(tags):
    rows = history(Simulator(3), START - 3 * DAY, START + 12 * HOUR, 5 * MINUTE)
    rows = rows.rename(columns={"top_co": "steam"})
    rows = rows[tags or rows.columns].dropna(how="all")
    file = fit_monitor(rows[:START], Plant(), Furnace(), method=MonitorMethod.LINEAR).file
    assert_only_the_hearths_alarm_sees_a_chill(file, rows[START:])


def test_in_a_released_model_that_has_them_among_its_signs(tmp_path):
    with tarfile.open(FIXTURES / "0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    file = ModelFile.read(tmp_path / "monitor.model")
    assert "hot_metal_si" in [signal["name"] for signal in file.manifest.settings["signals"]]
    assert_only_the_hearths_alarm_sees_a_chill(file, later_rows(tmp_path))
