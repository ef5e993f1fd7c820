"""What the API tells Prometheus."""

from collections.abc import Iterator

from prometheus_client import Histogram, Metric
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from tuyere.api.live.snapshot import PlantSnapshot
from tuyere.api.live.source_health import SourceHealth, SourceState
from tuyere.api.parameters import AppContext
from tuyere.api.problems import STORE_FAILURES
from tuyere.plant.states import State
from tuyere.storage import sources
from tuyere.storage.furnaces import registered

CONSUMERS = "reception", "archiver", "monitor", "status"

REQUESTS = Histogram("tuyere_request_seconds", "Time taken to answer a request under /api")


class FreshnessCollector(Collector):
    """Each furnace and source as a screen would show it at the scrape. Nothing, if the database is away."""

    def __init__(self, sources: AppContext) -> None:
        self._sources = sources

    def collect(self) -> Iterator[Metric]:
        age = GaugeMetricFamily("tuyere_data_age_seconds", "Age of the last reading", labels=["furnace"])
        stale = GaugeMetricFamily("tuyere_stale", "Whether it shows as stale", labels=["furnace", "part"])
        up = GaugeMetricFamily("tuyere_source_up", "Whether it is being read", labels=["source"])
        aside = GaugeMetricFamily("tuyere_set_aside", "Whether it is set aside", labels=["furnace", "consumer"])
        caution = GaugeMetricFamily("tuyere_caution", "Whether a caution stands", labels=["furnace"])
        level = GaugeMetricFamily("tuyere_caution_level", "0 is calm, and a caution begins at 1", labels=["furnace"])
        try:
            with self._sources.database.connect() as connection:
                found = list(
                    map(PlantSnapshot(connection, self._sources.now()).furnace, registered(connection).values())
                )
                polled = sources.registered(connection)
        except STORE_FAILURES:
            found, polled = [], []
        for source in polled:
            up.add_metric([source.name], SourceHealth.of(source, self._sources.now()).state is SourceState.READING)
        for furnace in found:
            if furnace.data.age_s is not None:
                age.add_metric([furnace.id], furnace.data.age_s)
            caution.add_metric([furnace.id], furnace.monitor.caution)
            if furnace.monitor.caution_level is not None:
                level.add_metric([furnace.id], furnace.monitor.caution_level)
            for part, state in ("monitor", furnace.monitor.state), ("status", furnace.status.state):
                stale.add_metric([furnace.id, part], state is State.STALE)
            for consumer in CONSUMERS:
                aside.add_metric([furnace.id, consumer], any(each.consumer == consumer for each in furnace.set_aside))
        yield from (age, stale, up, aside, caution, level)
