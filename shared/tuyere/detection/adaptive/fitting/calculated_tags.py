"""Choosing the calculated tags that a monitor takes."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from tuyere.detection.adaptive.calculated_tags import CalculatedTags
from tuyere.detection.fit_options import FitOptions, reason_unusable
from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.errors import listing
from tuyere.models.modelfile import Array
from tuyere.plant.calculated_tags import formula_inputs, formulas_of
from tuyere.plant.calculator import Calculator
from tuyere.plant.config import Plant
from tuyere.plant.expressions import parse
from tuyere.plant.tag_types import Kind, numbered
from tuyere.plant.tags import known_tag

HOW_TO_WATCH = "give it watch = true if the monitor should take it"


def is_watched_as_it_is(name: str, plant: Plant) -> bool:
    """Whether a furnace's monitor takes this tag as a signal of its own, and not through a built-in feature.

    Each zone is watched by itself, because the sum hides a rise in one.
    """
    return not known_tag(name) or plant.redefines(name) or bool(numbered("heat_load", [name]))


def inputs_to_keep(columns: Iterable[str], options: FitOptions) -> set[str]:
    """Return the columns that the tags with `watch = true` need, even if the monitor has no other use for them."""
    calculator = Calculator.of(options.plant, options.furnace.constants, columns)
    return set(calculator.select(name for name in calculator.formulas if options.plant.tag(name).watch).sent)


def choose_calculated_tags(
    inputs: InputSpec, on_blast: Array, unused: Collection[str], options: FitOptions
) -> tuple[CalculatedTags | None, dict[str, str]]:
    """Return the tags that are taken, and why others are not. `on_blast` has the inputs' values, with NaN off blast.

    A known tag with a formula is taken as if it were sent, unless the monitor leaves that tag `unused`.
    """
    plant = options.plant
    calculator = Calculator.of(plant, options.furnace.constants, inputs.tags)
    columns = CalculatedTags(calculator=calculator.select(calculator.formulas)).calculate(Memory(), inputs, on_blast)
    is_blowing = ~np.isnan(on_blast).all(axis=1)
    usual = {}
    reasons = {}
    for tag in map(plant.tag, formulas_of(plant)):
        is_known = bool(known_tag(tag.name)) and not plant.redefines(tag.name)
        if tag.watch is False or (is_known and tag.name in unused and not tag.watch):
            continue
        if not (tag.watch or is_known) and (risk := _risk_of_false_alarms(tag.name, plant)):
            reasons[tag.name] = f"{risk}; {HOW_TO_WATCH}"
        elif tag.name not in calculator:
            reasons[tag.name] = f"the monitor has no {listing(calculator.lacking[tag.name])}"
        elif reason := reason_unusable(
            pd.Series(columns[tag.name][is_blowing]), options.parameters.training.most_missing
        ):
            reasons[tag.name] = reason
        else:
            usual[tag.name] = float(np.nanmedian(columns[tag.name]))
    return CalculatedTags(calculator=calculator, usual=usual).select(usual), reasons


def _risk_of_false_alarms(name: str, plant: Plant) -> str | None:
    """Say why a tag is not watched by default. One is if it only combines signals that are watched as they are."""
    pending = [name]
    measured = set()
    seen = set()
    while pending:
        tag = plant.tag(pending.pop())
        if tag.setting:
            return f"{tag.name} is set by operators"
        if tag.kind is not Kind.READING:
            return f"{tag.name} is not a reading"
        if not is_watched_as_it_is(tag.name, plant):
            return f"the monitor's own signals cover {tag.name}, and allow for routine changes"
        if not tag.formula:
            measured.add(tag.name)
        elif not parse(tag.formula).is_smooth:
            return "it moves in steps"
        elif parse(tag.formula).look_back:
            return "a trailing mean only repeats its inputs, and later"
        else:
            new = [other for other in formula_inputs(plant, tag.name) if other not in seen]
            seen.update(new)
            pending += new
    return f"it only repeats {listing(measured)}" if len(measured) == 1 else None
