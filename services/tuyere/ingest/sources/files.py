"""Files that have been read, as a source's messages."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path

from tuyere.errors import InputError
from tuyere.ingest.sources.source import SourceBatch, SourceProbe, SourceSample, split_messages
from tuyere.messages.recording import observations, split_rows
from tuyere.messages.schemas import Observation
from tuyere.plant.config import Plant
from tuyere.tables import Spool

_VALUES_AT_ONCE = 10_000
_ROWS_SURVEYED = 200


def in_order(spool: Spool, plant: Plant, furnace: str) -> Iterator[Observation]:
    """By time. It holds few messages at once, so that many files can be merged."""
    for piece in spool.pieces():
        for rows in split_rows(piece, _VALUES_AT_ONCE // len(piece.columns) + 1):
            yield from sorted(observations(rows, plant, furnace), key=lambda message: message.time)


def history_batches(
    spool: Spool, plant: Plant, furnace: str, start: datetime, end: datetime
) -> Iterator[tuple[datetime, SourceBatch]]:
    yield start, SourceBatch(notes=spool.notes)
    for messages in split_messages(
        message for message in in_order(spool, plant, furnace) if start < message.time <= end
    ):
        yield messages[-1].time, SourceBatch(messages)


def for_config(message: InputError | str) -> str:
    """The reader names the options of the commands, and a source has them as keys.

    >>> for_config(InputError("give --date-order day-first, or check --time-zone"))
    'give date_order = "day-first", or check time_zone'
    """
    text = re.sub(r"--date-order (\w+-first)", r'--date-order "\1"', str(message))
    text = re.sub(r'( --[a-z-]+) "', r'\1 = "', text)
    return re.sub(r"(?<= )--([a-z][a-z-]+)", lambda found: found[1].replace("-", "_"), text)


def survey_of(paths: Sequence[Path], read: Callable[[Sequence[Path]], Spool], now: datetime) -> SourceProbe:
    """The reader has already converted the names and units, so the samples are under their tags."""
    samples, refusals, notes = [], [], [] if paths else ["it has no files yet"]
    for path in paths:
        try:
            with read([path]) as spool:
                spool.require_past(now)
                notes += map(for_config, spool.notes)
                last: dict[str, list[SourceSample]] = {}
                for piece in spool.pieces():
                    for tag in piece:
                        if len(values := piece[tag].dropna()[-_ROWS_SURVEYED:]):
                            last[str(tag)] = [
                                SourceSample(time, str(tag), value)
                                for time, value in zip(values.index, values, strict=True)
                            ]
                samples += [sample for found in last.values() for sample in found]
        except InputError as error:
            refusals.append(for_config(error))
    return SourceProbe(sorted(samples, key=lambda sample: sample.time), notes=notes, refusals=refusals)
