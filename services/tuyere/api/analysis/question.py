"""The parameters that every analysis takes: its tags, span, step and conditions."""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Literal, NamedTuple, Self, get_args

from fastapi import Depends, Query

from tuyere.api.parameters import PathFurnace, SpanOrLastDay
from tuyere.api.problems import RefusedError
from tuyere.messages.results import INDEX
from tuyere.plant.ids import MAX_TAG_LENGTH, TagName
from tuyere.plant.states import Grade
from tuyere.plant.steps import parse_step
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.spans import Span

MAX_TAGS = 12
MAX_RANGES = 8

StepName = Literal["1min", "10min", "1h"]
STEPS = {name: step for name in get_args(StepName) if isinstance(step := parse_step(name), timedelta)}


class TagRange(NamedTuple):
    tag: str
    low: float
    high: float

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `TAG:LOW:HIGH`. Either end may be empty, and the tag may have colons of its own.

        >>> TagRange.parse("PI:101:-2.5:")
        TagRange(tag='PI:101', low=-2.5, high=inf)
        """
        try:
            tag, low, high = text.rsplit(":", 2)
            found = cls(tag, float(low or -math.inf), float(high or math.inf))
        except ValueError:
            found = cls("", 0, 0)
        if not (0 < len(found.tag) <= MAX_TAG_LENGTH and found.low <= found.high):
            cure = "write TAG:LOW:HIGH with the lower number first, such as blast_volume:5000:5400 or hot_metal_si::0.6"
            raise RefusedError(f"range: {text[:60]!r} cannot be read; {cure}")
        return found


@dataclass(frozen=True)
class Question:
    entry: FurnaceEntry
    span: Span
    tags: list[str]
    step: timedelta | None
    grades: list[Grade]
    shifts: list[str]
    ranges: list[TagRange]
    keep_stoppages: bool

    @property
    def named_tags(self) -> list[str]:
        """The tags to analyse, and those that have a range."""
        return [*self.tags, *(each.tag for each in self.ranges)]

    @property
    def uses_index(self) -> bool:
        return bool(self.grades) or INDEX in self.named_tags


async def _question(
    entry: PathFurnace,
    span: SpanOrLastDay,
    tag: Annotated[list[TagName], Query(max_length=MAX_TAGS, description="Give it once for each. `index` is one too")],
    step: Annotated[StepName | None, Query(description="A longer one is used if the data needs it")] = None,
    grade: Annotated[list[Grade] | None, Query(description="Only hours of any of these grades")] = None,
    shift: Annotated[list[str] | None, Query(description="Only the shifts that begin then, such as 08:00")] = None,
    ranges: Annotated[
        list[str] | None,
        Query(alias="range", max_length=MAX_RANGES, description="TAG:LOW:HIGH, ends included. Either may be empty"),
    ] = None,
    keep_stoppages: Annotated[bool, Query(description="Count the time off blast too")] = False,
) -> Question:
    known = entry.shifts.split()
    if unknown := [each for each in shift or [] if each not in known]:
        raise RefusedError(f"shift: none begins at {unknown[0][:20]!r}; use one of {', '.join(known)}")
    return Question(
        entry=entry,
        span=span,
        tags=list(dict.fromkeys(tag)),
        step=STEPS[step] if step else None,
        grades=grade or [],
        shifts=shift or [],
        ranges=list(map(TagRange.parse, ranges or [])),
        keep_stoppages=keep_stoppages,
    )


QuestionQuery = Annotated[Question, Depends(_question)]
