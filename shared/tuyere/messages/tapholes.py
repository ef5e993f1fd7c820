"""Adds the cast's temperature to messages that have it only by taphole, so that no consumer need know of tapholes."""

from dataclasses import replace
from functools import lru_cache
from math import isnan, nan

import numpy as np

from tuyere.messages.blocks import Block
from tuyere.messages.schemas import Record
from tuyere.plant.tapholes import CAST_TEMPERATURE, cast_temperature, taphole_tags


def complete_analysis(record: Record) -> Record:
    tapholes = [record.values[tag] for tag in taphole_tags(record.values)]
    if not tapholes or record.type != "lab":
        return record
    temperature = cast_temperature(record.values.get(CAST_TEMPERATURE, nan), np.array(tapholes)).item()
    if isnan(temperature):
        return record
    return record.model_copy(update={"values": record.values | {CAST_TEMPERATURE: temperature}})


def complete_readings(block: Block) -> Block:
    """Do the same for a plant whose probes read all the time."""
    if not (columns := _taphole_columns(block.tags)):
        return block
    is_own = np.array(block.tags) == CAST_TEMPERATURE
    own = block.values[:, is_own.argmax()] if is_own.any() else np.full(len(block), nan)
    temperature = cast_temperature(np.where(np.isfinite(own), own, nan), block.values[:, columns])
    others = block.select(~is_own)
    values = np.column_stack([others.values, np.where(np.isnan(temperature), own, temperature)])
    return replace(block, tags=(*others.tags, CAST_TEMPERATURE), values=values)


@lru_cache(1000)
def _taphole_columns(tags: tuple[str, ...]) -> list[int]:
    return list(map(tags.index, taphole_tags(tags)))
