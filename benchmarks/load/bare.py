"""InfluxDB's own limit: lines that were formatted beforehand, written with nothing else running."""

import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import workload

from tuyere.durations import to_microseconds
from tuyere.storage.adapters.influx_server import InfluxServer

LINES_IN_REQUEST = 500
WRITERS = 2


def write_lines(influx: InfluxServer, furnaces: int, start: datetime, end: datetime) -> float:
    """Write the workload, a furnace after another, and return the seconds that the writing took."""
    by_furnace = defaultdict(list)
    for number, second, values in workload.messages(furnaces, start, end):
        fields = ",".join([f"{tag}={value}" for tag, value in values.items()])
        by_furnace[number].append(f"{workload.furnace_id(number)} {fields} {to_microseconds(second)}".encode())
    lines = [line for own in by_furnace.values() for line in own]
    bodies = [b"\n".join(lines[at : at + LINES_IN_REQUEST]) for at in range(0, len(lines), LINES_IN_REQUEST)]
    began = time.monotonic()
    with ThreadPoolExecutor(WRITERS) as writers:
        list(writers.map(influx.write, bodies))
    return time.monotonic() - began
