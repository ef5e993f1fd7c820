"""Print what training from stored history takes, and what it does to live scoring on the same single core.

The furnace is simulated, and the stores are those of a data folder, where the two compete the most.
"""

import argparse
import os
import resource
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import structlog
from threadpoolctl import threadpool_limits

from tuyere.bootstrap.data_folder import Stores, open_folder
from tuyere.bootstrap.job import job_command
from tuyere.bootstrap.kinds import installed_kinds
from tuyere.bootstrap.pipeline import Pipeline
from tuyere.durations import DAY, SECOND
from tuyere.messages.blocks import Message
from tuyere.messages.recording import observations
from tuyere.messages.schemas import ticks
from tuyere.models.lifecycle import submission
from tuyere.plant.config import Plant
from tuyere.simulation import Simulator
from tuyere.storage import furnaces
from tuyere.storage.models import jobs, promotion, versions
from tuyere.storage.models.jobs import Job
from tuyere.storage.models.requests import TrainingRequest
from tuyere.trainer.job_runner import JobRunner

ENTRY = furnaces.FurnaceEntry("a", "a", "UTC", furnaces.DataOrigin.SIMULATED, settings=Simulator.constants.model_dump())
START = datetime(2024, 1, 1, tzinfo=UTC)
SPACING = 10 * SECOND
STEP = 30 * SECOND
PAUSE_S = 0.25


def messages(start: datetime, end: datetime) -> list[Message]:
    simulator = Simulator(0)
    readings = observations(simulator.readings(start, end, SPACING), Plant(), ENTRY.id)
    return [*simulator.records(ENTRY.id, start, end), *readings, *ticks(ENTRY.id, end)]


def train(stores: Stores, folder: Path, kind: str) -> Job:
    with stores.database.begin() as connection:
        job = submission.submit_training(
            connection, installed_kinds(), ENTRY.id, TrainingRequest(kind=kind), datetime.now(UTC), "benchmark"
        )
    with JobRunner(stores.database, installed_kinds(), job_command(folder)) as runner:
        while job.is_open:
            runner.run_once()
            with stores.database.connect() as connection:
                job = jobs.find(connection, ENTRY.id, job.id)
    assert job.model_id, job.problem
    return job


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=28, help="of history")
    threadpool_limits(1)
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("warning"))
    clock = START + parser.parse_args().days * DAY
    with TemporaryDirectory() as name, open_folder(folder := Path(name)) as stores:
        with stores.database.begin() as connection:
            furnaces.register(connection, ENTRY)
        pipeline = Pipeline(stores)
        for day in range((clock - START).days):
            pipeline.feed(messages(START + day * DAY, START + (day + 1) * DAY))
        pipeline.run_maintenance()
        for kind in "monitor", "status":
            began = time.perf_counter()
            job = train(stores, folder, kind)
            peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
            print(
                f"first {kind} model: {time.perf_counter() - began:.0f} s; the largest job so far took {peak_mb:.0f} MB"
            )
            with stores.database.begin() as connection:
                promotion.activate(connection, versions.find(connection, ENTRY.id, job.model_id), clock, "benchmark")

        def step_latencies_ms(should_continue: Callable[[int], bool]) -> np.ndarray:
            """Return the median and 99th percentile of the time from a step's messages to its stored verdict."""
            nonlocal clock
            times: list[float] = []
            while should_continue(len(times)):
                batch = messages(clock, clock + STEP)
                clock += STEP
                time.sleep(PAUSE_S)
                began = time.perf_counter()
                pipeline.feed(batch)
                times.append(1000 * (time.perf_counter() - began))
            return np.quantile(times, [0.5, 0.99])

        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        alone = step_latencies_ms(lambda done: done < 200)
        trainer = threading.Thread(target=train, args=(stores, folder, "monitor"))
        trainer.start()
        beside = step_latencies_ms(lambda _: trainer.is_alive())
        for figure, idle, busy in zip(("median", "p99"), alone, beside, strict=True):
            print(f"a live step's {figure}: {idle:.0f} ms alone, {busy:.0f} ms beside a job, {busy / idle:.2f} times")


if __name__ == "__main__":
    main()
