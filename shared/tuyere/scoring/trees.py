"""Growing many small regression trees on one table.

They are the trees that scikit-learn grows from the same seed, in a sixth of the time: the table is ranked once, and a
node sorts only integers. Where two cuts are equally good, scikit-learn's choice rests on rounding, and may differ.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tuyere.models.modelfile import Array

MAX_DEPTH = 4
MIN_LEAF = 20
INPUT_SHARE = 0.5  # tried at each node
LEAF = -1  # in place of a child
_NO_SPLIT = -2
_FEW_ROWS = 12
_EPSILON = np.finfo(float).eps
_SAME_WITHIN = np.float32(1e-7)
_AS_GOOD = 1 - 1e-9
_MAX_INT32 = 2**31 - 1


@dataclass
class Tree:
    """A tree's nodes, depth first, under scikit-learn's names."""

    feature: list[int] = field(default_factory=list)
    threshold: list[float] = field(default_factory=list)
    children_left: list[int] = field(default_factory=list)
    children_right: list[int] = field(default_factory=list)
    value: list[float] = field(default_factory=list)

    def add_leaf(self, value: float) -> int:
        self.feature.append(_NO_SPLIT)
        self.threshold.append(_NO_SPLIT)
        self.children_left.append(LEAF)
        self.children_right.append(LEAF)
        self.value.append(value)
        return len(self.value) - 1


class RankedTable:
    """Inputs and their outcomes. `values` and `keys` have a row an input.

    A key has the value's rank in its high bits and the example's number in its `low_bits`, so one sort gives both.
    """

    def __init__(self, inputs: Array, outcomes: Array) -> None:
        self.values = np.ascontiguousarray(inputs.T, np.float32)
        self.outcomes = outcomes
        bits = len(outcomes).bit_length()
        self.low_bits = (1 << bits) - 1
        order = self.values.argsort(axis=1)
        ordered = np.take_along_axis(self.values, order, axis=1)
        ranks = np.zeros_like(order)
        ranks[:, 1:] = (ordered[:, 1:] > ordered[:, :-1] + _SAME_WITHIN).cumsum(axis=1)
        self.keys = np.empty(order.shape, np.uint32 if bits <= 16 else np.uint64)
        np.put_along_axis(self.keys, order, ranks << bits | order, axis=1)

    def constant_inputs(self, rows: Array) -> list[int]:
        """Return the inputs that have one value in these rows. A few of the rows rule out nearly all the others."""
        [likely] = self._is_constant(self.keys.T[rows[:: len(rows) // _FEW_ROWS + 1]]).nonzero()
        if not len(likely):
            return []
        return list(likely[self._is_constant(self.keys_of(likely, rows).T)].tolist())

    def keys_of(self, inputs: Array, rows: Array) -> Array:
        # No index here is out of range. The mode "clip" only skips a slower check.
        return np.asarray(self.keys.take(inputs[:, None] * len(self.outcomes) + rows, mode="clip"))

    def _is_constant(self, keys: Array) -> Array:
        return np.asarray(np.bitwise_or.reduce(keys ^ keys[0]) <= self.low_bits)


class _Split(NamedTuple):
    feature: int
    threshold: float


class TreeGrower:
    """Grows one `tree` on a sample that has each example `counts` times, and gives its `outputs` for every example."""

    def __init__(self, table: RankedTable, counts: Array, seed: int) -> None:
        self.tree = Tree()
        self.outputs = np.empty(len(counts))
        self._table = table
        self._counts = counts
        self._is_drawn = counts > 0
        self._sampler = _InputSampler(len(table.values), seed)
        self._amounts = np.empty(len(counts), np.int64)
        self._grow(np.arange(len(counts)), 0, 0)

    def _grow(self, reached: Array, depth: int, constant: int) -> int:
        """Add the node that these examples reach and all under it, and return its number. `constant` is for `draw`."""
        rows = reached.compress(self._is_drawn[reached])
        counts = self._counts[rows]
        outcomes = self._table.outcomes[rows]
        size = int(counts.sum())
        mean = counts @ outcomes / size
        node = self.tree.add_leaf(mean)
        split = None
        deviations = outcomes - mean
        if depth < MAX_DEPTH and size >= 2 * MIN_LEAF and counts @ deviations**2 / size > _EPSILON:
            inputs, constant = self._sampler.draw(constant, self._table.constant_inputs(rows))
            self._amounts[rows] = self._pack(counts * deviations, counts)
            split = self._best_split(rows, inputs, size) if inputs else None
        if not split:
            self.outputs[reached] = mean
            return node
        goes_left = self._table.values[split.feature][reached] <= np.float64(split.threshold)
        self.tree.feature[node] = split.feature
        self.tree.threshold[node] = split.threshold
        self.tree.children_left[node] = self._grow(reached.compress(goes_left), depth + 1, constant)
        self.tree.children_right[node] = self._grow(reached.compress(~goes_left), depth + 1, constant)
        return node

    def _pack(self, deviations: Array, counts: Array) -> Array:
        """Put fixed-point deviations in the high bits and counts in the low bits, so that one pass sums both."""
        scaled = (deviations * (2.0**62 / np.abs(deviations).sum())).astype(np.int64)
        return np.asarray(scaled & ~self._table.low_bits | counts)

    def _best_split(self, rows: Array, inputs: list[int], size: int) -> _Split | None:
        """Find the cut that most lowers the squared error. Of equal cuts, that of the input drawn first is taken."""
        table = self._table
        keys = table.keys_of(np.array(inputs), rows)
        keys.sort(axis=1)
        gains = self._gains(keys, size)
        best = gains.max(axis=1)
        # Equal values cannot be parted. That seldom changes which input is best, so only the leaders are checked.
        checked = set()
        while (row := (best >= best.max() * _AS_GOOD).argmax()) not in checked:
            gains[row, :-1] *= (keys[row, 1:] ^ keys[row, :-1]) > table.low_bits
            best[row] = gains[row].max()
            checked.add(row)
        if not best[row]:
            return None
        cut = gains[row].argmax()
        below, above = table.values[inputs[row], keys[row, cut : cut + 2] & table.low_bits].tolist()
        return _Split(inputs[row], (below + above) / 2)

    def _gains(self, keys: Array, size: int) -> Array:
        """Return what a cut after each of the sorted keys gains, on some scale. It is 0 if a side is too small."""
        low_bits = self._table.low_bits
        left = self._amounts.take(keys & low_bits, mode="clip")
        left.cumsum(axis=1, out=left)
        gains = np.square(left, dtype=float)
        left &= low_bits
        gains *= _cut_weights(size).take(left, mode="clip")
        return np.asarray(gains)


def _cut_weights(size: int) -> Array:
    """Return the weight of a cut's squared sum, by how many of the `size` examples are on its left."""
    sizes = np.arange(MIN_LEAF, size - MIN_LEAF + 1, dtype=float)
    weights = np.zeros(size + 1)
    weights[MIN_LEAF:-MIN_LEAF] = 1 / (sizes * sizes[::-1])
    return weights


