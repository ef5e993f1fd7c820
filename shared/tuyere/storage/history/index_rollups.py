"""Sums of hours and of forecasts by step. Those of every six hours are stored, so that a long span reads few rows.

They are made again in the transaction that writes their hours or forecasts, so they are never out of date. The
statements are built once, because that takes longer than running them.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Double,
    Integer,
    Row,
    Select,
    Subquery,
    Table,
    bindparam,
    case,
    cast,
    func,
    literal,
    select,
    type_coerce,
    union_all,
)

from tuyere.durations import DAY, HOUR, step_end, step_start, to_microseconds
from tuyere.messages.results import INDEX, Forecast, HourStatus, Result
from tuyere.plant.states import Grade, State
from tuyere.storage.bulk import fetch_plain
from tuyere.storage.database import upsert_columns
from tuyere.storage.schema.columns import Instant
from tuyere.storage.schema.results import forecast_rollups, forecasts, hour_rollups, hours
from tuyere.storage.spans import ALL_TIME, Span, microseconds

ROLLUP_STEP = 6 * HOUR
TARGETS = INDEX, "hot_metal_si", "hot_metal_temperature"
# Merged hours take the last of these that any of them has: a step with a value is graded.
PRECEDENCE = State.STALE, State.INCOMPLETE, State.OFF_BLAST, State.GRADED
# Forecasts are keyed by the time of their issue, and none looks further ahead than this.
_LONGEST_HORIZON_US = 2 * DAY // timedelta.resolution
# Any other column is summed.
_MERGED_BY: dict[str, Any] = {"low": func.min, "high": func.max, "state_rank": func.max}

_FURNACES: Any = bindparam("furnaces", expanding=True)
_STEP = bindparam("step", type_=BigInteger)
_hour = hours.c
_forecast = forecasts.c

Bound = ColumnElement[int]


class RollupColumns(NamedTuple):
    """Some columns of a table of rollups. A query asks for no others, since each one takes time."""

    table: Table
    names: tuple[str, ...]


def refresh(connection: Connection, results: Iterable[Result]) -> None:
    """Make again the rollups that these results, which have been written, bear on."""
    times = defaultdict(list)
    for result in results:
        if isinstance(result, HourStatus):
            times[result.furnace].append(result.time)
        elif isinstance(result, Forecast):
            times[result.furnace] += result.issued_at, result.due_at
    # Live furnaces' hours end together, so one span serves most of them.
    by_span = defaultdict(list)
    for furnace, own in times.items():
        by_span[Span(step_end(min(own), ROLLUP_STEP) - ROLLUP_STEP, step_end(max(own), ROLLUP_STEP))].append(furnace)
    for span, furnaces in by_span.items():
        roll_up(connection, furnaces, span)


def roll_up(connection: Connection, furnaces: Sequence[str], span: Span) -> None:
    """Make the rollups of a span of whole `ROLLUP_STEP`s."""
    parameters = _parameters(furnaces, ROLLUP_STEP, start=span.start, end=span.end)
    for table in hour_rollups, forecast_rollups:
        for target in TARGETS:
            if rows := connection.execute(_from_results(table, target), parameters).all():
                columns = dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True))
                upsert_columns(connection, table, columns | {"target": [target] * len(rows)})


def read(
    connection: Connection, figures: RollupColumns, furnace: str, target: str, span: Span, step: timedelta
) -> list[Sequence[Any]]:
    """Return a row for each step that has any results, in order, with its end in microseconds and then the figures."""
    first = step_end(span.start, ROLLUP_STEP)
    last = step_start(span.end, ROLLUP_STEP)
    has_rollups = first < last and not step % ROLLUP_STEP and target in TARGETS
    query = _select_figures(figures, target, has_rollups=has_rollups, is_one_step=step == ALL_TIME)
    parameters = _parameters([furnace], step, start=span.start, first=first, last=last, end=span.end)
    return sorted((row for row in fetch_plain(connection, query, parameters) if row[0] is not None), key=itemgetter(0))


def read_for_model(
    connection: Connection, figures: RollupColumns, furnace: str, target: str, span: Span, model_id: str
) -> Sequence[Row[Any]]:
    """Return the figures of one model's forecasts that were due in a span, as one row."""
    query = _select_figures(figures, target, has_rollups=False, is_one_step=True)
    query = query.where(_forecast.model_id == model_id)
    return connection.execute(query, _parameters([furnace], ALL_TIME, start=span.start, end=span.end)).all()


