"""The process of one training job. `job_command` starts it, and it writes a JobUpdate on each line of stdout."""

import os
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TextIO

from tuyere.runtime.logs import get_logger, log_as_json
from tuyere.runtime.process import tune_process


def job_command(folder: Path | None) -> list[str]:
    """The command for a job on a data folder, or else on the servers. The furnace and the job's number follow it."""
    return [sys.executable, "-P", "-m", "tuyere.bootstrap.job", str(folder.resolve()) if folder else ""]


def main(pipe: TextIO, folder: str, furnace: str, number: str) -> None:
    # These are imported here so that the process is tuned first.
    from tuyere import settings
    from tuyere.bootstrap import servers
    from tuyere.bootstrap.data_folder import open_folder
    from tuyere.runtime.retries import retry_on_outage
    from tuyere.storage.models import jobs
    from tuyere.storage.schema.models import Stage
    from tuyere.trainer.outcome import JobUpdate

    def send(update: JobUpdate) -> None:
        print(update.model_dump_json(), file=pipe, flush=True)

    threading.Thread(target=_exit_with_trainer, daemon=True).start()
    with ExitStack() as opened:
        stores = opened.enter_context(open_folder(Path(folder))).openers if folder else servers.OPENERS
        database = retry_on_outage(stores.open_database)
        series = stores.open_series()
        # Only now, because opening a folder takes locks that the live services need.
        _lower_priority(settings.Process.load().trainer_nice)
        from tuyere.bootstrap.kinds import installed_kinds
        from tuyere.trainer.job import run_job

        with database.connect() as connection:
            job = jobs.find(connection, furnace, int(number))
        outcome = run_job(
            database,
            series,
            installed_kinds(),
            job,
            report=lambda stage, share: send(JobUpdate(stage=stage, progress=share)),
            deliver=lambda part: send(JobUpdate(stage=Stage.SCORING, progress=part.progress, part=part.pack())),
        )
        send(JobUpdate(outcome=outcome))


def _exit_with_trainer() -> None:
    os.read(0, 1)  # returns when the trainer's end of stdin closes
    os._exit(1)


def _lower_priority(nice: int) -> None:
    """Leave the processor to other processes, and be the first to be killed if memory runs out."""
    os.nice(nice)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


if __name__ == "__main__":
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    tune_process()
    log_as_json("trainer")
    pipe = sys.stdout
    sys.stdout = sys.stderr  # what a library prints must not be read as an update
    try:
        main(pipe, *sys.argv[1:])
    except Exception:
        get_logger().exception("a job was stopped by a fault in Tuyere")
        sys.exit(1)
