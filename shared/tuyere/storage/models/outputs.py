"""Reading back what the models have reported."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import BigInteger, Connection, Table, func, select, type_coerce

from tuyere.durations import from_microseconds
from tuyere.storage.schema.results import model_outputs
from tuyere.storage.spans import Span, in_span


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


def read(
    connection: Connection, furnace: str, kind: str, span: Span, step: timedelta, model_id: str | None = None
) -> dict[str, list[OutputStep]]:
    """Sum up each of a kind's outputs in steps counted from 1970, oldest first."""
    column = model_outputs.c
    step_us = step // timedelta.resolution
    number = ((type_coerce(column.time, BigInteger) - 1) // step_us).label("number")
    query = select(number, column.name, func.avg(column.value), func.min(column.value), func.max(column.value))
    query = query.where(in_span(model_outputs, furnace, span), column.kind == kind)
    if model_id:
        query = query.where(column.model_id == model_id)
    series = defaultdict(list)
    for index, name, *figures in connection.execute(query.group_by(number, column.name).order_by(number)):
        series[name].append(OutputStep(from_microseconds((int(index) + 1) * step_us), *figures))
    return dict(series)
