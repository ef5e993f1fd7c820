"""Computing a furnace's derived and calculated tags from the tags that it sends. Arrays go in, and arrays come out."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import timedelta
from functools import cached_property
from itertools import chain
from math import nan
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict, Field

from tuyere.plant.balances import BALANCE_TAGS, FROZEN_AFTER_US, unchanged_since
from tuyere.plant.calculated_tags import formula_inputs, formula_order, formulas_of
from tuyere.plant.config import Plant
from tuyere.plant.expressions import parse
from tuyere.plant.formulas import Constants, derivable_tags, formula_for
from tuyere.plant.trailing import Floats

# A result beyond this is invalid in any unit. A finite range can be written in a model's manifest.
_LARGEST = 1e30


class Calculator(BaseModel):
    """The formulas that a furnace's tags allow: the built-in ones, and those of its config.

    It is plain data, so a model keeps the one that it was trained with. `direct_inputs` has each tag that it computes,
    in order, with the tags that its formula takes. `formulas` has the text of those that are the plant's own.
    `lacking` has the plant's other formulas, each with the tags and constants for want of which it is not computed.

    >>> plant = Plant.model_validate({"tags": {"total": {"formula": "q1 + q2"}}})
    >>> calculator = Calculator.of(plant, Constants(), sent=["q1", "q2", "q3"]).select(["total"])
    >>> calculator.sent
    ['q1', 'q2']
    >>> columns = {"q1": np.array([1.0, 2.0]), "q2": np.array([10.0, nan])}
    >>> calculator.calculate(np.array([60_000_000, 120_000_000]), columns, seconds=60)
    {'total': array([11., nan])}
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    sent: list[str] = []
    direct_inputs: dict[str, list[str]] = {}
    formulas: dict[str, str] = {}
    ranges: dict[str, tuple[float, float]] = {}
    constants: Constants
    lacking: dict[str, list[str]] = Field({}, exclude=True)

    @classmethod
    def of(cls, plant: Plant, constants: Constants, sent: Iterable[str]) -> Self:
        """Find all that can be computed for a furnace. `plant` is its own view, and `sent` the tags that it has."""
        formulas = formulas_of(plant)
        own = {tag for tag in plant.tags if plant.redefines(tag)}
        sent = set(sent).difference(formulas)
        available = set(sent)
        # A calculated zone that lacks an input is still one of the furnace's, so that no sum is partial.
        named = sorted(sent.union(formulas) - own)
        found = {}
        lacking = {}
        for name in formula_order(formulas):
            if name in formulas:
                inputs = formula_inputs(plant, name)
                needed = set(parse(formulas[name]).names).difference(inputs)
            else:
                formula = formula_for(name, named, constants)
                inputs = [tag for tag in formula.inputs(named) if tag in available or constants.assumed(tag) is None]
                needed = set(formula.parameters).intersection(Constants.model_fields)
                if own.intersection([name, *inputs]):
                    continue
            absent = [tag for tag in inputs if tag not in available]
            absent += [key for key in sorted(needed) if getattr(constants, key) is None]
            if inputs and not absent:
                found[name] = inputs
                available.add(name)
            elif name in formulas:
                lacking[name] = absent
        used = {*found}.union(*found.values())
        tags = map(plant.tag, sorted(used))
        return cls(
            sent=sorted(used & sent),
            direct_inputs=found,
            formulas={name: text for name, text in formulas.items() if name in found},
            ranges={tag.name: (max(tag.low, -_LARGEST), min(tag.high, _LARGEST)) for tag in tags},
            constants=constants,
            lacking=lacking,
        )

    def __contains__(self, name: object) -> bool:
        """Whether it computes this tag. For a built-in one that is also sent, it only fills the gaps."""
        return name in self.direct_inputs

    def select(self, names: Iterable[str]) -> Self:
        """Return a calculator of only these tags and what they need. Names that it does not compute are ignored."""
        used = {name for name in names if name in self}
        for name, inputs in reversed(self.direct_inputs.items()):
            if name in used:
                used.update(inputs)
        return type(self)(
            sent=[tag for tag in self.sent if tag in used],
            direct_inputs={name: inputs for name, inputs in self.direct_inputs.items() if name in used},
            formulas={name: text for name, text in self.formulas.items() if name in used},
            ranges={tag: limits for tag, limits in self.ranges.items() if tag in used},
            constants=self.constants,
        )

    def inputs(self, name: str) -> list[str]:
        """Return the sent tags on which a tag rests, directly or through other formulas."""
        return self._sent_inputs.get(name, [])

    def derivable_tags(self, columns: Collection[str]) -> set[str]:
        """Return the hourly tags that some columns give: directly, by its formulas, or by any built-in one."""
        tags = set(columns).difference(self.formulas)
        for name in filter(self.formulas.__contains__, self.direct_inputs):
            if derivable_tags(tags, self.constants, self.formulas).issuperset(self.direct_inputs[name]):
                tags.add(name)
        return derivable_tags(tags, self.constants, self.formulas)

    @property
    def has_trailing_mean(self) -> bool:
        return any(parse(text).look_back for text in self.formulas.values())

    @cached_property
    def look_back(self) -> timedelta:
        """How far before a row `calculate` looks. It also needs the last row before that time."""
        reach: dict[str, timedelta] = defaultdict(timedelta)
        for name, inputs in self.direct_inputs.items():
            reach[name] = max(reach[tag] for tag in inputs)
            if name in self.formulas:
                reach[name] += parse(self.formulas[name]).look_back
            elif name in BALANCE_TAGS:
                reach[name] = max(reach[name], FROZEN_AFTER_US * timedelta.resolution)
        return max(reach.values(), default=timedelta(0))

    def calculate(
        self, times: NDArray[np.int64], columns: Mapping[str, Floats], seconds: ArrayLike, off_blast: ArrayLike = False
    ) -> dict[str, Floats]:
        """Return a column for each tag that it computes, with NaN where an input or the result is missing or invalid.

        `times` are the rows' microseconds, in order, and `seconds` is how long each row stands for: a step, or one
        figure for each row. `columns` has the `sent` tags, with slow tags and analyses already carried forward.
        Built-in ratios have no value in rows that are `off_blast`.

        A row's values depend only on the rows of its `look_back`. `streams.look_back` keeps those between batches.
        """
        none = np.full(len(times), nan)
        known = {tag: self._in_range(tag, columns.get(tag, none)) for tag in self.sent}
        for name, inputs in self.direct_inputs.items():
            arguments = {tag: known[tag] for tag in inputs}
            if name in self.formulas:
                values = parse(self.formulas[name]).evaluate(self._constants | arguments, times, seconds)
            else:
                values = self._built_in(name, arguments, times, off_blast)
            sent = known.get(name, none)
            known[name] = np.where(np.isnan(sent), self._in_range(name, values), sent)
        return {name: known[name] for name in self.direct_inputs}

    def _built_in(
        self, name: str, arguments: Mapping[str, Floats], times: NDArray[np.int64], off_blast: ArrayLike
    ) -> Floats:
        formula = formula_for(name, arguments, self.constants)
        with np.errstate(all="ignore"):
            values = formula.compute({**self._constants, **arguments})
        is_void = np.logical_and(off_blast, formula.needs_blast)
        if name in BALANCE_TAGS:
            is_frozen = times - unchanged_since(times, arguments["top_co"], arguments["top_co2"]) >= FROZEN_AFTER_US
            is_void = is_void | is_frozen
        return np.where(is_void, nan, values)

    def _in_range(self, tag: str, values: Floats) -> Floats:
        low, high = self.ranges[tag]
        return np.where((low <= values) & (values <= high), values, nan)

    @cached_property
    def _constants(self) -> dict[str, Any]:
        return self.constants.model_dump(exclude_none=True)

    @cached_property
    def _sent_inputs(self) -> dict[str, list[str]]:
        found = {tag: [tag] for tag in self.sent}
        for name, inputs in self.direct_inputs.items():
            found[name] = list(dict.fromkeys(chain(found.get(name, []), *(found[tag] for tag in inputs))))
        return found
