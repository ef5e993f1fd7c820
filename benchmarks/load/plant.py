"""The servers and Tuyere's services, as the load benchmark runs them."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import probes
import workload

from servers import Influx, Kafka, MySQL
from servers.deployment import Deployment, Service
from support import register_furnace
from tuyere import settings
from tuyere.bootstrap.servers import open_database
from tuyere.storage.adapters.influx_server import InfluxServer

CONSUMERS = "reception", "archiver", *workload.KINDS
TOPIC = "tuyere.readings"


class Plant:
    """One copy of each service. `values` counts those that were sent to it."""

    def __init__(self, kafka: Kafka, mysql: MySQL, influx: Influx, deployment: Deployment) -> None:
        self.servers = {"Kafka": kafka, "MySQL": mysql, "InfluxDB": influx}
        self.client = kafka.client()
        self.deployment = deployment
        self.services: dict[str, Service] = {}
        self.values = 0
        os.environ.update({variable: str(value) for variable, value in deployment.env.items()})
        deployment.run("init", "init", "--furnace", workload.furnace_id(0))

    def add_furnaces(self, count: int, models: Path) -> None:
        database = open_database()
        for number, files in enumerate(workload.own_models(models, count)):
            register_furnace(database, workload.furnace_id(number), *files)

    def launch(self, *names: str) -> None:
        """Start those that are not running yet."""
        self.services |= {name: self.deployment.start(name) for name in names if name not in self.services}

    def wait_ready(self) -> None:
        for service in self.services.values():
            service.wait_ready()

    def metric(self, name: str) -> Counter[str]:
        """Return a metric's sum for each consumer."""
        for service in self.services.values():
            if not service.running:
                raise SystemExit(f"a service has stopped: {service.logs[-2000:]}")
        addresses = [service.metrics_url for key, service in self.services.items() if key != "api"]
        return probes.by_consumer(addresses, f"tuyere_{name}")

    def pids(self) -> dict[str, int]:
        servers = {name: server.process.pid for name, server in self.servers.items()}
        return {name: service.pid for name, service in self.services.items()} | servers

    @contextmanager
    def other_influx_database(self, name: str) -> Iterator[settings.Influx]:
        """Provide an empty database during a block."""
        other = settings.Influx.load().model_copy(update={"database": name})
        InfluxServer(other).set_up()
        yield other
        InfluxServer(other).query(f"DROP DATABASE {name}")

    def influx_bytes(self) -> int:
        folder = self.servers["InfluxDB"].folder
        return sum(probes.folder_bytes(folder / part / settings.Influx.load().database) for part in ("data", "wal"))
