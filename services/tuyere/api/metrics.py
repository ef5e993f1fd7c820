"""The API's Prometheus metrics."""

from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import Histogram, Metric
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from tuyere.api.live.health import INGEST_CONSUMERS, SourceState, source_health
from tuyere.api.live.snapshot import PlantSnapshot
from tuyere.api.parameters import AppContext
from tuyere.api.problems import STORE_FAILURES
from tuyere.plant.states import State

REQUESTS = Histogram("tuyere_request_seconds", "Time taken to answer a request under /api")


class FreshnessCollector(Collector):
    """Reports each furnace and source as a screen would show it. Reports nothing while the database is down."""

    def __init__(self, context: AppContext) -> None:
        self._context = context

    def collect(self) -> Iterator[Metric]:
        age = GaugeMetricFamily("tuyere_data_age_seconds", "Age of the last reading", labels=["furnace"])
        stale = GaugeMetricFamily("tuyere_stale", "Whether it shows as stale", labels=["furnace", "part"])
        up = GaugeMetricFamily("tuyere_source_up", "Whether it is being read", labels=["source"])
        aside = GaugeMetricFamily("tuyere_set_aside", "Whether it is set aside", labels=["furnace", "consumer"])
        caution = GaugeMetricFamily("tuyere_caution", "Whether a caution is active", labels=["furnace"])
        level = GaugeMetricFamily("tuyere_caution_level", "0 is calm, and a caution begins at 1", labels=["furnace"])
        heat = GaugeMetricFamily("tuyere_hearth_heat_celsius", "The hearth's present level", labels=["furnace"])
        cold = GaugeMetricFamily("tuyere_hearth_chance_cold", "From 0 to 1, for 4 h on", labels=["furnace"])
        furnaces = []
        with suppress(*STORE_FAILURES), self._context.database.connect() as connection:
            for source in source_health(connection, self._context.now()):
                up.add_metric([source.name], source.state is SourceState.READING)
            snapshot = PlantSnapshot(connection, self._context.kinds, self._context.now(), brief=True)
            furnaces = snapshot.describe_all()
        for furnace in furnaces:
            for gauge, value in (
                (age, furnace.data.age_s),
                (caution, furnace.monitor.caution),
                (level, furnace.monitor.caution_level),
                (heat, furnace.hearth.heat),
                (cold, furnace.hearth.chance_cold),
            ):
                if value is not None:
                    gauge.add_metric([furnace.id], value)
            for part in "monitor", "status", "hearth":
                stale.add_metric([furnace.id, part], getattr(furnace, part).state == State.STALE)
            for consumer in (*INGEST_CONSUMERS, *self._context.kinds):
                aside.add_metric([furnace.id, consumer], any(each.consumer == consumer for each in furnace.set_aside))
        yield from (age, stale, up, aside, caution, level, heat, cold)
