"""Keeps a cast from counting twice when the plant's own temperature and its taphole's come in separate messages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from tuyere.messages.blocks import WITHDRAWN, Block
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.schemas import Record
from tuyere.messages.tapholes import is_by_taphole, taphole_columns
from tuyere.plant.tapholes import CAST_TEMPERATURE, OWN_FIGURE_HOLDS_US, is_possible

_NEVER = -(2**62)


@dataclass(slots=True)
class CastFilter:
    """Takes out the temperatures that were filled in from the tapholes, while the plant's own figure still holds.

    It keeps the times, in microseconds, of the plant's last own figure and of the first reading by taphole.
    """

    last_own: int = _NEVER
    probes_since: int | None = None

    def notice_probes(self, block: Block) -> None:
        """Look at readings as they arrive, since their tapholes are then left out."""
        if self.probes_since is None and (columns := taphole_columns(block.tags)):
            is_open = is_possible(block.values[:, columns]).any(axis=1)
            self.probes_since = block.times.item(is_open.argmax()) if is_open.any() else None

    def apply(self, rows: Block | None, records: RecordBlock | None) -> tuple[Block | None, RecordBlock | None]:
        """Filter the next readings and records. The records must be in the order in which they became known."""
        if not records and self.probes_since is None:
            return rows, records
        known = np.empty(0, np.int64)
        last_own = np.array([self.last_own])  # before the records, and after each
        if records:
            known = records.known_times()
            is_filled = records.by_row(is_by_taphole)
            is_own = is_possible(_temperatures(records)) & ~is_filled
            last_own = np.maximum.accumulate(np.append(last_own, np.where(is_own, records.times, _NEVER)))
            self.last_own = last_own.item(-1)
            ages = records.times - last_own[known.searchsorted(known, "right")]
            records = _without_casts(records, is_filled & (ages <= OWN_FIGURE_HOLDS_US))
        if rows and self.probes_since is not None and CAST_TEMPERATURE in rows.tags:
            ages = rows.times - last_own[known.searchsorted(rows.times, "right")]
            rows = _withdraw_casts(rows, (rows.times >= self.probes_since) & (ages <= OWN_FIGURE_HOLDS_US))
        return rows, records


def filter_casts(records: Sequence[Record]) -> Sequence[Record]:
    """Filter stored records as they were filtered live. They are in order of time and id, and stay so."""
    if not any(map(is_by_taphole, records)):
        return records
    _, kept = CastFilter().apply(None, RecordBlock.of(sorted(records, key=attrgetter("known_at"))))
    return sorted(kept or (), key=attrgetter("time", "id"))


def _temperatures(records: RecordBlock) -> NDArray[np.float64]:
    def temperature(record: Record) -> float:
        return record.values.get(CAST_TEMPERATURE, nan) if record.type == "lab" else nan

    of_template = records.by_row(temperature, float)
    return np.where(np.isnan(records.values) | np.isnan(of_template), of_template, records.values)


def _withdraw_casts(block: Block, rows: NDArray[np.bool_]) -> Block:
    """A probe's last value would be held if the next ones were merely left out."""
    values = block.values.copy()
    casts = values[:, block.tags.index(CAST_TEMPERATURE)]
    casts[rows & ~np.isnan(casts)] = WITHDRAWN
    return replace(block, values=values)


def _without_casts(records: RecordBlock, rows: NDArray[np.bool_]) -> RecordBlock:
    """A record by taphole has a text, so it shares its template with no other."""
    if not rows.any():
        return records
    templates = list(records.templates)
    for number in records.numbers[rows].tolist():
        others = {tag: value for tag, value in templates[number].values.items() if tag != CAST_TEMPERATURE}
        templates[number] = templates[number].model_copy(update={"values": others})
    return replace(records, templates=templates)
