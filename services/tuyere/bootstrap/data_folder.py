"""The data folder of the embedded platform."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Engine

from tuyere.errors import InputError
from tuyere.messages.results import Loss
from tuyere.messages.schemas import Topic
from tuyere.runtime.console import print_note
from tuyere.storage import checkpoints, furnaces, rejects, stamps
from tuyere.storage.adapters.sqlite import open_sqlite
from tuyere.storage.adapters.sqlite_series import SqliteSeries
from tuyere.storage.database import is_set_up, migrate
from tuyere.storage.series import SeriesStore
from tuyere.streams.sqlite_log import SqliteLog

DATABASE = "tuyere.db"
LOG = "log.db"
SERIES = "series.db"


class FolderInUseError(InputError):
    """Another process is writing to the folder."""


@dataclass(frozen=True)
class Stores:
    log: SqliteLog
    series: SeriesStore
    database: Engine


def require_folder(folder: Path) -> Path:
    if not (folder / DATABASE).exists():
        _refuse_remains(folder)
        raise InputError(
            f"{folder} holds no Tuyere data; fill it with `tuyere run`, `backfill` or `replay`, or check --data-dir"
        )
    return folder


@contextmanager
def open_folder(folder: Path) -> Iterator[Stores]:
    """The stores in a folder, created or migrated as needed. Any loss that they have had is recorded first."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as opened:
        log, series, database = (open_sqlite(folder / name) for name in (LOG, SERIES, DATABASE))
        for engine in log, series, database:
            opened.callback(engine.dispose)
        with FileLock(folder / "open.lock"):
            if not ((folder / DATABASE).exists() and is_set_up(database)):
                _refuse_remains(folder)
            migrate(database)
            stores = Stores(SqliteLog(log), SqliteSeries(series), database)
            _match_stores(folder, stores)
        yield stores


@contextmanager
def write_to_folder(folder: Path) -> Iterator[Stores]:
    """The stores, for the one process that may feed them. Any number of others may read."""
    with open_folder(folder) as stores:
        lock = FileLock(folder / "write.lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise FolderInUseError(
                f"another tuyere is writing to {folder}; stop it or choose another --data-dir"
            ) from None
        try:
            yield stores
        finally:
            lock.release()


def _refuse_remains(folder: Path) -> None:
    """The database is made first, so either of the others shows that there has been one."""
    if remains := [name for name in (LOG, SERIES) if (folder / name).exists()]:
        raise InputError(
            f"{folder} has {' and '.join(remains)}, but its {DATABASE}, with the results, models and accounts, is "
            "missing or empty; put it back or restore a backup, or use an empty folder to start anew"
        )


def _match_stores(folder: Path, stores: Stores) -> None:
    """Mark the three files as belonging together. A file that is new or has gone back in time is a loss."""
    with stores.database.connect() as connection:
        own = stamps.read_from_database(connection)
        read_to = max((int(position or 0) for position in checkpoints.all_positions(connection)), default=0)
        known = list(furnaces.registered(connection))
    # Another process may be at work. These only move forward, and do so before the database, so they are read after it.
    series = stamps.read_from_series(stores.series)
    is_log_behind = stores.log.last_position() < read_to
    owners = {LOG: stores.log.owner(), SERIES: series.id}
    folder_id = own.id or owners[LOG] or owners[SERIES]
    for name, owner in owners.items():
        if owner not in (0, folder_id):
            raise InputError(
                f"{folder / name} belongs to another data folder than {DATABASE}; "
                "put the right one back, or move it away to go on without it"
            )
    if all(owners.values()) and own.id and not is_log_behind and series.written_us >= own.written_us:
        return

    with stores.database.begin() as connection:
        folder_id = stamps.ensure_database_id(connection, folder_id).id
    with stores.database.begin() as connection:
        reasons = [reason for _, reason in stamps.check_series(connection, stores.series, datetime.now(UTC))]
        if known and (stores.log.is_new or is_log_behind):
            cause = "was missing" if stores.log.is_new else f"is older than {DATABASE}"
            reasons.append(f"{LOG} {cause}, so any messages that were still waiting in it are lost")
            rejects.record_loss(connection, Loss("all", Topic.READINGS, 0, None, known), reasons[-1])
    stores.log.join(folder_id, read_to)
    print_note(*(f"warning: {folder}: {reason}" for reason in reasons))
