"""The load: simulated furnaces with 200 tags each, their models, and a producer for them."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
from confluent_kafka import Producer
from pydantic_core import to_json

from tuyere.durations import DAY, SECOND
from tuyere.models.modelfile import ModelFile
from tuyere.plant.config import Furnace, Plant
from tuyere.simulation import Simulator
from tuyere.simulation.history import history

TAGS = 200
STEP = 10 * SECOND


def readings(start: datetime, end: datetime, step: timedelta = SECOND) -> pd.DataFrame:
    """Return the simulator's tags, and as many thermocouples of pure noise as make TAGS in all."""
    rows = Simulator(1).readings(start, end, step)
    noise = np.random.default_rng(0).normal(80, 2, (len(rows), TAGS - rows.shape[1])).round(2)
    names = [f"stave_temperature_{number}" for number in range(noise.shape[1])]
    return rows.join(pd.DataFrame(noise, rows.index, names))


def fit_models(until: datetime) -> list[ModelFile]:
    """Fit the default monitor on all the tags, at a third of its default step, and the default status model."""
    from tuyere.detection.fitting import fit_monitor
    from tuyere.scoring.fitting import fit_status

    monitor = fit_monitor(readings(until - 2 * DAY, until, STEP), Plant(), Furnace(), step=STEP, epochs=2)
    status = fit_status(history(Simulator(1), until - 30 * DAY, until, 1200 * SECOND), Plant(), Furnace())
    return [monitor.file, status.file]


def due_at(second: datetime, number: int, furnaces: int) -> float:
    """Return when a furnace's reading is sent. The furnaces are spread over the second."""
    return second.timestamp() + number / furnaces


def produce(client: dict[str, object], topic: str, furnaces: list[str], rows: pd.DataFrame, *, live: bool) -> None:
    """Send a message for each furnace and row: when it is due, or else at once."""
    producer = Producer(client | {"partitioner": "murmur2_random", "enable.idempotence": True})
    for second, values in _rows(rows):
        for number, furnace in enumerate(furnaces):
            if live:
                time.sleep(max(0, due_at(second, number, len(furnaces)) - time.time()))
            producer.produce(
                topic, to_json({"type": "readings", "furnace": furnace, "time": second, "values": values}), furnace
            )
        if not live:
            producer.flush()
    if producer.flush(60):
        raise SystemExit("Kafka did not take the load")


def _rows(rows: pd.DataFrame) -> Iterator[tuple[datetime, dict[str, float]]]:
    names = list(rows.columns)
    for second, row in zip(rows.index, rows.to_numpy(), strict=True):
        yield second.to_pydatetime().astimezone(UTC), dict(zip(names, row.tolist(), strict=True))
