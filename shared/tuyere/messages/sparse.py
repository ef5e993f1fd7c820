"""Converts rows of an array into the name-to-value mappings that messages and results carry."""

from collections.abc import ItemsView, Iterator, Mapping, Sequence
from itertools import compress
from math import isnan
from typing import Any

import numpy as np
from numpy.typing import NDArray


def rows_to_dicts(names: Sequence[str], rows: NDArray[Any]) -> list[dict[str, float]]:
    """Return each row's values that are not NaN, by name.

    >>> rows_to_dicts("ab", np.array([[1, np.nan], [2, 3]]))
    [{'a': 1.0}, {'a': 2.0, 'b': 3.0}]
    """
    known = ~np.isnan(rows)
    # Rows mostly lack the same columns as the one before, so each such run is converted in one go.
    changes = (np.flatnonzero((known[1:] != known[:-1]).any(axis=1)) + 1).tolist()
    mappings: list[dict[str, float]] = []
    for start, stop in zip([0, *changes], [*changes, len(rows)], strict=True):
        if start < stop:
            present = list(compress(names, known[start].tolist()))
            mappings += [dict(zip(present, row, strict=False)) for row in rows[start:stop, known[start]].tolist()]
    return mappings


class LazyRowDict(Mapping[str, float]):
    """One row's values that are not NaN, computed only if they are read. Scoring a file reads few of them."""

    __slots__ = ("_known", "_names", "_row", "_rows")

    def __init__(self, names: Sequence[str], rows: NDArray[Any], row: int) -> None:
        self._names = names
        self._rows = rows
        self._row = row
        self._known: dict[str, float] | None = None

    def __getitem__(self, name: str) -> float:
        return self._mapping()[name]

    def __contains__(self, name: object) -> bool:
        return name in self._mapping()

    def items(self) -> ItemsView[str, float]:
        return self._mapping().items()

    def __iter__(self) -> Iterator[str]:
        return iter(self._mapping())

    def __len__(self) -> int:
        return len(self._mapping())

    def __repr__(self) -> str:
        return repr(self._mapping())

    def _mapping(self) -> dict[str, float]:
        if self._known is None:
            values = zip(self._names, self._rows[self._row].tolist(), strict=True)
            self._known = {name: value for name, value in values if not isnan(value)}
        return self._known
