"""Where a command finds the platform: in a data folder, or else on the plant's servers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tuyere import settings
from tuyere.bootstrap.data_folder import open_folder, require_folder
from tuyere.bootstrap.servers import ReconnectingLog, open_database
from tuyere.errors import InputError
from tuyere.ingest.sources.publisher import Publisher


@contextmanager
def open_backend(folder: Path | None) -> Iterator[Publisher]:
    """Its database, and the way into its log."""
    if folder is None:
        try:
            settings.MySql.load()
        except InputError as error:
            raise InputError(f"{error}, or give a --data-dir") from None
        yield Publisher(ReconnectingLog(), open_database())
    else:
        with open_folder(require_folder(folder)) as stores:
            yield Publisher(stores.log, stores.database)
