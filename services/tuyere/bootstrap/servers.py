"""The plant's adapters, opened from the environment. Each raises OutageError or InputError if it cannot be."""

from typing import TYPE_CHECKING

from tuyere import settings
from tuyere.errors import OutageError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from sqlalchemy import Engine

    from tuyere.storage.series import SeriesStore
    from tuyere.streams.log import LogEntry, MessageLog


def open_log() -> "MessageLog":
    from tuyere.streams.kafka.log import KafkaLog

    return KafkaLog(settings.Kafka.load())


class ReconnectingLog:
    """The log's writing side, opened at first use and anew after an outage, from which a client may not recover."""

    def __init__(self) -> None:
        self._log: MessageLog | None = None

    def append(self, entries: "Sequence[LogEntry]") -> None:
        log = self._log = self._log or open_log()
        try:
            log.append(entries)
        except OutageError:
            self._log = None
            raise


def open_database(timeout_s: int = 60) -> "Engine":
    from tuyere.storage.adapters.mysql import open_mysql
    from tuyere.storage.database import require_current

    database = open_mysql(settings.MySql.load(), timeout_s=timeout_s)
    require_current(database)
    return database


def open_series() -> "SeriesStore":
    """It does not connect until it is used."""
    from tuyere.storage.adapters.influx_series import InfluxSeries
    from tuyere.storage.adapters.influx_server import InfluxServer

    return InfluxSeries(InfluxServer(settings.Influx.load()))
