"""Measures the running deployment from outside."""

import os
import time
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from math import inf
from pathlib import Path
from urllib.parse import urlencode

from prometheus_client.parser import text_string_to_metric_families

from support import fetch

POLL_S = 0.1
GIVE_UP_S = 30


def delay(api: str, route: str, furnace: str, stamp: datetime, due: float) -> float:
    """Return the seconds from `due` until a route has a point with this stamp, or infinity if it takes too long."""
    span = urlencode({"start": (stamp - timedelta(seconds=1)).isoformat(), "end": stamp.isoformat()})
    time.sleep(max(0, due + POLL_S - time.time()))
    while not fetch(f"{api}/api/v1/furnaces/{furnace}/{route}&{span}")["points"]:
        if time.time() > due + GIVE_UP_S:
            return inf
        time.sleep(max(POLL_S, (time.time() - due) / 10))  # asking often would add to an overload
    return time.time() - due


def answer_s(address: str) -> float:
    began = time.monotonic()
    fetch(address)
    return time.monotonic() - began


def by_consumer(addresses: Iterable[str], metric: str) -> Counter[str]:
    totals: Counter[str] = Counter()
    for address in addresses:
        for family in text_string_to_metric_families(fetch(f"{address}/metrics")):
            for sample in family.samples:
                if sample.name == metric:
                    totals[sample.labels.get("consumer", "")] += sample.value
    return totals


def cpu_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user_ticks, system_ticks = map(int, fields[11:13])
    return (user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK")


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
