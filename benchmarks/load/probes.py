"""Measures the running deployment from outside."""

import os
import time
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

from prometheus_client.parser import text_string_to_metric_families

from support import fetch

POLL_S = 0.1


def delays(
    api: str, route: str, probes: Iterable[tuple[float, str, datetime]], first_after_s: float = 0
) -> list[float]:
    """Return for each time of sending, furnace and stamp the seconds until a route has a point with that stamp.

    Each counts from when it was due to be sent, so a stall counts in every probe that it delays.
    """
    found = []
    for sent, furnace, stamp in probes:
        span = urlencode({"start": (stamp - timedelta(seconds=1)).isoformat(), "end": stamp.isoformat()})
        time.sleep(max(0, sent + first_after_s + POLL_S - time.time()))
        while not fetch(f"{api}/api/v1/furnaces/{furnace}/{route}&{span}")["points"]:
            if time.time() > sent + 120:
                raise SystemExit(f"{route} of {furnace} never showed {stamp}")
            time.sleep(POLL_S)
        found.append(time.time() - sent)
    return found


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
