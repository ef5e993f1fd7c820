import pytest

from support import DAY, SECOND, START
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.detection.model import open_monitor
from tuyere.plant.config import Furnace, Plant
from tuyere.simulation import Simulator
from tuyere.simulation.history import history


@pytest.fixture(scope="session")
def quick_file(build_once):
    """A monitor of every tag, in steps of 30 s."""
    rows = history(Simulator(3), START - 2 * DAY, START, 30 * SECOND)
    return build_once("quick", lambda: fit_monitor(rows, Plant(), Furnace(), method=MonitorMethod.LINEAR).file)


@pytest.fixture(scope="session")
def model(quick_file):
    return open_monitor(quick_file)
