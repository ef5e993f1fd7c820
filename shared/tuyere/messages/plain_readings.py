"""Parses readings straight into a block if they are in the plain form that nearly every producer sends.

`Readings` defines the message. Whatever is not plain is left to it, since it converts more, and can say what is wrong.
"""

from functools import lru_cache
from typing import Annotated, Literal

import msgspec
import numpy as np
from pydantic import TypeAdapter

from tuyere.durations import to_microseconds
from tuyere.errors import InputError
from tuyere.messages.blocks import WITHDRAWN, Block
from tuyere.messages.schemas import MAX_MAGNITUDE, Time
from tuyere.plant.ids import MAX_TAG_LENGTH, MAX_TAGS, furnace_id

# The tags of this many bytes of messages are remembered.
_REMEMBERED_BYTES = 16_000_000

_Value = Annotated[float, msgspec.Meta(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
_ShortText = Annotated[str, msgspec.Meta(max_length=64)]


class _PlainReadings(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    type: Literal["readings"]
    furnace: _ShortText
    time: _ShortText
    values: Annotated[dict[str, _Value | None], msgspec.Meta(max_length=MAX_TAGS)]
    version: Literal[1] = 1
    backfill: bool = False


class _TagLists:
    """Checks each list of tags once. Equal lists become one object, which saves memory and is quick to compare."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._size = 0

    def check(self, tags: tuple[str, ...], message_bytes: int) -> tuple[str, ...]:
        if known := self._known.get(tags):
            return known
        if not all(0 < len(tag) <= MAX_TAG_LENGTH for tag in tags):
            raise InputError("a tag's name is empty or too long")
        if self._size > _REMEMBERED_BYTES:
            self._known = {}
            self._size = 0
        self._known[tags] = tags
        self._size += message_bytes
        return tags


_DECODER = msgspec.json.Decoder(_PlainReadings)
_TIME: TypeAdapter[Time] = TypeAdapter(Time)
_TAG_LISTS = _TagLists()
_furnace_id = lru_cache(4096)(furnace_id)


def parse_plain_readings(payload: bytes) -> Block | None:
    """Return the block of one row, or None if the payload is anything but plain and valid readings."""
    try:
        message = _DECODER.decode(payload)
        furnace = _furnace_id(message.furnace)
        time = _microseconds(message.time)
        tags = _TAG_LISTS.check(tuple(message.values), len(payload))
    except (msgspec.DecodeError, ValueError, InputError, RecursionError):
        return None
    values = np.fromiter(message.values.values(), float, len(tags))  # a null becomes NaN
    return Block(furnace, tags, np.array([time]), np.fmax(values, WITHDRAWN)[np.newaxis], message.backfill)


@lru_cache(4096)
def _microseconds(time: str) -> int:
    return to_microseconds(_TIME.validate_python(time))
