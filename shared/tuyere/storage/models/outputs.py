"""Reading back what the models have reported."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, Label, Table, case, func, select

from tuyere.durations import HOUR, from_microseconds, step_start, to_microseconds
from tuyere.storage.history.steps import Step, even_runs
from tuyere.storage.schema.results import model_outputs
from tuyere.storage.spans import Span, in_span, microseconds


class LastResult(NamedTuple):
    time: datetime
    model_id: str


@dataclass(frozen=True)
class LastOutputs:
    """The newest step that a kind has scored."""

    time: datetime
    model_id: str
    values: dict[str, float]


@dataclass(frozen=True)
class OutputStep:
    """An output over the step that ends at `time`."""

    time: datetime
    mean: float
    low: float
    high: float


def last_result(connection: Connection, table: Table, **key: str) -> LastResult | None:
    """Find the newest row of a table of results that has the given column values."""
    query = select(table.c.time, table.c.model_id).filter_by(**key).order_by(table.c.time.desc()).limit(1)
    row = connection.execute(query).first()
    return LastResult._make(row) if row else None


def read(connection: Connection, furnace: str, kind: str, span: Span, step: Step) -> dict[str, list[OutputStep]]:
    """Sum up each of a kind's outputs in steps, oldest first."""
    column = model_outputs.c
    series = defaultdict(list)
    for run, length in even_runs(span, step):
        end = _step_end(run.start, length)
        query = select(end, column.name, func.avg(column.value), func.min(column.value), func.max(column.value))
        query = query.where(in_span(model_outputs, furnace, run.intersect(span)), column.kind == kind)
        for time, name, *figures in connection.execute(query.group_by(end, column.name).order_by(end)):
            series[name].append(OutputStep(from_microseconds(time), *figures))
    return dict(series)


def hourly_means(
    connection: Connection, furnace: str, kind: str, span: Span, model_id: str, names: Sequence[str]
) -> Iterator[tuple[datetime, dict[str, float]]]:
    """Yield each hour in which a model gave any output, oldest first, with the means of the named ones."""
    column = model_outputs.c
    end = _step_end(step_start(span.start, HOUR), HOUR)
    query = select(end, *(func.avg(case((column.name == name, column.value))) for name in names))
    query = query.where(in_span(model_outputs, furnace, span), column.kind == kind, column.model_id == model_id)
    for time, *means in connection.execute(query.group_by(end).order_by(end)).all():
        known = {name: mean for name, mean in zip(names, means, strict=True) if mean is not None}
        yield from_microseconds(time), known


def _step_end(first: datetime, length: timedelta) -> Label[int]:
    """Select the end of an output's step, for steps that are counted from a time before it."""
    before = microseconds(model_outputs.c.time) - 1
    length_us = length // timedelta.resolution
    return (before - (before - to_microseconds(first)) % length_us + length_us).label("step_end")
