"""Reading back what the models have reported."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, Label, Table, case, func, select

from tuyere.durations import HOUR, from_microseconds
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


def read(connection: Connection, furnace: str, kind: str, span: Span, step: timedelta) -> dict[str, list[OutputStep]]:
    """Sum up each of a kind's outputs in steps counted from 1970, oldest first."""
    column = model_outputs.c
    number = _step_number(step)
    query = select(number, column.name, func.avg(column.value), func.min(column.value), func.max(column.value))
    query = query.where(in_span(model_outputs, furnace, span), column.kind == kind)
    series = defaultdict(list)
    for index, name, *figures in connection.execute(query.group_by(number, column.name).order_by(number)):
        series[name].append(OutputStep(_step_end(index, step), *figures))
    return dict(series)


def hourly_means(
    connection: Connection, furnace: str, kind: str, span: Span, model_id: str, names: Sequence[str]
) -> Iterator[tuple[datetime, dict[str, float]]]:
    """Yield each hour in which a model gave any output, oldest first, with the means of the named ones."""
    column = model_outputs.c
    number = _step_number(HOUR)
    query = select(number, *(func.avg(case((column.name == name, column.value))) for name in names))
    query = query.where(in_span(model_outputs, furnace, span), column.kind == kind, column.model_id == model_id)
    for index, *means in connection.execute(query.group_by(number).order_by(number)).all():
        yield _step_end(index, HOUR), {name: mean for name, mean in zip(names, means, strict=True) if mean is not None}


def _step_number(step: timedelta) -> Label[int]:
    return ((microseconds(model_outputs.c.time) - 1) // (step // timedelta.resolution)).label("number")


def _step_end(number: int, step: timedelta) -> datetime:
    return from_microseconds((int(number) + 1) * (step // timedelta.resolution))
