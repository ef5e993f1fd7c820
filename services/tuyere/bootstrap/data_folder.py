"""The adapters of embedded mode: three SQLite files in a data folder."""

import shutil
import tempfile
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
from tuyere.storage import checkpoints, furnaces, stamps
from tuyere.storage.adapters.sqlite import open_sqlite
from tuyere.storage.adapters.sqlite_backup import copy_together
from tuyere.storage.adapters.sqlite_series import SqliteSeries
from tuyere.storage.database import is_set_up, migrate, needs_upgrade
from tuyere.storage.results import store
from tuyere.storage.series import SeriesStore
from tuyere.streams.connections import StoreOpeners
from tuyere.streams.sqlite_log import SqliteLog

DATABASE = "tuyere.db"
LOG = "log.db"
SERIES = "series.db"
_WRITE_LOCK = "write.lock"


class FolderInUseError(InputError):
    """Another process is writing to the folder."""


@dataclass(frozen=True)
class Stores:
    log: SqliteLog
    series: SeriesStore
    database: Engine

    @property
    def openers(self) -> StoreOpeners:
        return StoreOpeners(lambda: self.log, lambda: self.series, lambda: self.database)


def require_folder(folder: Path) -> Path:
    if not (folder / DATABASE).exists():
        _refuse_lost_database(folder)
        raise InputError(
            f"{folder} holds no Tuyere data; fill it with `tuyere run`, `backfill` or `replay`, or check --data-dir"
        )
    return folder


@contextmanager
def open_folder(folder: Path) -> Iterator[Stores]:
    """Open the stores, and create or migrate them if needed. Any loss of data is recorded first."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as opened:
        log, series, database = (open_sqlite(folder / name) for name in (LOG, SERIES, DATABASE))
        for engine in log, series, database:
            opened.callback(engine.dispose)
        with FileLock(folder / "open.lock"):
            if not ((folder / DATABASE).exists() and is_set_up(database)):
                _refuse_lost_database(folder)
            if needs_upgrade(database):
                _refuse_older_writer(folder)
            migrate(database)
            stores = Stores(SqliteLog(log), SqliteSeries(series), database)
            _reconcile_stores(folder, stores)
        yield stores


@contextmanager
def write_to_folder(folder: Path) -> Iterator[Stores]:
    """Open the stores as the one process that runs their consumers. Raises FolderInUseError if another does."""
    with open_folder(folder) as stores, write_lock(folder):
        yield stores


@contextmanager
def write_lock(folder: Path) -> Iterator[None]:
    """Be the one process that runs a folder's consumers. Raises FolderInUseError if another is."""
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(folder / _WRITE_LOCK, timeout=0))
        except Timeout:
            raise FolderInUseError(
                f"another tuyere is writing to {folder}; stop it or choose another --data-dir"
            ) from None
        yield


def back_up(folder: Path, target: Path) -> None:
    """Copy the three files as they are at one moment into a new folder, which appears only when it is complete."""
    # The folder is not opened, because that would migrate it, and this may be the backup before an upgrade.
    require_folder(folder)
    for name in LOG, SERIES:
        if not (folder / name).exists():
            raise InputError(
                f"{folder} has no {name}; put it back, or start `tuyere run` once to record the loss and go on"
            )
    if target.exists():
        raise InputError(f"{target} exists; name a new folder")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=f"{target.name}.partial.", dir=target.parent))
    try:
        # Checkpoints move, and the series store changes, only under the database's write lock. The log is pruned only
        # up to the checkpoints. So while that lock is held, the three agree.
        copy_together(folder / DATABASE, [folder / LOG, folder / SERIES], draft)
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _refuse_lost_database(folder: Path) -> None:
    """The database is created first, so either of the other files shows that there has been one."""
    if remains := [name for name in (LOG, SERIES) if (folder / name).exists()]:
        raise InputError(
            f"{folder} has {' and '.join(remains)}, but its {DATABASE}, with the results, models and accounts, is "
            "missing or empty; put it back or restore a backup, or use an empty folder to start anew"
        )


def _refuse_older_writer(folder: Path) -> None:
    """It would go on writing to tables that have already been copied, and those readings would be lost."""
    try:
        with FileLock(folder / _WRITE_LOCK, timeout=0):
            pass
    except Timeout:
        raise InputError(f"an older tuyere is writing to {folder}; stop it, so that this one can upgrade it") from None


def _reconcile_stores(folder: Path, stores: Stores) -> None:
    """Give the three files one id. Record a loss if the log or the series store is new, or older than the database."""
    with stores.database.connect() as connection:
        database = stamps.read_from_database(connection)
        read_to = checkpoints.furthest_offset(connection)
        known = list(furnaces.registered(connection))
    # Another process may be writing. It advances the other two files before the database, so they are read after it.
    series = stamps.read_from_series(stores.series)
    is_log_behind = stores.log.last_position() < read_to
    owners = {LOG: stores.log.owner(), SERIES: series.id}
    folder_id = database.id or owners[LOG] or owners[SERIES]
    for name, owner in owners.items():
        if owner not in (0, folder_id):
            raise InputError(
                f"{folder / name} belongs to another data folder than {DATABASE}; "
                "put the right one back, or move it away to go on without it"
            )
    is_series_behind = series.written_us < database.written_us
    if database.id and all(owners.values()) and not (is_log_behind or is_series_behind):
        return

    with stores.database.begin() as connection:
        folder_id = stamps.ensure_database_id(connection, folder_id).id
    with stores.database.begin() as connection:
        reasons = [loss.reason for loss in stamps.check_series(connection, stores.series, datetime.now(UTC))]
        if known and (stores.log.is_new or is_log_behind):
            cause = "was missing" if stores.log.is_new else f"is older than {DATABASE}"
            cure = "if the trends have a gap, fill it with `tuyere backfill`"
            reasons.append(f"{LOG} {cause}, so any messages that were still waiting in it are lost; {cure}")
            store(connection, [Loss("all", Topic.READINGS, 0, None, known, reasons[-1])])
    stores.log.join(folder_id, read_to)
    print_note(*(f"warning: {folder}: {reason}" for reason in reasons))
