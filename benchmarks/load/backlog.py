"""The rate at which a backlog with no ticks is archived and scored, beside two baselines."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

import bare
import quix
import workload

from plant import CONSUMERS, TOPIC, Plant
from support import eventually
from tuyere import settings
from tuyere.durations import to_microseconds
from tuyere.storage.adapters.influx_server import InfluxServer
from tuyere.streams.partition import BACKLOG_MESSAGES

GIVE_UP_S = 900
SAMPLE_S = 0.5


def measure(plant: Plant, furnaces: int, minutes: int, *, with_quix: bool) -> None:
    """Print the backlog table. The backlog ends on the hour, so that its rollups fall in the live run."""
    end = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    start = end - timedelta(minutes=minutes)
    messages = furnaces * minutes * 60
    values = messages * workload.TAGS
    workload.produce(plant.client, TOPIC, furnaces, start, end)
    plant.values += values

    seconds = {}
    with plant.other_influx_database("alone") as influx:
        seconds["InfluxDB alone, given formatted lines"] = bare.write_lines(InfluxServer(influx), furnaces, start, end)
    if with_quix:
        with plant.other_influx_database("quix") as influx:
            seconds["Quix Streams: its sink and a window"] = quix.copy(plant.client, TOPIC, influx, messages)
    taken = _drain(plant, messages, lambda: _count_archived(end) == furnaces)

    print(f"| Backlog of {values:,} values | Values/s | Tuyere's rate ÷ this |\n|---|---|---|")
    for name, each in (seconds | {"Tuyere, archived and scored": taken}).items():
        print(f"| {name} | {values / each:,.0f} | {each / taken:.2f} |", flush=True)


def _drain(plant: Plant, messages: int, is_archived: Callable[[], bool]) -> float:
    """Start the services, and return the seconds from when the first is ready until all have dealt with the backlog."""
    plant.launch("ingest", *workload.KINDS)
    eventually(lambda: any(service.ready() for service in plant.services.values()))
    began = time.monotonic()
    plant.wait_ready()
    while time.monotonic() - began < GIVE_UP_S:
        read = plant.metric("messages_total")
        lag = plant.metric("lag_messages")
        # With less lag than this, the monitor has stepped and saved what it collected.
        if all(read[name] >= messages and lag[name] < BACKLOG_MESSAGES for name in CONSUMERS) and is_archived():
            return time.monotonic() - began
        time.sleep(SAMPLE_S)
    raise SystemExit(f"did not keep up: the backlog was not done in {GIVE_UP_S} s")


def _count_archived(last: datetime) -> int:
    """Count the furnaces whose last reading is in InfluxDB."""
    query = f"SELECT blast_volume FROM /^furnace_/ WHERE time = {to_microseconds(last)}u"
    return len(InfluxServer(settings.Influx.load()).query(query))
