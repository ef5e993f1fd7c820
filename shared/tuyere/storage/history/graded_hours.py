"""The index of many hours at once, and the sums of their parts."""

from collections import defaultdict
from itertools import repeat
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Text, select, type_coerce

from tuyere.storage.bulk import fetch_plain
from tuyere.storage.schema.results import hours
from tuyere.storage.spans import Span, in_given_span, microseconds, span_parameters

_GRADED = select(hours.c.model_id, hours.c["index"]).where(in_given_span(hours), hours.c["index"].is_not(None))
_INDEXES = _GRADED.add_columns(microseconds(hours.c.time).label("time"))
_PARTS = _GRADED.add_columns(type_coerce(hours.c.parameters, Text).label("parameters"))
_POINTS = msgspec.json.Decoder(list[dict[str, float]])


class Indexes(NamedTuple):
    """Hours in any order, by their ends in microseconds. `model_ids` has the model that graded each."""

    times: NDArray[np.int64]
    indexes: NDArray[np.float64]
    model_ids: tuple[str, ...]

    @property
    def models(self) -> int:
        return len(set(self.model_ids))


class IndexSums(NamedTuple):
    hours: int
    total: float
    parameters: dict[str, float]


def read_indexes(connection: Connection, furnace: str, span: Span) -> Indexes:
    rows = fetch_plain(connection, _INDEXES, span_parameters(furnace, span))
    models, indexes, times = zip(*rows, strict=True) if rows else ((), (), ())
    return Indexes(np.array(times, np.int64), np.array(indexes, float), models)


def sum_parts(connection: Connection, furnace: str, span: Span) -> dict[str, IndexSums]:
    """Sum the index and each parameter's points over the hours that end in a span, by the model that graded them."""
    indexes = defaultdict(list)
    points = defaultdict(list)
    for model, index, parameters in fetch_plain(connection, _PARTS, span_parameters(furnace, span)):
        indexes[model].append(index)
        points[model].append(parameters)
    return {model: IndexSums(len(own), sum(own), _sum_points(points[model])) for model, own in indexes.items()}


def _sum_points(texts: list[str]) -> dict[str, float]:
    """A year has some 200,000 of these numbers, so no line of Python runs for each."""
    by_hour = _POINTS.decode(f"[{','.join(texts)}]")
    tags: set[str] = set().union(*by_hour)
    return {tag: sum(map(dict.get, by_hour, repeat(tag), repeat(0.0))) for tag in tags}
