"""What a look at a source says about its settings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from tuyere.durations import HOUR, MINUTE
from tuyere.errors import InputError
from tuyere.ingest.sources.source import SourceProbe, SourceSample
from tuyere.ingest.sources.sql.silence import LIVELY_TAGS
from tuyere.messages.schemas import MAX_CLOCK_SKEW, MAX_SILENCE
from tuyere.plant.config import Plant
from tuyere.plant.section import ColumnMapping
from tuyere.plant.sources import FolderSettings, HistorianSettings, OpcUaSettings, SqlSettings
from tuyere.plant.tag_types import Kind, Tag
from tuyere.plant.typical_ranges import describe_unusual_values
from tuyere.plant.units import conversion

_CLOSE_ENOUGH_S = 3


class TagCheck(NamedTuple):
    """A mapped name's last sample, and its value in the tag's unit."""

    name: str
    tag: Tag
    last: SourceSample | None
    kept: float | None


@dataclass
class CheckReport:
    tags: list[TagCheck] = field(default_factory=list)
    unmapped: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def check_probe(plant: Plant, name: str, survey: SourceProbe, now: datetime) -> CheckReport:
    settings, examined = plant.sources[name], CheckReport(unmapped=list(survey.unmapped))
    samples: dict[str, list[SourceSample]] = defaultdict(list)
    for sample in survey.samples:
        samples[sample.name].append(sample)
    columns = settings.tags
    if isinstance(settings, FolderSettings):  # its samples are already under their tags, and in their units
        columns = {tag: ColumnMapping(tag=tag) for tag in samples if plant.tag(tag).unit or tag in plant.tags}
        examined.unmapped = [tag for tag in samples if tag not in columns]

    for own, column in columns.items():
        tag, last = plant.tag(column.tag), samples[own][-1] if samples[own] else None
        scale, offset = conversion(column.unit or tag.unit, tag.unit)
        kept = None if not last or last.value is None else last.value * scale + offset
        examined.tags.append(TagCheck(own, tag, last, kept))
        examined.problems += [f"{own}: {why}" for why in _doubts(tag, column.unit, samples[own], survey.units.get(own))]
    examined.remarks += survey.notes
    examined.problems += survey.refusals
    if survey.skew_s is not None:
        is_off = abs(survey.skew_s) > _CLOSE_ENOUGH_S and not isinstance(settings, OpcUaSettings)
        skew = (
            f"Its clock is {abs(survey.skew_s):,.1f} s {'ahead of' if survey.skew_s > 0 else 'behind'} this machine's"
        )
        (examined.problems if is_off else examined.remarks).append(f"{skew}; set both by NTP" if is_off else f"{skew}.")
    if not isinstance(settings, FolderSettings | OpcUaSettings):
        examined.problems += _timing(plant, name, survey.samples, now)
    return examined


def format_age(time: timedelta) -> str:
    """
    >>> format_age(timedelta(seconds=4)), spoken(timedelta(hours=-8))
    ('4 s', '-8.0 h')
    """
    seconds = time.total_seconds()
    if abs(seconds) < 120:
        return f"{round(seconds)} s"
    if abs(time) < HOUR:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if abs(time) < 48 * HOUR else f"{time.days} d"


def _doubts(tag: Tag, unit: str | None, samples: Sequence[SourceSample], stated: str | None) -> Iterator[str]:
    if not (values := [sample.value for sample in samples if sample.value is not None]):
        yield "no value is good" if samples else "the source has no value of this name; check its spelling"
    elif line := describe_unusual_values(tag, unit, values):
        yield line
    with suppress(InputError):  # a label that is not understood proves nothing
        if stated and conversion(stated, tag.unit) != conversion(unit or tag.unit, tag.unit):
            yield f"the source says it is in {stated}, and the config {unit or tag.unit}"


def _timing(plant: Plant, name: str, samples: Sequence[SourceSample], now: datetime) -> Iterator[str]:
    settings = plant.sources[name]
    good = [sample for sample in samples if sample.value is not None]
    if good and good[-1].time > now + MAX_CLOCK_SKEW:
        yield f"Its newest row is dated {format_age(good[-1].time - now)} in the future; check time_zone and that row"
    is_held = isinstance(settings, HistorianSettings | SqlSettings) and settings.step_s and not settings.silence_s
    if is_held and len(settings.tags) >= LIVELY_TAGS and samples and now - samples[-1].time > MAX_SILENCE:
        yield "No tag has changed for 10 minutes, so none is held; check what writes them, or set silence_s"
        return
    readings = (sample for sample in good if plant.tag(settings.tags[sample.name].tag).kind is Kind.READING)
    times = sorted({sample.time.replace(microsecond=0) for sample in readings})
    if len(times) < 10:
        return
    spacing, age = timedelta(seconds=median((b - a).total_seconds() for a, b in pairwise(times))), now - times[-1]
    if age > max(3 * spacing, MINUTE):
        yield (
            f"Its rows come every {format_age(spacing)}, but the newest is {format_age(age)} old; "
            "check time_zone, and that the table is being written"
        )
