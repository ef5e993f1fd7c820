import shutil

import pytest

from models.rig import Campaign
from support import DAY, HOUR, START
from tuyere.bootstrap.data_folder import open_folder
from tuyere.simulation import Episode

HANGS = START + 9 * DAY + 6 * HOUR, START + 11 * DAY + 6 * HOUR
EPISODES = [Episode("hanging", time) for time in HANGS]


def run_twelve_days(folder):
    with open_folder(folder) as stores, Campaign(stores, EPISODES) as furnace:
        furnace.run(8 * DAY, backfill=True)
        furnace.post(f"/versions/{furnace.train(method='linear')['id']}/activate")
        furnace.run(4 * DAY)
        furnace.roll_up()
    return folder


@pytest.fixture(scope="session")
def twelve_days(build_once, tmp_path_factory):
    """A data folder with 8 days of history, a quick monitor trained on them, and 4 days and two hangs watched by it."""
    return build_once("twelve_days", lambda: run_twelve_days(tmp_path_factory.mktemp("campaign")))


@pytest.fixture
def folder(twelve_days, tmp_path):
    return shutil.copytree(twelve_days, tmp_path / "copy")


@pytest.fixture
def furnace(folder):
    with open_folder(folder) as stores, Campaign(stores, EPISODES, start=START + 12 * DAY) as campaign:
        yield campaign