def _parameters(furnaces: Sequence[str], step: timedelta, **times: datetime) -> dict[str, Any]:
    bounds = {name: to_microseconds(time) for name, time in times.items()}
    return bounds | {"furnaces": furnaces, "step": step // timedelta.resolution}


@cache
def _from_results(table: Table, target: str, start: str = "start", end: str = "end") -> Select[Any]:
    """Select the sums between two parameters, from the hours or forecasts themselves."""
    sum_up = _sum_hours if table is hour_rollups else _sum_forecasts
    return sum_up(target, bindparam(start, type_=BigInteger), bindparam(end, type_=BigInteger))


@cache
def _select_figures(
    figures: RollupColumns, target: str, *, has_rollups: bool, is_one_step: bool = False
) -> Select[Any]:
    query = _from_rollups(figures, target) if has_rollups else _from_results(figures.table, target)
    if is_one_step:
        query = query.group_by(None)  # which spares the database a sort, but gives a row of nulls if there is none
    column = query.selected_columns
    return query.with_only_columns(microseconds(column.time), *(column[name] for name in figures.names))


def _narrow(query: Select[Any], names: Iterable[str]) -> Select[Any]:
    return query.with_only_columns(*(query.selected_columns[name] for name in names))


def _from_rollups(figures: RollupColumns, target: str) -> Select[Any]:
    """Select one furnace's sums from the rollups between `first` and `last`, and from the results around those."""
    table = figures.table
    names = ["time", *figures.names]
    head = _narrow(_from_results(table, target, "start", "first"), names)
    tail = _narrow(_from_results(table, target, "last", "end"), names)
    middle = select(*(table.c[name] for name in names)).where(table.c.furnace.in_(_FURNACES), table.c.target == target)
    middle = middle.where(_within(table.c.time, bindparam("first"), bindparam("last")))
    column = union_all(head, middle, tail).subquery().c
    merged = {name: _MERGED_BY.get(name, func.sum)(column[name]) for name in figures.names}
    # MySQL gives a sum of integers as a decimal.
    merged |= {name: cast(merged[name], Integer) for name in merged if isinstance(table.c[name].type, Integer)}
    return _by_step(column.time, merged)


def _sum_hours(target: str, start: Bound, end: Bound) -> Select[Any]:
    column = _hourly_values(target, start, end).c
    ranks = ((column.state == state, rank) for rank, state in enumerate(PRECEDENCE))
    figures = {
        "state_rank": func.max(case(*ranks, else_=0)),
        **{f"graded_{grade.lower()}": func.count(case((column.grade == grade, 1))) for grade in Grade},
        "valued": func.count(column.value),
        "total": func.sum(column.value),
        "low": func.min(column.value),
        "high": func.max(column.value),
        "first_valued": func.count(column.first_value),
        "first_total": func.sum(column.first_value),
    }
    return _by_step(column.time, figures, column.furnace)


def _hourly_values(target: str, start: Bound, end: Bound) -> Subquery:
    """Select each hour's value. An hour stores only the index's parameters, so other tags come from its forecast."""
    query = select(_hour.furnace, _hour.time, _hour.state, _hour.grade)
    query = query.where(_hour.furnace.in_(_FURNACES), _within(_hour.time, start, end))
    if target == INDEX:
        return query.add_columns(_hour["index"].label("value"), _hour.first_index.label("first_value")).subquery()
    issued = (_forecast.furnace == _hour.furnace) & (_forecast.issued_at == _hour.time) & (_forecast.target == target)
    revised = type_coerce(func.json_extract(_hour["values"], f"$.{target}") + 0e0, Double)
    query = query.add_columns(func.coalesce(revised, _forecast.latest).label("value"))
    query = query.add_columns(_forecast.latest.label("first_value")).outerjoin_from(hours, forecasts, issued)
    # With any limit a subquery is worked out first, so its JSON is parsed once and not for each aggregate.
    return query.limit(literal(2**62)).subquery()


def _sum_forecasts(target: str, start: Bound, end: Bound) -> Select[Any]:
    moved = _forecast.outcome - _forecast.latest
    missed = case((moved.is_not(None), _forecast.outcome - _forecast.value))
    from_mean = case((moved.is_not(None), _forecast.outcome - _forecast.trailing_mean))
    figures = {
        "due": func.count(),
        "total": func.sum(_forecast.value),
        "low": func.min(_forecast.low),
        "high": func.max(_forecast.high),
        "scored": func.count(moved),
        "squared": func.sum(missed * missed),
        "squared_if_no_change": func.sum(moved * moved),
        "squared_if_trailing_mean": func.sum(from_mean * from_mean),
        "with_trailing_mean": func.count(from_mean),
        "held": func.count(case((_forecast.outcome.between(_forecast.low, _forecast.high), moved))),
    }
    return _by_step(_forecast.due_at, figures, _forecast.furnace).where(
        _forecast.furnace.in_(_FURNACES),
        _within(_forecast.issued_at, start - _LONGEST_HORIZON_US, end),
        _forecast.target == target,
        _within(_forecast.due_at, start, end),
    )


def _by_step(time: ColumnElement[datetime], figures: dict[str, Any], *keys: ColumnElement[str]) -> Select[Any]:
    before = microseconds(time) - 1
    end = before - before % _STEP + _STEP
    labelled = (figure.label(name) for name, figure in figures.items())
    columns: list[Any] = [*keys, type_coerce(func.min(end), Instant).label("time"), *labelled]
    query: Select[Any] = select(*columns)
    return query.group_by(*keys, end)


def _within(time: ColumnElement[datetime], start: Bound, end: Bound) -> ColumnElement[bool]:
    return (microseconds(time) > start) & (microseconds(time) <= end)
