"""Print the plant deployment's load tables. Needs `make servers` and Linux.

PYTHONPATH=tests .venv/bin/python benchmarks/load
"""

import argparse
import os
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from multiprocessing import get_context

import bare
import numpy as np
import probes
import workload
from workload import STEP, TAGS

from servers import Influx, Kafka, MySQL
from servers.deployment import Deployment
from support import eventually, register_furnace
from tuyere import settings
from tuyere.bootstrap.servers import open_database
from tuyere.durations import SECOND
from tuyere.storage.adapters.influx_server import InfluxServer

CONSUMERS = {"ingest": ["reception", "archiver"], "monitor": ["monitor"], "status": ["status"]}
WARM_UP_S = 30


class LoadTest:
    def __init__(self, kafka: Kafka, mysql: MySQL, influx: Influx, furnaces: int) -> None:
        self.servers = {"Kafka": kafka, "MySQL": mysql, "InfluxDB": influx}
        self.env = kafka.env | mysql.env | influx.env
        self.client = kafka.client()
        self.topic = "tuyere.readings"
        self.furnaces = [f"bf{number}" for number in range(furnaces)]
        self.models = workload.fit_models(datetime.now(UTC).replace(second=0, microsecond=0) - timedelta(hours=3))

    def set_up(self, name: str) -> Deployment:
        """Create a deployment on the shared topics, with databases of its own."""
        env = self.env | {f"TUYERE_{server}_DATABASE": f"tuyere_{name}" for server in ("MYSQL", "INFLUX")}
        os.environ.update({variable: str(value) for variable, value in env.items()})
        deployment = Deployment(env)
        deployment.run("init", "init", "--furnace", self.furnaces[0])
        database = open_database()
        for furnace in self.furnaces:
            register_furnace(database, furnace, *self.models)
        return deployment

    def drain(self, deployment: Deployment, names: list[str], messages: int) -> tuple[dict[str, object], float]:
        """Start services on the backlog. Return them, and the seconds from their first message to their last."""
        services = {name: deployment.start(name) for name in names}
        addresses = [service.wait_ready().metrics_url for service in services.values()]
        began = time.monotonic()
        consumers = [consumer for name in names for consumer in CONSUMERS[name]]
        already = min(probes.by_consumer(addresses, "tuyere_messages_total")[name] for name in consumers)

        def done() -> bool:
            time.sleep(0.5)
            read, lag = (probes.by_consumer(addresses, f"tuyere_{name}") for name in ("messages_total", "lag_messages"))
            return all(read[name] >= messages and lag[name] < 2 * len(self.furnaces) for name in consumers)

        eventually(done, 3600)
        return services, (time.monotonic() - began) * messages / (messages - already)

    def backlog(self, minutes: int) -> tuple[Deployment, dict[str, object]]:
        """Print the backlog table. The backlog ends on the hour, so that its rollups fall in the live run."""
        end = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
        rows = workload.readings(end - timedelta(minutes=minutes), end)
        messages = len(rows) * len(self.furnaces)
        with self.set_up("bare"):
            workload.produce(self.client, self.topic, self.furnaces, rows, live=False)
            seconds = {
                "Bare copy loop": bare.copy(self.client, self.topic, InfluxServer(settings.Influx.load()), messages)
            }
        with self.set_up("alone") as deployment:
            services, seconds["`ingest` alone"] = self.drain(deployment, ["ingest"], messages)
            services["ingest"].stop()
        deployment = self.set_up("whole")
        services, seconds["`ingest`, `monitor` and `status`"] = self.drain(deployment, [*CONSUMERS], messages)

        print(f"| Backlog of {messages * TAGS:,} values | Values/s | Ratio | \n|---|---|---|")
        for name, taken in seconds.items():
            print(f"| {name} | {messages * TAGS / taken:,.0f} | {seconds['Bare copy loop'] / taken:.2f} |", flush=True)
        return deployment, services

    def live(self, deployment: Deployment, services: dict[str, object], minutes: int) -> None:
        api = deployment.start("api").wait_ready()
        services["api"] = api
        pids = {name: one.pid for name, one in services.items()} | {n: s.process.pid for n, s in self.servers.items()}
        start = datetime.now(UTC).replace(microsecond=0) + 8 * SECOND
        count = len(self.furnaces)
        rows = workload.readings(start, start + (WARM_UP_S + 60 * minutes + 15) * SECOND)
        seconds = [stamp.to_pydatetime() for stamp in rows.index[WARM_UP_S:-15]]
        random = np.random.default_rng(0)

        def probe(stamps: list[datetime], each: int) -> list[tuple[float, str, datetime]]:
            picked = [(stamp, int(number)) for stamp in stamps for number in random.choice(count, each, replace=False)]
            return sorted((workload.due_at(stamp, n, count), self.furnaces[n], stamp) for stamp, n in picked)

        ends = [stamp for stamp in seconds if not stamp.timestamp() % STEP.seconds]
        lateness_s = settings.Process.load().lateness_s
        with ProcessPoolExecutor(1, get_context("spawn")) as processes, ThreadPoolExecutor() as threads:
            sending = processes.submit(workload.produce, self.client, self.topic, self.furnaces, rows, live=True)
            trends = threads.submit(probes.delays, api.url, "trend?tag=blast_volume", probe(seconds, 1))
            verdicts = threads.submit(probes.delays, api.url, "verdicts?points=2", probe(ends, 4), lateness_s)
            time.sleep(seconds[0].timestamp() - time.time())
            cpu = {name: probes.cpu_s(pid) for name, pid in pids.items()}
            memory = []
            for _ in range(minutes):
                time.sleep(60)
                memory.append({name: probes.resident_mb(pid) for name, pid in pids.items()})
            cpu = {name: (probes.cpu_s(pid) - cpu[name]) / (60 * minutes) for name, pid in pids.items()}
            sending.result()

        print("\n| From publishing to the API, in seconds | Probes | Median | p99 | Longest |\n|---|---|---|---|---|")
        beyond = np.subtract(verdicts.result(), lateness_s)
        for name, found in ("A reading", trends.result()), (f"A verdict, less the {lateness_s:g} s allowed", beyond):
            print(f"| {name} | {len(found)} | {' | '.join(f'{s:.2f}' for s in np.quantile(found, [0.5, 0.99, 1]))} |")
        print_resources(cpu, memory)
        ingest = [services["ingest"].metrics_url]
        for metric in "late_total", "rejects_total", "rollups_pending":
            print(f"{metric}: {probes.by_consumer(ingest, f'tuyere_{metric}').total():.0f}")


def print_resources(cpu: dict[str, float], memory: list[dict[str, float]]) -> None:
    """Print each process's cores, and its memory after the first, the middle and the last minute."""
    marks = sorted({1, (len(memory) + 1) // 2, len(memory)})
    headings = " | ".join(f"MB at {mark} min" for mark in marks)
    print(f"\n| Process | Cores | {headings} |\n|---|---|{'---|' * len(marks)}")
    for name, cores in cpu.items():
        print(f"| {name} | {cores:.2f} | {' | '.join(f'{memory[mark - 1][name]:.0f}' for mark in marks)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--furnaces", type=int, default=100)
    parser.add_argument("--minutes", type=int, default=10, help="of live load")
    parser.add_argument("--backlog-minutes", type=int, default=20)
    options = parser.parse_args()
    with Kafka(java_options="-Xms1g -Xmx1g -XX:+UseG1GC", tls=False) as kafka, MySQL() as mysql, Influx() as influx:
        test = LoadTest(kafka, mysql, influx, options.furnaces)
        deployment, services = test.backlog(options.backlog_minutes)
        with deployment:
            test.live(deployment, services, options.minutes)


if __name__ == "__main__":
    main()
