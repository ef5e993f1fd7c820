"""Parses the readings of a producer that sends the same tags again and again, as most do, with no dict between.

`Readings` defines the message. Whatever is not plainly valid is left to it: it converts more, and says what is wrong.
"""

import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Literal

import msgspec
import numpy as np
from pydantic import Field, TypeAdapter
from pydantic_core import from_json

from tuyere.durations import to_microseconds
from tuyere.messages.blocks import WITHDRAWN, Block
from tuyere.messages.schemas import MAX_MAGNITUDE, Time
from tuyere.plant.ids import MAX_TAGS, TagName, furnace_id

# Building a parser takes about as long as parsing this many messages without one.
MISSES_PER_PARSER = 32
# Beyond either of these, everything is learned anew. A tag takes about 400 bytes.
_MAX_TAGS = 300_000
_MAX_PRODUCERS = 100_000

_FURNACE = re.compile(rb'"furnace"\s*:\s*"([^"]{1,32})')
_FIRST_TAG = re.compile(rb'"values"\s*:\s*\{\s*"([^"]{1,128})')
_TIME: TypeAdapter[Time] = TypeAdapter(Time)
_TAGS: TypeAdapter[tuple[str, ...]] = TypeAdapter(Annotated[tuple[TagName, ...], Field(max_length=MAX_TAGS)])
_Value = Annotated[float, msgspec.Meta(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]


class _PlainReadings(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    type: Literal["readings"]
    furnace: str
    time: Annotated[str, msgspec.Meta(max_length=64)]
    values: msgspec.Struct
    version: Literal[1] = 1
    backfill: bool = False


class FixedTagsParser:
    """Parses readings that have exactly these tags. Raises ValueError for a name that is bad or needs escaping."""

    def __init__(self, tags: tuple[str, ...]) -> None:
        self._tags = _TAGS.validate_python(tags)
        names = {f"tag_{number}": tag for number, tag in enumerate(tags)}
        fields = [(name, _Value | None) for name in names]
        values = msgspec.defstruct("Values", fields, rename=names, forbid_unknown_fields=True, gc=False)
        message = msgspec.defstruct("Readings", [("values", values)], bases=(_PlainReadings,))
        self._decoder: msgspec.json.Decoder[_PlainReadings] = msgspec.json.Decoder(message)

    def parse(self, payload: bytes) -> Block | None:
        """Return a block of one row, or None if the payload is anything but plainly valid readings of these tags."""
        try:
            message = self._decoder.decode(payload)
            furnace = furnace_id(message.furnace)
            times = np.array([_microseconds(message.time)])
        except (msgspec.DecodeError, ValueError):
            return None
        values = np.fromiter(msgspec.structs.astuple(message.values), float, len(self._tags))  # a null becomes NaN
        return Block(furnace, self._tags, times, np.fmax(values, WITHDRAWN)[np.newaxis], message.backfill)


class ProducerParsers:
    """Keeps a parser for each producer. What it has learned changes only the speed, so threads may share it."""

    def __init__(self) -> None:
        self._by_producer: dict[bytes, FixedTagsParser] = {}
        self._by_tags: dict[tuple[str, ...], FixedTagsParser] = {}
        self._misses: Counter[bytes] = Counter()
        self._tag_count = 0

    def parse(self, payload: bytes) -> Block | None:
        parser = self._by_producer.get(_guess_producer(payload))
        return parser.parse(payload) if parser else None

    def learn(self, payload: bytes) -> None:
        """Learn from wholly valid readings that `parse` did not take."""
        if self._tag_count > _MAX_TAGS or len(self._misses) > _MAX_PRODUCERS:
            self._by_producer.clear()
            self._by_tags.clear()
            self._misses.clear()
            self._tag_count = 0
        producer = _guess_producer(payload)
        self._misses[producer] += 1
        if producer and self._misses[producer] % MISSES_PER_PARSER == 0:
            with suppress(ValueError):
                self._by_producer[producer] = self._parser_for(tuple(from_json(payload)["values"]))

    def _parser_for(self, tags: tuple[str, ...]) -> FixedTagsParser:
        if not (parser := self._by_tags.get(tags)):
            parser = FixedTagsParser(tags)
            self._by_tags[tags] = parser
            self._tag_count += len(tags) + 10
        return parser


def _guess_producer(payload: bytes) -> bytes:
    """A message does not name its producer, but its furnace and first tag mostly tell. A wrong guess does no harm."""
    first_tag = _FIRST_TAG.search(payload)
    furnace = first_tag and _FURNACE.search(payload)
    return furnace[1] + b" " + first_tag[1] if furnace and first_tag else b""


@lru_cache(4096)
def _microseconds(time: str) -> int:
    return to_microseconds(_TIME.validate_python(time))
