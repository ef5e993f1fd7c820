"""The process of one job: `python -m tuyere.bootstrap.job FOLDER FURNACE NUMBER`. FOLDER is empty on servers."""

import gc
import os
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TextIO

import structlog

from tuyere import settings
from tuyere.bootstrap.data_folder import open_folder
from tuyere.bootstrap.servers import open_database, open_series
from tuyere.runtime.logs import log_as_json
from tuyere.runtime.retries import retry_on_outage
from tuyere.storage.models import jobs
from tuyere.trainer.outcome import JobUpdate


def main(pipe: TextIO, folder: str, furnace: str, number: str) -> None:
    def say(word: JobUpdate) -> None:
        print(word.model_dump_json(), file=pipe, flush=True)

    threading.Thread(target=_end_with_trainer, daemon=True).start()
    with ExitStack() as opened:
        stores = opened.enter_context(open_folder(Path(folder))) if folder else None
        database, series = (
            (stores.database, stores.series) if stores else (retry_on_outage(open_database), open_series())
        )
        _give_way()  # only now, since opening a folder takes locks that the live services need
        from tuyere.trainer.job import run_job

        with database.connect() as connection:
            job = jobs.find(connection, furnace, int(number))
        say(
            JobUpdate(
                outcome=run_job(database, series, job, lambda stage, share: say(JobUpdate(stage=stage, progress=share)))
            )
        )


def _end_with_trainer() -> None:
    os.read(0, 1)
    os._exit(1)


def _give_way() -> None:
    """To everything else, for processor time and for memory."""
    os.nice(settings.Process.load().trainer_nice)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


if __name__ == "__main__":
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    gc.set_threshold(100_000)
    log_as_json("trainer")
    pipe, sys.stdout = sys.stdout, sys.stderr  # whatever a library prints must not be taken for a word
    try:
        main(pipe, *sys.argv[1:])
    except Exception:
        structlog.get_logger().exception("a job was stopped by a fault in Tuyere")
        sys.exit(1)
