"""A service's process, with workers that misbehave while certain files exist."""

import json
import subprocess
import sys
from urllib.error import HTTPError

import pytest

from support import eventually, fetch

SERVICE = """
import time
from pathlib import Path
from tuyere import settings
from tuyere.errors import OutageError
from tuyere.runtime import supervisor

supervisor.UNHEALTHY_S = 3
supervisor.SHUTDOWN_TIMEOUT_S = 1
supervisor.BUG_PAUSE_S = 0.1

class Work(supervisor.Worker):
    def run_once(self):
        time.sleep(0.01)
        if Path("outage").exists():
            raise OutageError("the store is down")
        if Path("bug").exists():
            raise KeyError("a bug")
        while Path("stuck").exists():
            supervisor.STUCK_S = 0 if Path("for good").exists() else 300
            time.sleep(0.01)
        return True

    def save(self):
        Path("saved").touch()

    def close(self):
        Path("closed").touch()

class Upkeep(supervisor.Worker):
    is_essential = False

    def run_once(self):
        time.sleep(0.01)
        if Path("bug in upkeep").exists():
            raise KeyError("a bug")
        return True

supervisor.run_workers("trial", settings.Process(metrics_port=0), {"work": Work, "upkeep": Upkeep})
"""


@pytest.fixture
def service(tmp_path):
    with subprocess.Popen([sys.executable, "-c", SERVICE], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        port = json.loads(process.stderr.readline())["metrics_port"]

        def get(path):
            try:
                return fetch(f"http://127.0.0.1:{port}/{path}")
            except HTTPError as error:
                assert error.code == 503  # noqa: PT017
                return None

        process.get = get
        process.events = lambda: [json.loads(line)["event"] for line in process.stderr]
        eventually(lambda: get("readyz"))
        yield process
        process.kill()


def test_an_outage_is_unready_but_alive_and_sigterm_lets_the_work_be_saved(service, tmp_path):
    (tmp_path / "outage").touch()
    eventually(lambda: 'tuyere_outage{loop="work"} 1' in service.get("metrics"))
    assert (service.get("healthz"), service.get("readyz")) == ("ok\n", None)
    (tmp_path / "outage").unlink()
    eventually(lambda: service.get("readyz"))
    service.terminate()
    assert service.wait(30) == 0
    assert (tmp_path / "saved").exists()
    assert service.events() == ["paused by an outage", "the outage is over", "stopped"]


def test_a_blocked_worker_is_unhealthy_and_then_ends_the_process(service, tmp_path):
    (tmp_path / "stuck").touch()
    eventually(lambda: not service.get("healthz"))
    (tmp_path / "for good").touch()
    assert service.wait(30) == 1
    assert service.events() == ["a worker is stuck", "stopped"]


def test_a_bug_ends_the_process_and_saves_nothing(service, tmp_path):
    (tmp_path / "bug").touch()
    assert service.wait(30) == 1
    assert "KeyError: 'a bug'" in json.loads(service.stderr.readline())["exception"]
    assert not (tmp_path / "saved").exists()
    assert (tmp_path / "closed").exists()


def test_a_bug_in_an_inessential_worker_pauses_only_that(service, tmp_path):
    (tmp_path / "bug in upkeep").touch()
    eventually(lambda: 'tuyere_outage{loop="upkeep"} 1' in service.get("metrics"))
    assert 'tuyere_outage{loop="work"} 0' in service.get("metrics")
    (tmp_path / "bug in upkeep").unlink()
    eventually(lambda: service.get("readyz"))
