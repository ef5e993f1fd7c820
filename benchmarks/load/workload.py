"""The load: simulated furnaces with 200 tags each, their models, and a producer for them."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from confluent_kafka import Producer
from msgspec.json import encode

from tuyere.durations import DAY, HOUR, SECOND
from tuyere.models.modelfile import ModelFile
from tuyere.plant.config import Furnace, Plant
from tuyere.simulation import Simulator
from tuyere.simulation.history import history

TAGS = 200
STEP = 10 * SECOND
KINDS = "monitor", "status", "hearth"
# Each furnace runs this far ahead of the one before it, so that no two send the same values.
OFFSET_S = 7
# Waking for each message would cost the producer more than sending it.
SHORTEST_SLEEP_S = 0.02


def readings(start: datetime, end: datetime, step: timedelta = SECOND) -> pd.DataFrame:
    """Return the simulator's tags, and as many thermocouples of pure noise as make TAGS in all."""
    rows = Simulator(1).readings(start, end, step)
    noise = np.random.default_rng(0).normal(80, 2, (len(rows), TAGS - rows.shape[1])).round(2)
    names = [f"stave_temperature_{number}" for number in range(noise.shape[1])]
    return rows.join(pd.DataFrame(noise, rows.index, names))


def fit_models(folder: Path) -> None:
    """Fit the default monitor on all the tags, at a third of its default step, and the default hourly models."""
    if all((folder / f"{kind}.model").exists() for kind in KINDS):
        return
    from tuyere.advice.fitting import fit_hearth
    from tuyere.detection.fitting import fit_monitor
    from tuyere.scoring.fitting import fit_status

    until = datetime.now(UTC).replace(second=0, microsecond=0) - 3 * HOUR
    monitor = fit_monitor(readings(until - 2 * DAY, until, STEP), Plant(), Furnace(), step=STEP, epochs=2)
    month = history(Simulator(1), until - 30 * DAY, until, 1200 * SECOND)
    hourly = [fit(month, Plant(), Furnace()) for fit in (fit_status, fit_hearth)]
    for kind, fitted in zip(KINDS, (monitor, *hourly), strict=True):
        (folder / f"{kind}.model").write_bytes(fitted.file.to_bytes())


def own_models(folder: Path, furnaces: int) -> Iterator[list[ModelFile]]:
    """Yield each furnace's copies of the models. Their ids differ, so the services can share nothing between them."""
    files = [ModelFile.read(folder / f"{kind}.model") for kind in KINDS]
    for number in range(furnaces):
        yield [ModelFile.seal(file.manifest.model_copy(update={"seed": number}), file.arrays) for file in files]


def furnace_id(number: int) -> str:
    return f"bf{number}"


def due_at(second: datetime, number: int, furnaces: int) -> float:
    """Return when a furnace's reading is sent. The furnaces are spread over the second."""
    return second.timestamp() + number / furnaces


def messages(furnaces: int, start: datetime, end: datetime) -> Iterator[tuple[int, datetime, dict[str, float]]]:
    """Yield a furnace's number, a time and its values, for each second and furnace."""
    table = readings(start, end + furnaces * OFFSET_S * SECOND)
    names = list(table.columns)
    rows = table.to_numpy()
    for row in range((end - start) // SECOND):
        for number in range(furnaces):
            values = rows[row + number * OFFSET_S].tolist()
            yield number, start + (row + 1) * SECOND, dict(zip(names, values, strict=True))


def produce(client: dict[str, object], topic: str, furnaces: int, start: datetime, end: datetime) -> None:
    """Send each message when it is due, or at once if that is in the past."""
    producer = Producer(client | {"partitioner": "murmur2_random", "enable.idempotence": True, "linger.ms": 25})
    for number, second, values in messages(furnaces, start, end):
        if (early_s := due_at(second, number, furnaces) - time.time()) > 0:
            time.sleep(max(early_s, SHORTEST_SLEEP_S))
        while len(producer) > 10_000:
            producer.poll(0.1)
        furnace = furnace_id(number)
        payload = encode({"type": "readings", "furnace": furnace, "time": second, "values": values})
        producer.produce(topic, payload, furnace)
        producer.poll(0)
    if producer.flush(60):
        raise SystemExit("Kafka did not take the load")
