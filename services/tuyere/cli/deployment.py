"""The plant deployment's commands: setting it up, its services, and giving it history."""

from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tuyere.cli import options
from tuyere.errors import listing
from tuyere.runtime.console import print_note, progress_bar

if TYPE_CHECKING:
    from tuyere.tables import ReadOptions

_API_PATIENCE_S = 15


def init(
    config: options.Config = None,
    furnace: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A furnace to add besides the config's. Repeatable.")
    ] = None,
) -> None:
    """Set up the plant's Kafka, InfluxDB and MySQL, and add its furnaces. Safe to run again."""
    from tuyere import settings
    from tuyere.bootstrap.servers import open_database
    from tuyere.plant.ids import furnace_id
    from tuyere.runtime.retries import retry_on_outage
    from tuyere.storage.adapters.influx_server import InfluxServer
    from tuyere.storage.adapters.mysql import set_up_database
    from tuyere.storage.registration import add_furnaces
    from tuyere.streams.kafka.setup import set_up_topics

    plant, named = options.configured_plant(config), [furnace_id(name) for name in furnace or []]
    kafka, mysql, influx = settings.Kafka.load(), settings.MySql.load(), settings.Influx.load()
    retry_on_outage(partial(set_up_database, mysql))
    retry_on_outage(InfluxServer(influx).set_up)
    retry_on_outage(partial(set_up_topics, kafka))
    known = retry_on_outage(lambda: add_furnaces(open_database(), plant, named))
    print_note(f"ready: publish to {kafka.prefix}.readings and {kafka.prefix}.records for {listing(known)}")


def ingest(config: options.Config = None) -> None:
    """Run the plant's ingest service: sources, archive, rejects, ticks, rollups and webhooks."""
    from tuyere import settings
    from tuyere.bootstrap.servers import open_database
    from tuyere.ingest import app
    from tuyere.notifier.app import webhook_loops
    from tuyere.plant.config import Plant
    from tuyere.runtime.supervisor import run_workers

    process, plant = settings.Process.load(), options.configured_plant(config)
    intake = app.Intake(process, plant)
    run_workers(
        "ingest",
        process,
        reception=intake.reception,
        sources=intake.sources,
        archiver=app.archiver,
        upkeep=partial(app.upkeep, process),
        **webhook_loops(plant or Plant(), open_database),
    )


def run_monitor() -> None:
    """Run the plant's monitor service."""
    _run_consumer("monitor")


def run_status() -> None:
    """Run the plant's status service."""
    _run_consumer("status")


def _run_consumer(name: Literal["monitor", "status"]) -> None:
    from tuyere import settings
    from tuyere.ingest import app
    from tuyere.runtime.supervisor import run_workers

    run_workers(name, settings.Process.load(), **{name: app.monitor if name == "monitor" else app.status})


def trainer() -> None:
    """Run the plant's trainer service: first models, candidates, and the jobs that are asked for."""
    from tuyere import settings
    from tuyere.bootstrap.servers import open_database
    from tuyere.runtime.supervisor import run_workers
    from tuyere.trainer.app import trainer_loop

    run_workers("trainer", settings.Process.load(), trainer=partial(trainer_loop, open_database))


def api() -> None:
    """Run the plant's REST API and page."""
    from tuyere import settings
    from tuyere.api.server import api_loop
    from tuyere.bootstrap.servers import ReconnectingLog, open_database, open_series
    from tuyere.cli.banner import welcome_to_plant
    from tuyere.runtime.supervisor import run_workers

    process, database = settings.Process.load(), partial(open_database, _API_PATIENCE_S)
    run_workers(
        "api", process, api=partial(api_loop, process, database, open_series, ReconnectingLog(), welcome_to_plant)
    )


@options.reads_files
def publish(
    files: options.Files,
    config: options.Config = None,
    furnace: options.FurnaceChoice = None,
    time_zone: options.TimeZone = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Send history to the plant's Kafka."""
    from tuyere import settings
    from tuyere.bootstrap.servers import open_database, open_log
    from tuyere.runtime.retries import retry_on_outage
    from tuyere.storage import furnaces
    from tuyere.storage.registration import require_furnace, require_zone, tags_in_service
    from tuyere.streams.log import publish as send

    config, database, log = config or settings.Process.load().config, open_database(), open_log()
    with database.connect() as connection:
        expected = tags_in_service(connection)
    history = options.load_history(files, config, furnace, time_zone, reading, expected)
    history.table.require_past(datetime.now(UTC))
    with database.connect() as connection:
        entry = require_furnace(connection, history.furnace_id)
        feed = furnaces.feed(connection, entry.id)
    if not time_zone:
        require_zone(entry, history.plant)
    with progress_bar("Publishing") as progress:
        for batch in history.recording(progress):
            retry_on_outage(partial(send, log, batch))
    print_note(f"published {history.table.rows:,} rows as furnace {entry.id}")
    if feed and feed.clock and (behind := history.rows_until(feed.clock)):
        print_note(
            f"{behind:,} of them are not after {feed.clock:%Y-%m-%d %H:%M:%S} UTC, so are archived but not scored"
        )


def schema(topic: Annotated[Literal["readings", "records"], typer.Argument(metavar="readings|records")]) -> None:
    """Print the JSON Schema of a topic's messages."""
    import json

    from tuyere.messages.contract import json_schema
    from tuyere.messages.schemas import Topic

    print(json.dumps(json_schema(Topic(topic)), indent=2))
