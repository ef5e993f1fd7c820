"""Live load: how soon readings and verdicts reach the API, and what each process takes."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from math import inf
from multiprocessing import get_context

import numpy as np
import probes
import workload
from workload import STEP

from plant import TOPIC, Plant
from tuyere import settings
from tuyere.durations import SECOND, step_end

TARGET_S = 1
MAX_WARM_UP_S = 180
VERDICTS_PROBED = 8  # of each step
READINGS_PROBED = 2
_VERDICTS = "verdicts?points=2"
_TREND = "trend?tag=blast_volume"


class LiveRun:
    def __init__(self, plant: Plant, furnaces: int) -> None:
        self.plant = plant
        self.furnaces = furnaces
        self.api = plant.services["api"].url
        self.lateness_s = settings.Process.load().lateness_s

    def measure(self, minutes: int) -> bool:
        """Print the tables. Return whether the verdicts met the target."""
        print(f"\n{self.furnaces} furnaces live, for {minutes} min:", flush=True)
        with self._producing(MAX_WARM_UP_S + 60 * minutes + 2 * probes.GIVE_UP_S) as producer:
            is_warm = self._warm_up()
            pids = self.plant.pids() | {"producer": producer, "probes": os.getpid()}
            cpu = {name: probes.cpu_s(pid) for name, pid in pids.items()}
            began = time.monotonic()
            readings, verdicts, memory = self._probe(minutes if is_warm else 1, pids)
            cores = {name: (probes.cpu_s(pid) - cpu[name]) / (time.monotonic() - began) for name, pid in pids.items()}
            overview_s = self._overview_s()

        print_delays({"A reading": readings, f"A verdict, less the {self.lateness_s:g} s allowed": verdicts})
        print_resources(cores, memory)
        print(f"\nThe overview took {overview_s:.2f} s.")
        for metric in "late_total", "rejects_total", "rollups_pending", "lag_messages":
            print(f"{metric}: {self.plant.metric(metric).total():.0f}")
        is_met = is_warm and _quantile(verdicts, 0.99) <= TARGET_S
        outcome = "did not keep up" if inf in verdicts or not is_warm else "kept up"
        print(f"It {outcome}, and {'met' if is_met else 'missed'} the target of {TARGET_S} s at p99.", flush=True)
        return is_met

    @contextmanager
    def _producing(self, most_s: float) -> Iterator[int]:
        start = datetime.now(UTC).replace(microsecond=0) + 5 * SECOND
        arguments = self.plant.client, TOPIC, self.furnaces, start, start + most_s * SECOND
        producer = get_context("spawn").Process(target=workload.produce, args=arguments)
        producer.start()
        try:
            yield producer.pid
        finally:
            producer.terminate()
            producer.join()
            self.plant.values += (datetime.now(UTC) - start) // SECOND * self.furnaces * workload.TAGS

    def _warm_up(self) -> bool:
        """Wait until the services have opened every model and caught up. Return False if they do not."""
        deadline = time.monotonic() + MAX_WARM_UP_S
        time.sleep(3 * STEP.seconds)
        while time.monotonic() < deadline:
            is_read = max(self.plant.metric("lag_messages").values()) < 3 * self.furnaces
            if self._verdict_delay(self.furnaces - 1, step_end(datetime.now(UTC), STEP)) < 3 * TARGET_S and is_read:
                return True
        return False

    def _probe(self, minutes: int, pids: dict[str, int]) -> tuple[list[float], list[float], list[dict[str, float]]]:
        """Return the delays of readings and of verdicts, and the memory after each minute. Stops if one never comes."""
        random = np.random.default_rng(0)
        first = step_end(datetime.now(UTC), STEP)
        readings = []
        verdicts = []
        memory = []
        with ThreadPoolExecutor(64) as threads:
            for number in range(60 * minutes // STEP.seconds):
                end = first + number * STEP
                time.sleep(max(0, end.timestamp() - time.time()))
                for furnace in random.integers(self.furnaces, size=VERDICTS_PROBED).tolist():
                    verdicts.append(threads.submit(self._verdict_delay, furnace, end))
                for furnace in random.integers(self.furnaces, size=READINGS_PROBED).tolist():
                    second = end + int(random.integers(STEP.seconds)) * SECOND
                    readings.append(threads.submit(self._delay, _TREND, furnace, second))
                is_behind = any(probe.done() and probe.result() == inf for probe in verdicts)
                if is_behind or not (number + 1) * STEP.seconds % 60:
                    memory.append({name: probes.resident_mb(pid) for name, pid in pids.items()})
                if is_behind:
                    break
        return [probe.result() for probe in readings], [probe.result() for probe in verdicts], memory

    def _overview_s(self) -> float:
        """The first request reads every model's manifest, and its answer is used again for a second."""
        address = f"{self.api}/api/v1/overview?brief=true"
        probes.answer_s(address)
        time.sleep(1)
        return probes.answer_s(address)

    def _verdict_delay(self, number: int, end: datetime) -> float:
        return self._delay(_VERDICTS, number, end, self.lateness_s)

    def _delay(self, route: str, number: int, stamp: datetime, allowed_s: float = 0) -> float:
        """It counts from when the reading was due to be sent, so a stall of the producer counts too."""
        due = workload.due_at(stamp, number, self.furnaces) + allowed_s
        return probes.delay(self.api, route, workload.furnace_id(number), stamp, due)


def print_delays(delays: dict[str, list[float]]) -> None:
    print("\n| From publishing to the API, in seconds | Probes | Median | p99 | Longest |\n|---|---|---|---|---|")
    for name, found in delays.items():
        print(f"| {name} | {len(found)} | {' | '.join(f'{_quantile(found, share):.2f}' for share in (0.5, 0.99, 1))} |")


def print_resources(cores: dict[str, float], memory: list[dict[str, float]]) -> None:
    """Print each process's cores, and its memory after the first, the middle and the last minute."""
    marks = sorted({1, (len(memory) + 1) // 2, len(memory)})
    headings = " | ".join(f"MB at {mark} min" for mark in marks)
    print(f"\n| Process | Cores | {headings} |\n|---|---|{'---|' * len(marks)}")
    for name, used in cores.items():
        print(f"| {name} | {used:.2f} | {' | '.join(f'{memory[mark - 1][name]:.0f}' for mark in marks)} |")


def _quantile(delays: list[float], share: float) -> float:
    """It picks one of the delays, since some may be infinite."""
    return float(np.quantile(delays, share, method="inverted_cdf"))
