"""The jobs on a running platform. Sending readings is timed until the API shows them scored and stored."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from datetime import datetime
from functools import cached_property, partial
from urllib.parse import urlencode

from confluent_kafka import Producer

from features import inputs
from features.platforms import Platform, wait_for
from features.workspace import TimedJob, Workspace, timed
from tuyere.durations import MINUTE
from tuyere.exports.formats import Format
from tuyere.messages.schemas import Topic

MESSAGES_A_REQUEST = 2000
# What the pages ask for when they open.
VIEWS = [
    *(f"trend?points=1000&tag={tag}" for tag in ("blast_volume", "blast_pressure", "pressure_drop", "top_temperature")),
    *("verdicts?points=800", "contributions?points=400", "contributions/accumulated?", "alarms?limit=300"),
    *("takeovers?", "report?", "index?points=400"),
]


class OnlineJobs:
    """The platform starts when a job first needs it, and stops with `running`."""

    def __init__(
        self, work: Workspace, start: Callable[[], AbstractContextManager[Platform]], running: ExitStack
    ) -> None:
        self._work = work
        self._start = start
        self._running = running

    def embedded_jobs(self) -> Iterator[TimedJob]:
        return self._jobs("embedded", {})

    def server_jobs(self) -> Iterator[TimedJob]:
        more = {"send messages, Kafka": self._produce, "publish, command": self._publish}
        return self._jobs("servers", more | {"backfill readings, command": self._backfill})

    def _jobs(self, where: str, more: dict[str, Callable[[], float]]) -> Iterator[TimedJob]:
        jobs = {"send messages, REST": lambda: self._posting_s, "views, REST": self._views, **more}
        jobs["training job for monitor, REST"] = self._train
        yield from (TimedJob(f"{name}, {where}", self._work.inputs.readings, job) for name, job in jobs.items())
        for format in Format:
            name = f"export tags as {format}, REST, {where}"
            yield TimedJob(name, self._work.inputs.wide, partial(self._export, format))

    @cached_property
    def _platform(self) -> Platform:
        return self._running.enter_context(self._start())

    @cached_property
    def _end(self) -> datetime:
        return inputs.load(self._work.inputs.readings[0]).index[-1].to_pydatetime()

    @cached_property
    def _posting_s(self) -> float:
        lines = [line for _, line in self._messages("posted")]
        starts = range(0, len(lines), MESSAGES_A_REQUEST)
        bodies = [b"\n".join(lines[start : start + MESSAGES_A_REQUEST]) for start in starts]
        return self._time_scoring("posted", lambda: list(map(self._platform.post_messages, bodies)))

    def _produce(self) -> float:
        messages = self._messages("produced")
        options = {"partitioner": "murmur2_random", "enable.idempotence": True, "queue.buffering.max.messages": 0}
        producer = Producer(self._platform.kafka | options)

        def send() -> None:
            for topic, line in messages:
                producer.produce(f"tuyere.{topic}", line, "produced")
            producer.flush()

        return self._time_scoring("produced", send)

    def _publish(self) -> float:
        command = "publish", *self._work.inputs.readings, "--furnace", "published"
        return self._time_scoring("published", lambda: self._platform.command(*command))

    def _backfill(self) -> float:
        platform = self._platform
        return timed(lambda: platform.command("backfill", *self._work.inputs.readings, "--furnace", "backfilled"))

    def _views(self) -> float:
        path = self._posted_furnace()
        span = urlencode({"start": inputs.START.isoformat(), "end": self._end.isoformat()})
        return timed(lambda: [self._platform.get(f"{path}/{view}&{span}") for view in VIEWS])

    @cached_property
    def _export_path(self) -> str:
        """Store the wide file, and return the path that exports all of it."""
        self._platform.command("backfill", *self._work.inputs.wide, "--furnace", "exported")
        end = inputs.load(self._work.inputs.wide[0]).index[-1].isoformat()
        last_step = f"/api/v1/furnaces/exported/trend?tag=other_1&{urlencode({'end': end})}"
        wait_for(lambda: self._platform.get(last_step)["coverage"] > 0.9, "the readings to export")
        return f"/api/v1/furnaces/exported/export?{urlencode({'start': inputs.START.isoformat(), 'end': end})}"

    def _export(self, format: Format) -> float:
        return timed(partial(self._platform.download, f"{self._export_path}&format={format}"))

    def _train(self) -> float:
        path = f"{self._posted_furnace()}/jobs"

        def train() -> None:
            job = f"{path}/{self._platform.post(path, {'kind': 'monitor'})['id']}"
            wait_for(lambda: self._platform.get(job)["state"] not in ("queued", "running"), job)
            if (outcome := self._platform.get(job))["state"] != "done":
                raise SystemExit(f"the training job failed: {outcome['problem']}")

        return timed(train)

    def _posted_furnace(self) -> str:
        """Post the readings, unless that is done, and return their furnace's path."""
        _ = self._posting_s
        return "/api/v1/furnaces/posted"

    def _messages(self, furnace: str) -> list[tuple[Topic, bytes]]:
        """Return a message for each row, and the ticks that end the history."""
        rows = inputs.load(self._work.inputs.readings[0]).to_dict("index")
        end = {"type": "tick", "time": self._end.isoformat(), "final": True}
        readings = ({"type": "readings", "time": time.isoformat(), "values": row} for time, row in rows.items())
        messages = [(Topic.READINGS, reading) for reading in readings]
        messages += [(topic, end | {"topic": topic}) for topic in Topic]
        return [(topic, json.dumps(fields | {"furnace": furnace}).encode()) for topic, fields in messages]

    def _time_scoring(self, furnace: str, send: Callable[[], object]) -> float:
        platform = self._platform
        platform.command("models", "activate", self._work.monitor_model.path, "--furnace", furnace)
        last_minute = urlencode({"start": (self._end - MINUTE).isoformat(), "end": (self._end + MINUTE).isoformat()})
        paths = [f"/api/v1/furnaces/{furnace}/{view}&{last_minute}" for view in ("verdicts?", "trend?tag=blast_volume")]

        def send_and_wait() -> None:
            send()
            wait_for(lambda: all(platform.get(path)["points"] for path in paths), f"the results of {furnace}")

        return timed(send_and_wait)
