"""The stores of a one-off command: those in a data folder, or else the plant's servers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Engine

from tuyere import settings
from tuyere.bootstrap import servers
from tuyere.bootstrap.data_folder import open_folder, require_folder
from tuyere.errors import InputError
from tuyere.ingest.sources.publisher import Publisher
from tuyere.storage.series import SeriesStore
from tuyere.streams.connections import ReconnectingLog


@contextmanager
def open_backend(folder: Path | None) -> Iterator[Publisher]:
    """Open the database, and the log for appending. Without a folder, use the servers."""
    if folder is None:
        _require_servers()
        yield Publisher(ReconnectingLog(servers.open_log), servers.open_database())
    else:
        with open_folder(require_folder(folder)) as stores:
            yield Publisher(stores.log, stores.database)


@contextmanager
def open_for_reading(folder: Path | None) -> Iterator[tuple[Engine, SeriesStore]]:
    """Open the database and the series store. Without a folder, use the servers."""
    if folder is None:
        _require_servers()
        yield servers.open_database(), servers.open_series()
    else:
        with open_folder(require_folder(folder)) as stores:
            yield stores.database, stores.series


def _require_servers() -> None:
    try:
        settings.MySql.load()
    except InputError as error:
        raise InputError(f"{error}, or give a --data-dir, such as tuyere-data") from None
