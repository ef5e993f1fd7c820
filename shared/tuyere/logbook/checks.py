"""Checks what somebody has typed. Each check raises RequestError, with the cause and the cure."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import datetime

from tuyere.durations import DAY
from tuyere.errors import RequestError, suggestion
from tuyere.logbook.entries import Content, EntryKind
from tuyere.messages.schemas import MAX_CLOCK_SKEW, MAX_MAGNITUDE
from tuyere.plant.tag_types import Tag

# A longer one is a mistyped month or year, and would leave nothing to train on.
MAX_FAULT_LENGTH = 31 * DAY

_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)")
# The fields that each kind must have, and those that it may have besides its text.
_REQUIRED = {
    EntryKind.ANALYSIS: {"values"},
    EntryKind.STOPPAGE: set(),
    EntryKind.NOTE: {"text"},
    EntryKind.MISSED_FAULT: {"end", "condition"},
}
_OPTIONAL = {EntryKind.STOPPAGE: {"end"}}
_IF_MISSING = {
    "values": "the analysis has no value; enter at least one",
    "text": "the note is empty; write what happened",
    "end": "the fault has no end; enter it once the fault is over",
    "condition": "the fault has no condition; choose one",
}


def parse_values(typed: Mapping[str, float | str], tags: Mapping[str, Tag]) -> dict[str, float]:
    """Return an analysis's values as numbers, without the empty ones. `tags` are those that an analysis may have."""
    values = {}
    for name, value in typed.items():
        if name not in tags:
            raise RequestError(f"{name!r} is not a tag of the lab; {suggestion(name, tags)}")
        if str(value).strip():
            values[name] = _parse_number(value, tags[name]) if isinstance(value, str) else value
            _require_possible(values[name], tags[name])
    return values


def check_content(content: Content, now: datetime) -> None:
    """Require the fields of the entry's kind and no others, and times that have come."""
    given = {name for name in _IF_MISSING if getattr(content, name)}
    required = _REQUIRED[content.kind]
    if missing := required - given:
        raise RequestError(_IF_MISSING[min(missing)])
    if extra := given - required - _OPTIONAL.get(content.kind, set()) - {"text"}:
        raise RequestError(f"an entry of the kind {content.kind} has no {min(extra)}; leave it out")
    if content.start > now + MAX_CLOCK_SKEW:
        raise RequestError("that time has not come yet; check the date")
    if content.end is None:
        return
    if content.end <= content.start:
        raise RequestError("the end is not after the start; check both dates")
    if content.end > now + MAX_CLOCK_SKEW:
        raise RequestError("the end has not come yet; enter it when it has")
    if content.kind is EntryKind.MISSED_FAULT and content.end - content.start > MAX_FAULT_LENGTH:
        raise RequestError(f"the fault is longer than {MAX_FAULT_LENGTH.days} days; check both dates")


def _parse_number(text: str, tag: Tag) -> float:
    """Read a number with a decimal point or comma, also in the wide characters of a Chinese keyboard.

    >>> [_parse_number(text, Tag("si", "Si")) for text in ("0,42", " .5", "0。42")]
    [0.42, 0.5, 0.42]
    """
    plain = unicodedata.normalize("NFKC", text).strip().replace("。", ".")
    if not _NUMBER.fullmatch(plain):
        raise RequestError(f"{tag.label}: {text!r} is not a number; write it like 0.42 or 0,42, with no unit")
    return float(plain.replace(",", "."))


def _require_possible(value: float, tag: Tag) -> None:
    if value == 0:
        raise RequestError(f"{tag.label}: 0 means that it was not measured; leave it empty")
    low = max(tag.low, -MAX_MAGNITUDE)
    high = min(tag.high, MAX_MAGNITUDE)
    if not low <= value <= high:
        allowed = f"{low:g} to {high:g} {tag.unit}".strip()
        raise RequestError(f"{tag.label}: {value:g} is outside {allowed}; check the value and its unit")
