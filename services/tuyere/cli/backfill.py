"""Loading history into the archive, past the monitor."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

from sqlalchemy import Engine

from tuyere import tables
from tuyere.bootstrap.backends import open_backend
from tuyere.bootstrap.data_folder import FolderInUseError, write_to_folder
from tuyere.bootstrap.pipeline import Pipeline
from tuyere.cli import options
from tuyere.errors import InputError, listing
from tuyere.ingest.sources.factory import open_source
from tuyere.ingest.sources.files import history_batches
from tuyere.ingest.sources.publisher import Publisher
from tuyere.ingest.sources.source import SourceBatch, SourceError
from tuyere.messages.schemas import Observation
from tuyere.plant.config import Plant
from tuyere.runtime.console import print_note, progress_bar
from tuyere.runtime.retries import OUTAGE_TIMEOUT_S, retry_on_outage
from tuyere.storage import furnaces, sources
from tuyere.storage.registration import add_furnaces, require_furnace, require_zone, tags_in_service

History = Callable[[datetime, datetime], Iterator[tuple[datetime, SourceBatch]]]
Send = Callable[[Sequence[Observation]], None]

_NOTES_TOLD = 50
# Starting again from a little earlier finds the value in force, and any records of the last instant.
_BACK_S = 1


@dataclass(frozen=True)
class Period:
    """As the user wrote it, so that the same words find the same backfill on a later day."""

    since: str | None
    until: str | None
    time_zone: str

    def __post_init__(self) -> None:
        start, end = self.span(datetime.now(UTC))
        if start >= end:
            raise InputError(f"--since {self.since} is not before {self.until or 'now'}; give an earlier one")

    def span(self, now: datetime) -> tuple[datetime, datetime]:
        """After the first time and up to the second, which takes in the instant of --since itself."""
        start = options.parse_time(self.since, self.time_zone, now).timestamp() - _BACK_S if self.since else 0
        end = min(now, options.parse_time(self.until, self.time_zone, now)) if self.until else now
        return datetime.fromtimestamp(max(0, int(start)), UTC), end


@dataclass(frozen=True)
class Backfill:
    plant: Plant
    period: Period
    database: Engine
    send: Send
    enrols: bool

    @classmethod
    @contextmanager
    def into(cls, folder: Path | None, plant: Plant, period: Period) -> Iterator[Self]:
        """The plant deployment, or a data folder. Where no services are running on that, it runs them itself."""
        with ExitStack() as opened:
            try:
                stores = opened.enter_context(write_to_folder(folder)) if folder else None
            except FolderInUseError:
                stores = None
            if not stores:
                outlet = opened.enter_context(open_backend(folder))
                yield cls(plant, period, outlet.database, partial(_send_in_step, outlet), enrols=False)
            else:
                pipeline = Pipeline(stores)
                yield cls(plant, period, stores.database, pipeline.feed, enrols=True)
                pipeline.tidy()

    def sources(self, names: Sequence[str]) -> None:
        """One that fails does not keep the others from being loaded."""
        failed = []
        for name in names:
            self._require(furnace := self.plant.furnace_of(name))
            with closing(open_source(self.plant, name)) as source:
                try:
                    self._load(name, furnace, self.plant.sources[name], source.history)
                except (SourceError, InputError) as error:
                    print_note(f"{name}: {error}")
                    failed.append(name)
        if failed:
            raise InputError(f"{listing(failed)} could not be loaded whole; the same command goes on where it stopped")

    def files(self, paths: Sequence[Path], chosen: str | None, zone: str | None, options: tables.ReadOptions) -> None:
        furnace, settings = self.plant.furnace(chosen)
        with self.database.connect() as connection:
            entry, expected = furnaces.find(connection, furnace), tags_in_service(connection)
        if not self.enrols:
            self._require(furnace)
        if entry and not zone:
            require_zone(entry, self.plant)
        with ExitStack() as opened:
            with progress_bar("Reading") as progress:
                reading = tables.open_history(
                    paths,
                    self.plant,
                    settings,
                    time_zone=zone,
                    options=options,
                    expected=expected,
                    progress=progress,
                )
                table = opened.enter_context(reading)
            if not self.period.until:
                table.require_past(datetime.now(UTC))
            self._require(furnace)
            stamps = [(path.resolve(), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
            hauls = partial(history_batches, table, self.plant, furnace)
            self._load("files", furnace, (stamps, settings, options), hauls, table.start, table.end)

    def _require(self, furnace: str) -> None:
        with self.database.connect() as connection:
            if not self.enrols or furnace in furnaces.registered(connection):
                require_furnace(connection, furnace)
                return
        add_furnaces(self.database, self.plant.model_copy(update={"time_zone": self.period.time_zone}), [furnace])

    def _load(
        self,
        name: str,
        furnace: str,
        identity: object,
        history: History,
        first: datetime | None = None,
        last: datetime | None = None,
    ) -> None:
        owner = f"backfill {sha256(repr((furnace, name, identity, self.period)).encode()).hexdigest()}"
        start, end = self.period.span(datetime.now(UTC))
        with self.database.connect() as connection:
            if reached := sources.cursor(connection, owner).get("reached"):
                start = datetime.fromtimestamp(int(reached) - _BACK_S, UTC)
                print_note(f"{name}: going on from {self._show(start)}")
        low, high = max(start, first or start), min(end, last or end)
        values, told = 0, set[str]()
        with progress_bar(f"Loading {name}", always=True) as progress:
            for time, haul in history(start, end):
                for note in haul.notes:
                    if note not in told and len(told) < _NOTES_TOLD:
                        told.add(note)
                        print_note(f"{name}: {note}")
                if haul.messages:
                    self.send([message.model_copy(update={"backfill": True}) for message in haul.messages])
                    values += sum(len(message.values) for message in haul.messages)
                    self._mark(owner, time.timestamp())
                progress(max(0, (time - low) / (high - low)) if high > low else 1)
            progress(1)
        self._mark(owner, None)
        print_note(
            f"{name}: loaded {values:,} values of furnace {furnace}, from {self._show(low)} to {self._show(high)}"
        )

    def _mark(self, owner: str, reached: float | None) -> None:
        def mark() -> None:
            with self.database.begin() as connection:
                sources.move_cursor(connection, owner, {"reached": reached})

        retry_on_outage(mark)

    def _show(self, time: datetime) -> str:
        return f"{time.astimezone(ZoneInfo(self.period.time_zone)):%Y-%m-%d %H:%M}"


def _send_in_step(outlet: Publisher, messages: Sequence[Observation]) -> None:
    if not retry_on_outage(partial(outlet.send_and_wait, messages, OUTAGE_TIMEOUT_S / 2)):
        raise InputError("the archive is not taking readings; check `ingest` and InfluxDB, and run the command again")
