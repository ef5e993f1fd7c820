"""How a `WindowAssembler` is saved: its blocks, and the layout of version 0.1.0."""

from datetime import datetime
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BaseModel, GetPydanticSchema, PlainSerializer

from tuyere.durations import to_microseconds
from tuyere.messages.blocks import Block, stack
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.schemas import Readings, Record
from tuyere.streams.state import FloatArray, IntArray
from tuyere.streams.window_records import order_records

_FIRST_RELEASE_FIELDS = {
    "told_by_type": ("record_filter", "recent"),
    "forgotten_by_type": ("record_filter", "forgotten"),
    "open_end": ("open_window", "end"),
    **{name: ("open_window", name) for name in ("stand_ins", "minutes", "silent_windows")},
    **{name: ("open_window", "collector", name) for name in ("records", "sampled", "blast_event")},
}


class _SavedBlock(BaseModel):
    furnace: str
    tags: tuple[str, ...]
    times: IntArray
    values: FloatArray
    valid_until: datetime | None = None


def _save(blocks: list[Block]) -> list[_SavedBlock]:
    """Blocks are joined first, so that the tags are written once."""
    return [_SavedBlock.model_validate(block, from_attributes=True) for block in stack(blocks)]


def _load(saved: list[_SavedBlock]) -> list[Block]:
    return [Block(**dict(block)) for block in saved]


SavedBlocks = Annotated[
    list[Block],
    GetPydanticSchema(lambda _, schema_of: schema_of(list[_SavedBlock])),
    AfterValidator(_load),
    PlainSerializer(_save, list[_SavedBlock]),
]
SavedRecords = Annotated[
    list[RecordBlock],
    GetPydanticSchema(lambda _, schema_of: schema_of(list[Record])),
    AfterValidator(lambda records: [order_records([RecordBlock.of(records)])] if records else []),
    PlainSerializer(lambda blocks: list(order_records(blocks)) if blocks else [], list[Record]),
]


def upgrade_first_release(saved: Any) -> Any:
    """Convert the parsed state of version 0.1.0, which was flat and had a message for each row."""
    if not (isinstance(saved, dict) and "promised" in saved):
        return saved
    state = dict(saved)
    state["watermarks"] = state.pop("promised")
    state.pop("usual_tags", None)
    for name in _FIRST_RELEASE_FIELDS.keys() & state.keys():
        *path, new_name = _FIRST_RELEASE_FIELDS[name]
        parent = state
        for key in path:
            parent = parent.setdefault(key, {})
        parent[new_name] = state.pop(name)

    messages = state.pop("waiting", [])
    rows = [Readings.model_validate(each) for each in messages if each["type"] == "readings"]
    blocks = stack(row for row in rows if not row.valid_until)
    state["waiting"] = [dict(_SavedBlock.model_validate(block, from_attributes=True)) for block in blocks]
    state["waiting_stand_ins"] = [(to_microseconds(row.time), row.values) for row in rows if row.valid_until]
    state["waiting_records"] = [each for each in messages if each["type"] != "readings"]

    sums = state.pop("sums", {})
    repeats = state.pop("repeats", {})
    if sums:
        last = min(map(datetime.fromisoformat, state["watermarks"].values())).timestamp()
        state["open_window"] |= _as_run(sums, repeats, last, min(state["open_window"]["minutes"]) * 60 - 60)
    return state


def _as_run(sums: dict[str, float], repeats: dict[str, list[float]], last: float, earliest: float) -> dict[str, Any]:
    """Describe the open window's sums as one run. Its rows' times were not saved, so they are taken to be even.

    A run has as many values of each tag, so the total of a tag that had fewer is scaled up.
    """
    counts, lows, highs = np.array([repeats.get(tag, (1, total, total)) for tag, total in sums.items()]).T
    count = int(counts.max())
    totals = np.array(list(sums.values()), float)
    gap = max(last - earliest, 1) / count
    means = dict(zip(sums, (totals / counts).tolist(), strict=True))
    run = {"first": last - gap * (count - 1), "last": last, "values": means, "unusable": {}, "gap": gap, "rows": count}
    totals *= count / counts
    figures = {"totals": [totals], "lows": [lows], "highs": [highs]}
    return {"run": run, "sums": {"tags": list(sums), "counts": [count], **figures}}
