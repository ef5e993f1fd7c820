"""A folder that people and programs drop tables into."""

import heapq
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple, Self

import structlog

from tuyere import tables
from tuyere.errors import InputError, Interface, OutageError, messages_for
from tuyere.ingest.sources.files import history_batches, in_order, survey_of
from tuyere.ingest.sources.source import Cursor, SourceBatch, SourceError, SourceProbe, split_messages
from tuyere.ingest.sources.validity import ValidityTracker
from tuyere.messages.schemas import Readings
from tuyere.plant.config import Plant
from tuyere.plant.sources import FolderSettings

FILES_AT_ONCE = 50
# In settling times: how long a text file may pause in the middle of a line, and how long files wait for their company.
_UNFINISHED_LINE, _COMPANY = 6, 3
_TEXT = (".csv", ".tsv", ".txt")


class FileStamp(NamedTuple):
    size: int
    modified_ns: int

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns)


@dataclass
class _Seen:
    """`since` is by our clock, because a file server's may be wrong and a copy keeps its original's time."""

    stamp: FileStamp
    since: datetime
    is_refused: bool = False


class FolderSource:
    """A Source whose cursor has each imported file's stamp under its name, and a mark under its content."""

    def __init__(self, plant: Plant, settings: FolderSettings) -> None:
        self._plant, self._settings = plant, settings
        self._furnace_id, furnace = plant.furnace(settings.furnace)
        self._furnace = furnace.model_copy(update={"columns": furnace.columns | settings.tags})
        self._settle = timedelta(seconds=settings.settle_s)
        self._seen: dict[Path, _Seen] = {}
        self._spacing = ValidityTracker()

    def poll(self, cursor: Cursor, now: datetime) -> Iterator[SourceBatch]:
        found = self._files()
        before, self._seen = self._seen, {}
        for path, stamp in found.items():
            if FileStamp(*cursor.get(self._key(path), (-1, -1, ""))[:2]) != stamp:
                self._seen[path] = before[path] if path in before and before[path].stamp == stamp else _Seen(stamp, now)
        ready = self._settled(now)
        for first in range(0, len(ready), FILES_AT_ONCE):
            yield from self._import(ready[first : first + FILES_AT_ONCE], cursor, now)
        names = set(map(self._key, found))
        if found and (gone := [key for key in cursor if key.startswith("name ") and key not in names]):
            yield SourceBatch(cursor_updates=dict.fromkeys(gone))

    def history(self, start: datetime, end: datetime) -> Iterator[tuple[datetime, SourceBatch]]:
        paths = []
        for path in self._files():
            try:
                self._open([path]).close()
                paths.append(path)
            except InputError as error:
                yield start, SourceBatch(notes=[f"not imported: {error}"])
        if paths:
            with self._open(paths) as table:
                yield from history_batches(table, self._plant, self._furnace_id, start, end)

    def probe(self, now: datetime) -> SourceProbe:
        """Of the newest files."""
        return survey_of(list(self._files())[-10:], self._open, now)

    def close(self) -> None:
        self._seen, self._spacing = {}, ValidityTracker()

    def _files(self) -> dict[Path, FileStamp]:
        """Oldest first. Office's lock files and the hidden drafts of copying tools are not among them."""
        found: dict[Path, FileStamp] = {}
        folder, pattern = self._settings.path, self._settings.pattern.casefold()
        try:
            paths = [path for path in folder.iterdir() if fnmatchcase(path.name.casefold(), pattern)]
        except OSError as error:
            raise SourceError(f"{folder} cannot be listed: {error.strerror}; check the path and permissions") from None
        for path in paths:
            if path.suffix.lower() in tables.SUFFIXES and not path.name.startswith((".", "~")):
                try:
                    found |= {path: FileStamp.of(path)} if path.is_file() else {}
                except OSError:  # it has just been moved away
                    continue
        return dict(sorted(found.items(), key=lambda item: (item[1].modified_ns, item[0])))

    def _settled(self, now: datetime) -> list[Path]:
        """Files that come together are imported together, lest one move the furnace's clock past the others."""
        still = {path: now - seen.since for path, seen in self._seen.items() if seen.stamp.size and not seen.is_refused}
        ready = [
            path
            for path, time in still.items()
            if time >= self._settle and (time >= _UNFINISHED_LINE * self._settle or _ends_a_line(path))
        ]
        is_due = len(ready) == len(still) or any(still[path] >= _COMPANY * self._settle for path in ready)
        return ready if is_due else []

    def _import(self, paths: Sequence[Path], cursor: Cursor, now: datetime) -> Iterator[SourceBatch]:
        moves: dict[str, object] = {}
        with ExitStack() as opened:
            new_tables: list[tables.DiskTable] = []
            notes: list[str] = []
            for path in paths:
                seen, key = self._seen[path], self._key(path)
                try:
                    with path.open("rb") as file:
                        digest = file_digest(file, "sha256")
                    table = opened.enter_context(self._open([path]))
                    if FileStamp.of(path) != seen.stamp:
                        continue
                    digest.update(repr(table.tags).encode())  # a file with no header takes its tag from its name
                    content = f"content {digest.hexdigest()[:40]}"
                    # An edit that is undone brings back known content, and is news all the same.
                    if content not in moves and (cursor[key][2] != content if key in cursor else content not in cursor):
                        with messages_for(Interface.CONFIG):
                            table.require_past(now)
                        new_tables.append(table)
                        notes += table.notes
                    moves |= {key: [*seen.stamp, content], content: True}
                except OSError as error:  # such as a file that Excel holds open, which the next poll tries again
                    notes.append(f"{path} cannot be read: {error.strerror}")
                except InputError as error:
                    seen.is_refused = not _is_passing(error)
                    notes.append(f"not imported: {error}")
                except OutageError:
                    raise
                except Exception:  # anyone can drop a file, and none may stop the alarms
                    seen.is_refused = True
                    notes.append(f"not imported: {path} met a fault in Tuyere; see the log, and save it another way")
                    structlog.get_logger().exception("a file could not be read", path=str(path))
            yield SourceBatch(notes=notes)
            streams = [in_order(table, self._plant, self._furnace_id) for table in new_tables]
            for messages in split_messages(heapq.merge(*streams, key=lambda message: message.time)):
                yield SourceBatch(
                    [self._spacing.dated(seen) if isinstance(seen, Readings) else seen for seen in messages]
                )
        yield SourceBatch(cursor_updates=moves)

    def _open(self, paths: Sequence[Path]) -> tables.DiskTable:
        settings = self._settings
        with messages_for(Interface.CONFIG):
            return tables.open_history(
                paths, self._plant, self._furnace, time_zone=settings.time_zone, options=settings, watched=True
            )

    @staticmethod
    def _key(path: Path) -> str:
        return f"name {sha256(bytes(Path(path.name))).hexdigest()[:40]}"


def _is_passing(error: BaseException) -> bool:
    return isinstance(error, OSError) or bool(error.__cause__ and _is_passing(error.__cause__))


def _ends_a_line(path: Path) -> bool:
    """A writer that has paused within a line would have 385 read as 38. Half a workbook cannot be read at all."""
    if path.suffix.lower() not in _TEXT:
        return True
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 2))
            return file.read().rstrip(b"\0").endswith((b"\n", b"\r"))
    except OSError:
        return True  # so that the import says why
