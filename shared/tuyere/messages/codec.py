"""Encodes and decodes the messages on a topic."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails, from_json, to_json

from tuyere.errors import InputError, listing
from tuyere.messages import block_codec, record_codec
from tuyere.messages.blocks import Block, Message
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.repeated_tags import ProducerParsers
from tuyere.messages.schemas import VERSION, JsonMessage, Readings, Record, Tick
from tuyere.messages.tapholes import complete_analysis, complete_readings
from tuyere.plant.ids import FURNACE_ID_PATTERN, MAX_TAG_LENGTH, MAX_TAGS
from tuyere.validation import explain

MAX_MESSAGE_BYTES = 1_000_000
_LONGEST_REASON = 500
_LONGEST_FIELD = 64
_FURNACE_FIELD = re.compile(rf'"furnace"\s*:\s*"({FURNACE_ID_PATTERN})"'.encode())

_MESSAGE: TypeAdapter[JsonMessage] = TypeAdapter(JsonMessage)
_PARSERS = ProducerParsers()


class Decoded(NamedTuple):
    """A message. `problem` says which of its values were left out, and why."""

    message: Block | Record | RecordBlock | Tick
    problem: str | None = None


def encode(message: Message) -> bytes:
    if isinstance(message, Block):
        return block_codec.encode_block(message)
    if isinstance(message, RecordBlock):
        return record_codec.encode_records(message)
    return _MESSAGE.dump_json(message)


def is_binary(payload: bytes) -> bool:
    return payload.startswith((block_codec.PREFIX, record_codec.PREFIX))


def named_furnace(payload: bytes) -> str | None:
    """Return the furnace that a message names, even if it cannot be decoded.

    >>> named_furnace(b'{"furnace": "BF2", "ti'), named_furnace(b"<html>")
    ('bf2', None)
    """
    found = _FURNACE_FIELD.search(payload, 0, MAX_MESSAGE_BYTES)
    return found[1].decode().lower() if found else None


def decode(payload: bytes) -> Decoded:
    """Parse a message. Raises InputError with the reason if none of it can be used.

    A bad value is left out, and the rest is used. Null, NaN and infinity mean "no value", and are not a problem.
    Readings become a block of one row, in which the tags that have no good value are withdrawn.
    A producer's temperatures by taphole also give the cast's temperature.
    """
    if len(payload) > MAX_MESSAGE_BYTES:
        raise InputError(f"{len(payload):,} bytes is over the limit of {MAX_MESSAGE_BYTES:,}; split the message")
    if payload.startswith(block_codec.PREFIX):
        return Decoded(block_codec.decode_block(payload))
    if payload.startswith(record_codec.PREFIX):
        return Decoded(record_codec.decode_records(payload))
    if (block := _PARSERS.parse(payload)) is not None:
        return Decoded(complete_readings(block))
    message, problem = decode_json(payload)
    if isinstance(message, Record) and not _is_part_of_row(message):
        return Decoded(complete_analysis(message), problem)
    if not isinstance(message, Readings):
        return Decoded(message, problem)
    block = Block.from_readings(message)
    if not problem:
        _PARSERS.learn(payload, block)
    return Decoded(complete_readings(block), problem)


def _is_part_of_row(record: Record) -> bool:
    """Whether a file or a source made it of one cell. They see the whole row, so they have completed it already."""
    return len(record.values) == 1 and record.id.endswith(f" {next(iter(record.values))}")


def decode_json(payload: bytes) -> tuple[JsonMessage, str | None]:
    """Parse a message by its schema. Return it, and the problem with any values that were left out."""
    # A dead sensor is null in every message, and finding that out through a validation error is slow.
    if b'"readings"' in payload and (message := _decode_with_nulls(payload)):
        return message, None
    try:
        return _MESSAGE.validate_json(payload), None
    except ValidationError as error:
        if message := _decode_with_nulls(payload):
            return message, None
        return _decode_good_values(payload, error)


def _decode_with_nulls(payload: bytes) -> JsonMessage | None:
    """Parse a message whose values may be null or NaN. Return None if it has none, or if anything else is wrong."""
    if b"null" in payload or b"NaN" in payload:
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            document = from_json(payload)
            empty = [tag for tag, value in document["values"].items() if value is None or value != value]
            return _MESSAGE.validate_python(_withdraw(document, empty))
    return None


def _decode_good_values(payload: bytes, error: ValidationError) -> tuple[JsonMessage, str | None]:
    """Parse a message without the values that `error` names. Raises InputError if more than values is wrong."""
    if error.error_count() > 2 * MAX_TAGS:
        raise _input_error(error)
    details = error.errors(include_url=False)
    if any(detail["loc"][1:] == ("version",) for detail in details):
        raise InputError(f"only message version {VERSION} is understood; upgrade Tuyere")
    bad = {str(each["loc"][2]): each for each in details if len(each["loc"]) > 2 and each["loc"][1] == "values"}
    if not bad:
        raise _input_error(error)

    document = from_json(payload)
    if isinstance(document["values"], dict):
        document = _withdraw(document, [tag for tag in document["values"] if tag in bad])
    try:
        message = _MESSAGE.validate_json(to_json(document))
    except ValidationError as remaining:
        raise _input_error(remaining) from remaining
    wrong = [tag for tag, detail in bad.items() if detail["input"] is not None and detail["type"] != "finite_number"]
    if not wrong:
        return message, None
    names = listing((repr(tag[:40]) for tag in wrong), 3)
    return message, f"left out {names}; the rest was used; {_describe(bad[wrong[0]])}"


def _withdraw(document: dict[str, Any], tags: Sequence[str]) -> dict[str, Any]:
    """Move some tags from a parsed message's `values` to its `withdrawn`."""
    for tag in tags:
        del document["values"][tag]
    if document.get("type") == "readings" and isinstance(listed := document.get("withdrawn", []), list):
        document["withdrawn"] = listed + [tag for tag in tags if 0 < len(tag) <= MAX_TAG_LENGTH]
    return document


def _input_error(error: ValidationError) -> InputError:
    return InputError(_describe(error.errors(include_url=False)[0]))


def _describe(problem: ErrorDetails) -> str:
    """Give the field, the cause and the cure, and then the validator's own words."""
    # The location begins with the message's type.
    field = ".".join(str(part) for part in problem["loc"][1:] if part != "[key]")[:_LONGEST_FIELD]
    text = explain(problem) or "it cannot be used; correct it in the program that sends it"
    if problem["type"] != "value_error":
        text = f"{text}; details: {problem['msg']}"
    return (f"{field}: {text}" if field else text)[:_LONGEST_REASON]
