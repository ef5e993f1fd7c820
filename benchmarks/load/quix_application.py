"""Quix Streams with its InfluxDB sink and a 10 s tumbling window. It reads its job as JSON, and prints its seconds.

It has Quix's defaults, but for the changelog topics. Those would cost it more, and would stay on the broker.
"""

import json
import sys
import time
from datetime import datetime, timedelta
from tempfile import TemporaryDirectory
from uuid import uuid4

from quixstreams import Application
from quixstreams.dataframe.windows import Aggregator
from quixstreams.kafka import ConnectionConfig
from quixstreams.sinks.community.influxdb1 import InfluxDB1Sink

WINDOW = timedelta(seconds=10)
LATENESS = timedelta(seconds=5)


class TagMeans(Aggregator):
    """Every tag's mean in one aggregator, which is quicker than a `Mean` for each."""

    def initialize(self) -> tuple[dict[str, float], int]:
        return {}, 0

    def agg(self, old: tuple[dict[str, float], int], new: dict, timestamp: int) -> tuple[dict[str, float], int]:
        sums, count = old
        return {tag: sums.get(tag, 0) + value for tag, value in new["values"].items()}, count + 1

    def result(self, value: tuple[dict[str, float], int]) -> dict[str, float]:
        sums, count = value
        return {tag: total / count for tag, total in sums.items()}


def event_time_ms(message: dict, *_: object) -> int:
    return round(datetime.fromisoformat(message["time"]).timestamp() * 1000)


def run(job: dict, state_folder: str) -> float:
    times = []

    def count(*_: object) -> None:
        times.append(time.monotonic())
        if len(times) == job["messages"]:
            application.stop()

    application = Application(
        ConnectionConfig.from_librdkafka_dict(job["client"], ignore_extras=True),
        consumer_group=f"quix-{uuid4()}",
        auto_offset_reset="earliest",
        state_dir=state_folder,
        use_changelog_topics=False,
        on_message_processed=count,
        loglevel="ERROR",
    )
    readings = application.dataframe(application.topic(job["topic"], timestamp_extractor=event_time_ms))
    points = readings.apply(lambda message: message["values"] | {"furnace": message["furnace"]})
    points.sink(InfluxDB1Sink(**job["influx"], measurement="readings", tags_keys=["furnace"]))
    readings.tumbling_window(WINDOW, grace_ms=LATENESS).agg(means=TagMeans()).final()
    application.run()  # as it stops, it flushes the sink
    return time.monotonic() - times[0]


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        print(run(json.load(sys.stdin), folder))