class _InputSampler:
    """Draws the inputs to try at each node, by a shuffle that goes on from node to node, as scikit-learn's does."""

    def __init__(self, width: int, seed: int) -> None:
        self._order = list(range(width))
        self._wanted = max(int(INPUT_SHARE * width), 1)
        self._numbers = _xorshift(np.random.RandomState(seed).randint(_MAX_INT32))

    def draw(self, known: int, constant: Collection[int]) -> tuple[list[int], int]:
        """Return the inputs to try, and how many `constant` ones were met here or were `known` from the nodes above.

        The order holds the known ones first, then those met here, those not yet drawn, and last those to try.
        """
        order = self._order
        drawn_known = 0
        found = 0
        end = len(order)
        for visited in range(len(order)):
            if end <= known + found or (visited >= self._wanted and end < len(order)):
                break
            place = drawn_known + next(self._numbers) % (end - found - drawn_known)
            if place < known:
                drawn_known += 1
                continue
            place += found
            if order[place] in constant:
                target = known + found
                found += 1
            else:
                end -= 1
                target = end
            order[place], order[target] = order[target], order[place]
        return order[end:][::-1], known + found


def _xorshift(state: int) -> Iterator[int]:
    """Yield Marsaglia's 32-bit xorshift numbers, without their top bit."""
    while True:
        state ^= (state << 13) & 0xFFFFFFFF
        state ^= state >> 17
        state ^= (state << 5) & 0xFFFFFFFF
        yield state & _MAX_INT32
