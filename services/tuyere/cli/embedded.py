"""`tuyere demo`, `run`, `replay` and `serve`: the services, embedded in one process."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tuyere.cli import options

if TYPE_CHECKING:
    from tuyere.tables import ReadOptions

PORT = 8420
DATA_DIR = Path("tuyere-data")
DEMO_DIR = Path("tuyere-demo")


def demo(
    port: options.Port = PORT,
    data_dir: options.DataDir = DEMO_DIR,
    servers: Annotated[bool, typer.Option("--servers", help="Only feed the furnace to the plant deployment.")] = False,
) -> None:
    """Run the whole platform on a simulated furnace."""
    from tuyere.cli.demo import feed_servers, run_demo

    if servers:
        feed_servers()
    else:
        run_demo(port, data_dir)


def run(config: options.Config = None, port: options.Port = PORT, data_dir: options.DataDir = DATA_DIR) -> None:
    """Run the whole platform live on the config's sources, with no servers."""
    from tuyere.bootstrap.embedded import run_live

    run_live(options.configured_plant(config), port, data_dir)


@options.reads_files
def replay(
    files: options.Files,
    monitor_model: Annotated[Path | None, typer.Option(metavar="MODEL", help="From `monitor fit`.")] = None,
    status_model: Annotated[Path | None, typer.Option(metavar="MODEL", help="From `status fit`.")] = None,
    data_dir: options.DataDir = DATA_DIR,
    config: options.Config = None,
    furnace: options.FurnaceChoice = None,
    time_zone: options.TimeZone = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Send history through the services, for `serve` to show."""
    from tuyere.cli.replay import run_replay, tags_in_folder
    from tuyere.models.modelfile import ModelFile

    models = [ModelFile.read(monitor_model, "monitor")] if monitor_model else []
    models += [ModelFile.read(status_model, "status")] if status_model else []
    expected = [*tags_in_folder(data_dir), *(tag for model in models for tag in model.manifest.tags)]
    run_replay(options.load_history(files, config, furnace, time_zone, reading, expected), models, data_dir)


def serve(port: options.Port = PORT, data_dir: options.DataDir = DATA_DIR) -> None:
    """Show a data folder in the browser and through the API."""
    from tuyere.api.server import reserve, serving
    from tuyere.bootstrap.data_folder import open_folder, require_folder
    from tuyere.cli.banner import welcome
    from tuyere.errors import OutageError
    from tuyere.storage.maintenance import Maintenance
    from tuyere.trainer.app import training_beside

    with (
        reserve(port) as listener,
        open_folder(require_folder(data_dir)) as stores,
        serving(listener, stores, partial(welcome, data_dir)) as wait,
        training_beside(stores.database, data_dir),
    ):
        # Long spans are quick only once rolled up, which a folder from an older version or a broken replay is not.
        upkeep = Maintenance(stores.database, stores.series, raw_days=0)
        while True:
            with suppress(OutageError):
                while upkeep.roll_up(datetime.now(UTC)):
                    wait(0.1)
            wait(1)
