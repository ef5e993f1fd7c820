"""The platform live on a data folder, in one process."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tuyere import settings
from tuyere.api.server import api_loop
from tuyere.bootstrap.consumers import ticker_for
from tuyere.bootstrap.data_folder import Stores, write_to_folder
from tuyere.bootstrap.pipeline import Pipeline
from tuyere.cli.banner import welcome
from tuyere.ingest import app
from tuyere.ingest.sources.publisher import Publisher
from tuyere.ingest.sources.workers import polling
from tuyere.notifier.app import webhook_loops
from tuyere.plant.config import Plant
from tuyere.runtime.supervisor import Turn, run_workers
from tuyere.storage.registration import add_furnaces
from tuyere.trainer.app import trainer_loop


def run_live(plant: Plant | None, port: int, folder: Path) -> None:
    process = settings.Process.load()
    # Two of these on one machine would otherwise quarrel over a port that neither was asked to open.
    metrics_port = process.metrics_port if "metrics_port" in process.model_fields_set else None
    process = process.model_copy(update={"port": port, "metrics_port": metrics_port})
    with write_to_folder(folder) as stores:
        stores.log.has_one_producer = False
        add_furnaces(stores.database, plant, [])
        plant = plant or Plant()
        run_workers(
            "run",
            process,
            services=partial(_services, stores, process),
            upkeep=partial(app.upkeep, process, lambda: stores.database, lambda: stores.series),
            **webhook_loops(plant, lambda: stores.database),
            sources=partial(polling, plant, Publisher(stores.log, stores.database), lambda _: True),
            trainer=partial(trainer_loop, lambda: stores.database, folder),
            api=partial(
                api_loop, process, lambda: stores.database, lambda: stores.series, stores.log, partial(welcome, folder)
            ),
        )


@contextmanager
def _services(stores: Stores, process: settings.Process) -> Iterator[Turn]:
    pipeline = Pipeline(stores, ticker_for(process))

    def turn() -> bool:
        if pipeline.run_once():
            time.sleep(app.TURN_S)
        return True

    yield turn
    pipeline.save()
