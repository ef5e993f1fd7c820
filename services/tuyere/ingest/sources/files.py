"""Files that have been read, as a source's messages."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path

from tuyere.errors import InputError, Interface, messages_for
from tuyere.ingest.sources.source import SourceBatch, SourceProbe, SourceSample, split_messages
from tuyere.messages.recording import observations, split_rows
from tuyere.messages.schemas import Observation
from tuyere.plant.config import Plant
from tuyere.tables import DiskTable

_VALUES_AT_ONCE = 10_000
_ROWS_SURVEYED = 200


def in_order(table: DiskTable, plant: Plant, furnace: str) -> Iterator[Observation]:
    """By time. It holds few messages at once, so that many files can be merged."""
    for piece in table.pieces():
        for rows in split_rows(piece, _VALUES_AT_ONCE // len(piece.columns) + 1):
            yield from sorted(observations(rows, plant, furnace), key=lambda message: message.time)


def history_batches(
    table: DiskTable, plant: Plant, furnace: str, start: datetime, end: datetime
) -> Iterator[tuple[datetime, SourceBatch]]:
    yield start, SourceBatch(notes=table.notes)
    for messages in split_messages(
        message for message in in_order(table, plant, furnace) if start < message.time <= end
    ):
        yield messages[-1].time, SourceBatch(messages)


def survey_of(paths: Sequence[Path], read: Callable[[Sequence[Path]], DiskTable], now: datetime) -> SourceProbe:
    """The reader has already converted the names and units, so the samples are under their tags."""
    samples, refusals, notes = [], [], [] if paths else ["it has no files yet"]
    for path in paths:
        try:
            with messages_for(Interface.CONFIG), read([path]) as table:
                table.require_past(now)
                notes += table.notes
                last: dict[str, list[SourceSample]] = {}
                for piece in table.pieces():
                    for tag in piece:
                        if len(values := piece[tag].dropna()[-_ROWS_SURVEYED:]):
                            last[str(tag)] = [
                                SourceSample(time, str(tag), value)
                                for time, value in zip(values.index, values, strict=True)
                            ]
                samples += [sample for found in last.values() for sample in found]
        except InputError as error:
            refusals.append(str(error))
    return SourceProbe(sorted(samples, key=lambda sample: sample.time), notes=notes, refusals=refusals)
