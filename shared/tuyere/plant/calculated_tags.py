"""The tags to which a config gives a formula: what each takes, their order, and the checks of them."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from tuyere.errors import InputError, suggestion
from tuyere.plant.expressions import parse, require_window
from tuyere.plant.formulas import FORMULAS, Constants, formulas_using
from tuyere.plant.tag_types import Kind, numbered
from tuyere.plant.tags import INDICATORS, TAGS, known_tag, spelling_key

if TYPE_CHECKING:
    from tuyere.plant.config import Plant

MAX_FORMULAS = 500

_CONSTANTS = frozenset(Constants.model_fields) - {"flame_coefficients"}

_OTHER_FIGURES = "production", "slag_rate", "utilisation_coefficient", "upper_pressure_drop", "lower_pressure_drop"


def formulas_of(plant: "Plant") -> dict[str, str]:
    """Return the text of each calculated tag's formula. `plant` is one furnace's view, here and below."""
    return {name: settings.formula for name, settings in plant.tags.items() if settings.formula}


def formula_inputs(plant: "Plant", name: str) -> list[str]:
    """Return the tags that a calculated tag's formula names. Its other names are constants."""
    return [tag for tag in parse(plant.tag(name).formula).names if tag in plant.tags or tag not in _CONSTANTS]


def tags_using(plant: "Plant", name: str) -> set[str]:
    """Return the derived and calculated tags that may rest on a tag, directly or through others."""
    named = {tag: parse(text).names for tag, text in formulas_of(plant).items()}
    found: set[str] = set()
    pending = [name]
    while pending:
        tag = pending.pop()
        built_in = [] if plant.redefines(tag) else formulas_using(tag)
        users = {user for user in built_in if user not in named and not plant.redefines(user)}
        users.update(user for user, names in named.items() if tag in names)
        pending += users - found
        found |= users
    return found


def check_formulas(plant: "Plant", section: str) -> None:
    """Raise InputError for the first formula that cannot be used. `section` is where the config has the tags."""
    formulas = formulas_of(plant)
    if len(formulas) > MAX_FORMULAS:
        raise InputError(f"{section} has over {MAX_FORMULAS} formulas; remove some")
    for name in formulas:
        try:
            _check_formula(plant, name)
        except InputError as error:
            raise InputError(f"{section}.{name}.formula: {error}") from None
    try:
        formula_order(formulas)
    except InputError as error:
        raise InputError(f"{section}.{error}") from None


def undeclared_inputs(plant: "Plant") -> dict[str, str]:
    """Return the tags that formulas name and that are neither known nor under [tags], each with a tag that names it."""
    named = {tag: name for name in formulas_of(plant) for tag in formula_inputs(plant, name)}
    return {
        tag: name for tag, name in named.items() if tag not in plant.tags and (not known_tag(tag) or tag in INDICATORS)
    }


def require_known_inputs(plant: "Plant", sent: Collection[str]) -> None:
    """Raise InputError if a formula names an undeclared tag that is not among those `sent`. The config cannot tell."""
    for tag, name in undeclared_inputs(plant).items():
        if tag not in sent:
            choices = [other for other in (*sent, *plant.tags, *TAGS, *sorted(_CONSTANTS)) if other != name]
            raise InputError(
                f"tags.{name}.formula: {tag[:40]!r} is not a known tag, and the data has none; "
                f"list it under [tags] with its unit if it will be sent, or {suggestion(tag, choices)}"
            )


def _check_formula(plant: "Plant", name: str) -> None:
    is_figure = name in FORMULAS or name in _OTHER_FIGURES or numbered("heat_load", [name])
    if known_tag(name) and not plant.redefines(name) and not is_figure:
        raise InputError(f"Tuyere's models take {name} as it is measured; give the calculated tag another name")
    if plant.tag(name).kind is not Kind.READING:
        raise InputError("a calculated tag takes its kind from its inputs; remove kind")
    if not (inputs := formula_inputs(plant, name)):
        raise InputError("it names no tag, so it has no times; calculate it from at least one")
    spellings = {spelling_key(tag): tag for tag in plant.tags}
    for tag in inputs:
        known = known_tag(spelling_key(tag))
        right = spellings.get(spelling_key(tag), known.name if known else tag)
        if tag != right and tag not in plant.tags:
            raise InputError(f"{tag!r} is spelled in another way; write it as {right!r}")


def formula_order(formulas: Mapping[str, str]) -> list[str]:
    """Order a plant's formulas and the built-in ones, so that each comes after those that it may use.

    Raises InputError, which begins with a tag's name, for a cycle or for trailing means that reach back too far.

    >>> [name for name in formula_order({"b": "a / 2", "a": "2 * permeability"}) if name in ("a", "b", "permeability")]
    ['permeability', 'a', 'b']
    """
    if not formulas:
        return list(FORMULAS)
    inputs = {name: (*each.parameters, *numbered(name, formulas)) for name, each in FORMULAS.items()}
    inputs |= {name: parse(text).names for name, text in formulas.items()}
    try:
        order = [name for name in TopologicalSorter(inputs).static_order() if name in inputs]
    except CycleError as error:
        cycle = error.args[1][:0:-1]
        first = next(place for place, name in enumerate(cycle) if name in formulas)
        path = " → ".join([*cycle[first:], *cycle[: first + 1]])
        raise InputError(f"{cycle[first]}.formula: it is in a cycle, {path}; take one of these out") from None
    look_backs: dict[str, timedelta] = {}
    for name in order:
        look_backs[name] = max((look_backs[tag] for tag in inputs[name] if tag in inputs), default=timedelta(0))
        look_backs[name] += parse(formulas[name]).look_back if name in formulas else timedelta(0)
        try:
            require_window(look_backs[name])
        except InputError as error:
            raise InputError(f"{name}.formula: {error}") from None
    return order
