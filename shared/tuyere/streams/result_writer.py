"""Writes a runner's states and results to the stores."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from math import inf

import structlog
from sqlalchemy import Connection, Engine

from tuyere.messages.blocks import Block, stack
from tuyere.messages.results import Loss, Reject, Result
from tuyere.storage import checkpoints, stamps
from tuyere.storage.history import archive
from tuyere.storage.results import store
from tuyere.storage.series import SeriesStore
from tuyere.streams import metrics

# Stamping the series store costs as much as writing readings, so it is not done with each write.
STAMP_INTERVAL_S = 10


class ResultWriter:
    def __init__(self, consumer: str, database: Engine, series: SeriesStore | None) -> None:
        self._consumer = consumer
        self._database = database
        self._series = series
        self._needs_stamp = True
        self._stamped_at = -inf
        metrics.LOST.labels(consumer)  # so that the first loss shows as a rise

    def write(self, connection: Connection, states: Mapping[str, bytes], results: Sequence[Result]) -> None:
        """Write within the caller's transaction, which must have locked the checkpoints.

        Readings go to the series store before the commit: writing them twice is harmless, and losing them is not.
        """
        checkpoints.save_states(connection, self._consumer, states)
        store(connection, [result for result in results if not isinstance(result, Block)])
        readings = [result for result in results if isinstance(result, Block)]
        if self._series and readings:
            archive.write(connection, self._series, list(stack(readings)), datetime.now(UTC))
            self._needs_stamp = True

    def report(self, results: Iterable[Result]) -> None:
        """Count and log what has been committed."""
        for result in results:
            if isinstance(result, Reject):
                metrics.REJECTS.inc()
            elif isinstance(result, Loss):
                metrics.LOST.labels(self._consumer).inc()
                details = asdict(result)
                structlog.get_logger().error(details.pop("reason"), **details)

    def stamp_series(self, *, force: bool = False) -> None:
        """Check that the series store still has what was written to it, and note that more has been."""
        if self._series and self._needs_stamp and (force or time.monotonic() - self._stamped_at >= STAMP_INTERVAL_S):
            with self._database.begin() as connection:
                losses = stamps.check_series(connection, self._series, datetime.now(UTC))
            self._needs_stamp = False
            self._stamped_at = time.monotonic()
            self.report(losses)
