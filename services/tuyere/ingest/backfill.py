"""Loading history into the archive. The live services do not score it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from pathlib import Path
from zoneinfo import ZoneInfo

from sqlalchemy import Engine

from tuyere import tables
from tuyere.errors import InputError, listing
from tuyere.ingest.sources.factory import open_source
from tuyere.ingest.sources.folder import history_batches
from tuyere.ingest.sources.publisher import Publisher
from tuyere.ingest.sources.source import SourceBatch, SourceError
from tuyere.messages.blocks import Block, as_backfill, count_values, stack
from tuyere.messages.schemas import EARLIEST, LATEST, Observation, Record
from tuyere.plant.config import Plant
from tuyere.plant.read_options import ReadOptions
from tuyere.runtime.console import print_note, progress_bar
from tuyere.runtime.retries import OUTAGE_TIMEOUT_S, retry_on_outage
from tuyere.storage import furnaces, sources
from tuyere.storage.registration import add_missing_furnaces, require_furnace, require_zone, tags_in_service
from tuyere.storage.spans import Span

# Given a start and an end, it yields each batch with the time that it reaches.
ReadHistory = Callable[[datetime, datetime], Iterator[tuple[datetime, SourceBatch]]]

_MAX_NOTES = 50
# Starting a little early finds the value in force at the start, and any records of that instant.
_OVERLAP_S = 1


@dataclass(frozen=True)
class BackfillPeriod:
    """`text` is the period as the user wrote it, so that "30d" resumes the same backfill on a later day."""

    text: str
    since: datetime | None
    until: datetime | None
    time_zone: str

    def span(self) -> tuple[datetime, datetime]:
        """Return a start, which is excluded, and an end, which is included and is not in the future."""
        now = datetime.now(UTC)
        start_s = int(self.since.timestamp() - _OVERLAP_S) if self.since else 0
        return datetime.fromtimestamp(max(0, start_s), UTC), min(now, self.until or now)

    def format(self, time: datetime) -> str:
        return f"{time.astimezone(ZoneInfo(self.time_zone)):%Y-%m-%d %H:%M}"


@dataclass(frozen=True)
class Backfill:
    """It saves its position after each batch, so the same command resumes where it stopped."""

    plant: Plant
    period: BackfillPeriod
    database: Engine
    send: Callable[[Sequence[Observation | Block]], None]
    may_add_furnaces: bool

    def load_sources(self, names: Sequence[str]) -> None:
        """Load each source, even if another fails. Raises InputError at the end if any has failed."""
        failed = []
        for name in names:
            furnace = self.plant.furnace_of(name)
            self._ensure_furnace(furnace)
            with closing(open_source(self.plant, name)) as source:
                try:
                    self._load(name, furnace, self.plant.sources[name], source.history, Span(EARLIEST, LATEST))
                except (SourceError, InputError) as error:
                    print_note(f"{name}: {error}")
                    failed.append(name)
        if failed:
            raise InputError(f"{listing(failed)} could not be loaded whole; the same command goes on where it stopped")

    def load_files(
        self, paths: Sequence[Path], furnace_name: str | None, zone: str | None, options: ReadOptions
    ) -> None:
        furnace, settings = self.plant.furnace(furnace_name)
        plant = self.plant.for_furnace(furnace)
        with self.database.connect() as connection:
            entry = furnaces.find(connection, furnace)
            expected = tags_in_service(connection)
        if not self.may_add_furnaces:  # fail before the slow reading
            self._ensure_furnace(furnace)
        if entry and not zone:
            require_zone(entry, plant)
        with progress_bar("Reading") as progress:
            table = tables.open_history(
                paths, plant, settings, time_zone=zone, options=options, expected=expected, progress=progress
            )
        with table:
            if not self.period.until:
                table.require_past(datetime.now(UTC))
            self._ensure_furnace(furnace, table.tags)
            versions = [(path.resolve(), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
            extent = Span(table.start or EARLIEST, table.end or LATEST)
            read = partial(history_batches, table, plant, furnace)
            self._load("files", furnace, (versions, settings, options), read, extent)

    def _ensure_furnace(self, furnace: str, arriving: Collection[str] = ()) -> None:
        """Add the furnace if it is missing and that is allowed. Raises InputError if it is not allowed."""
        with self.database.connect() as connection:
            if not self.may_add_furnaces or furnace in furnaces.registered(connection):
                require_furnace(connection, furnace)
                return
        plant = self.plant.model_copy(update={"time_zone": self.period.time_zone})
        add_missing_furnaces(self.database, plant, furnace, arriving)

    def _load(self, name: str, furnace: str, identity: object, read: ReadHistory, extent: Span) -> None:
        """Send what `read` gives, which lies within `extent`. A load resumes only if `identity` has the same repr."""
        key = repr((furnace, name, identity, self.period.text, self.period.time_zone))
        owner = f"backfill {sha256(key.encode()).hexdigest()}"
        start, end = self.period.span()
        with self.database.connect() as connection:
            if reached := sources.cursor(connection, owner).get("reached"):
                start = datetime.fromtimestamp(int(reached) - _OVERLAP_S, UTC)
                print_note(f"{name}: going on from {self.period.format(start)}")
        first, last = extent.intersect(Span(start, end))
        values = 0
        printed_notes: set[str] = set()
        with progress_bar(f"Loading {name}", always=True) as progress:
            for time, batch in read(start, end):
                for note in batch.notes:
                    if note not in printed_notes and len(printed_notes) < _MAX_NOTES:
                        printed_notes.add(note)
                        print_note(f"{name}: {note}")
                if batch.messages:
                    messages = sorted(batch.messages, key=lambda message: not isinstance(message, Record))
                    self.send([as_backfill(message) for message in stack(messages)])
                    values += sum(map(count_values, messages))
                    retry_on_outage(partial(self._save_position, owner, time.timestamp()))
                progress(max(0, (time - first) / (last - first)) if last > first else 1)
            progress(1)
        retry_on_outage(partial(self._save_position, owner, None))
        span = f"from {self.period.format(first)} to {self.period.format(last)}"
        print_note(f"{name}: loaded {values:,} values of furnace {furnace}, {span}")

    def _save_position(self, owner: str, reached: float | None) -> None:
        with self.database.begin() as connection:
            sources.move_cursor(connection, owner, {"reached": reached})


def send_and_wait(publisher: Publisher, messages: Sequence[Observation | Block]) -> None:
    """Send to services that run in another process, and wait until the archive has the readings."""
    if not retry_on_outage(partial(publisher.send_and_wait, messages, OUTAGE_TIMEOUT_S / 2)):
        raise InputError("the archive is not taking readings; check `ingest` and InfluxDB, and run the command again")
