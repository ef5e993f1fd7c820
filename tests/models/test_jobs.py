"""Jobs through cancellation, deaths and restarts. Most run a stand-in for the job's process, which starts at once."""

import os
import subprocess
from datetime import UTC, datetime

import pytest

from support import COMMAND, MINUTE, eventually, register_furnace, rows_of
from tuyere.bootstrap.job import job_command
from tuyere.bootstrap.kinds import installed_kinds
from tuyere.errors import ConflictError, OutageError
from tuyere.storage import furnaces
from tuyere.storage.models import jobs
from tuyere.storage.models.requests import TrainingRequest
from tuyere.storage.schema import models as model_tables
from tuyere.storage.schema.models import Task, versions
from tuyere.trainer import job_runner, outcome
from tuyere.trainer.job_runner import JobRunner
from tuyere.trainer.outcome import JobOutcome, JobUpdate

HALFWAY = JobUpdate(stage="training", progress=0.5).model_dump_json()


@pytest.fixture(autouse=True)
def quick_turns(monkeypatch):
    monkeypatch.setattr(job_runner, "POLL_S", 0.05)
    monkeypatch.setattr(job_runner, "LEASE_RENEWAL_S", 0.05)


def shell(script):
    return ["sh", "-c", script]


def ask(database, seed=0, by="engineer"):
    register_furnace(database, "a")
    with database.begin() as connection:
        furnaces.lock(connection, "a")
        order = TrainingRequest(kind="monitor", seed=seed)
        return jobs.enqueue(connection, "a", "monitor", Task.TRAIN, datetime.now(UTC), by, order=order)


def now_of(database, job):
    with database.connect() as connection:
        return jobs.find(connection, job.furnace, job.id)


def until(runner, database, job, condition):
    return eventually(lambda: runner.run_once() or (condition(found := now_of(database, job)) and found))


def test_progress_shows_and_cancelling_stops_the_process(database, tmp_path):
    job = ask(database)
    with JobRunner(
        database, installed_kinds(), shell(f"echo $$ > {tmp_path}/pid; echo '{HALFWAY}'; exec cat")
    ) as runner:
        assert until(runner, database, job, lambda job: job.progress == 0.5).stage == "training"
        with database.begin() as connection:
            jobs.cancel(connection, job, datetime.now(UTC), "engineer")
        runner.run_once()
        with pytest.raises(ProcessLookupError):
            os.kill(int((tmp_path / "pid").read_text()), 0)
    assert now_of(database, job).state == "cancelled"


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("script", "said"), [("printf '{\"sta'; kill -9 $$", "signal 9"), ("exit 1", "a fault in Tuyere")]
)
def test_a_job_whose_process_dies_fails_and_the_next_is_done(database, script, said):
    first = ask(database)
    second = ask(database, seed=1)
    with JobRunner(database, installed_kinds(), shell(script)) as runner:
        until(runner, database, second, lambda job: not job.is_open)
    assert (now_of(database, first).state, said in now_of(database, first).problem) == ("failed", True)


def test_a_stopped_trainer_hands_its_job_back_and_an_outage_loses_no_outcome(database, pca_file, tmp_path, monkeypatch):
    job = ask(database)
    with JobRunner(database, installed_kinds(), shell(f"echo '{HALFWAY}'; exec cat")) as runner:
        until(runner, database, job, lambda job: job.progress)
    assert (now_of(database, job).state, now_of(database, job).progress) == ("queued", 0)

    def away(*_):
        raise OutageError

    (tmp_path / "update").write_text(JobUpdate(outcome=JobOutcome(file=pca_file.to_bytes())).model_dump_json())
    with JobRunner(database, installed_kinds(), shell(f"cat {tmp_path}/update")) as runner:
        with monkeypatch.context() as patched:
            patched.setattr(job_runner, "store_outcome", away)
            with pytest.raises(OutageError):
                eventually(runner.run_once)
        done = until(runner, database, job, lambda job: not job.is_open)
    assert (done.state, done.attempt, done.deaths, done.model_id) == ("done", 2, 0, pca_file.manifest.id)


def test_a_silent_trainers_job_is_begun_again_but_not_for_ever_and_its_late_outcome_is_dropped(database, pca_file):
    job = ask(database)
    now = datetime.now(UTC)
    held = []
    for _ in range(4):
        with database.begin() as connection:
            due = jobs.next_job(connection, now)
            held.append(jobs.claim(connection, due, now))
            assert (jobs.claim(connection, due, now), jobs.next_job(connection, now + jobs.LEASE)) == (None, None)
            if len(held) > 1:
                outcome.store_outcome(connection, installed_kinds(), held[0], JobOutcome(file=pca_file.to_bytes()), now)
        now += MINUTE
    assert [each and each.attempt for each in held] == [1, 2, 3, None]
    assert ("died 3 times" in now_of(database, job).problem, rows_of(database, versions)) == (True, [])


@pytest.mark.embedded
def test_the_queue_is_bounded_takes_a_repeat_once_and_puts_people_first(database):
    asked = [ask(database, seed, by=jobs.TRAINER if seed < 5 else "engineer") for seed in range(jobs.MAX_OPEN)]
    assert ask(database, seed=3) == asked[3]
    with pytest.raises(ConflictError, match="10 jobs waiting"):
        ask(database, seed=99)
    with database.connect() as connection:
        assert jobs.next_job(connection, datetime.now(UTC)) == asked[5]


def test_a_real_job_gives_way_to_everything_and_ends_with_its_trainer(furnace, folder, monkeypatch):
    monkeypatch.delenv("TUYERE_TRAINER_NICE")
    job = furnace.post("/jobs", {"kind": "monitor", "method": "adaptive"})
    with subprocess.Popen(
        [*job_command(folder), "bf1", str(job["id"])], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        eventually(lambda: os.getpriority(os.PRIO_PROCESS, process.pid) == 19)
        process.stdin.close()
        assert (process.wait(), b'"outcome":{' in process.stdout.read()) == (1, False)


def test_a_job_outlives_a_killed_platform(furnace, folder):
    def state():
        return furnace.get(f"/jobs/{job['id']}")["state"]

    job = furnace.post("/jobs", {"kind": "monitor", "seed": 1})
    command = [COMMAND, "serve", "--port", "0", "--data-dir", folder]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as platform:
        eventually(lambda: state() == "running")
        assert furnace.get("/models")["trainer_running"]
        platform.kill()
    with furnace.database.begin() as connection:
        connection.execute(model_tables.jobs.update().values(heard_at=datetime.now(UTC) - jobs.LEASE))
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as platform:
        try:
            eventually(lambda: state() not in ("queued", "running"))
        finally:
            platform.kill()
    assert (state(), len(furnace.get("/versions")["items"])) == ("done", 2)
