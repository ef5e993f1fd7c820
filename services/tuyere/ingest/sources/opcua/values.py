"""Reads the number in an OPC UA value."""

import math
from typing import Any

from asyncua import ua


def is_good(status: ua.StatusCode | None) -> bool:
    return status is None or status.is_good()


def good_value(value: ua.DataValue) -> Any:
    return value.Value.Value if value.Value and is_good(value.StatusCode) else None


def to_number(value: ua.DataValue) -> float | None:
    found = good_value(value)
    return float(found) if isinstance(found, int | float) and math.isfinite(found) else None


def value_notes(name: str, value: ua.DataValue) -> list[str]:
    """Return a note if the server calls a value good but it is not a number."""
    found = good_value(value)
    if found is None or to_number(value) is not None:
        return []
    if isinstance(found, float):
        return [f"{name} gives NaN or infinity, which is no value; check the instrument"]
    what = {"list": "an array", "str": "text"}.get(type(found).__name__, f"a {type(found).__name__}")
    return [f"{name} gives {what}, which is no value; map a node with one number"]
