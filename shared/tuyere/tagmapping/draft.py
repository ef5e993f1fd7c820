"""A first tag map for `plant.toml`, from a sample. A wrong line is worse than none, so any doubt is a comment."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from tuyere.errors import listing
from tuyere.plant.tags import TAGS, spelling_key
from tuyere.plant.typical_ranges import (
    describe_unusual_values,
    fitting_units,
    format_rounded,
    nonzero_median,
    usual_level,
)
from tuyere.plant.units import can_convert, conversion
from tuyere.tagmapping.name_matching import NUMBERED, Meaning, meanings

_IMPERIAL = {"scfm", "kscfm", "gpm", "psi", "°F", "ft", "in", "ft/s", "lb", "lb/NT"}


class Guess(NamedTuple):
    tag: str
    unit: str
    level: float | None  # in the tag's unit; None if the values are not usual for it


@dataclass
class Line:
    """A column, what it may be, and why it is not mapped if it is not."""

    heading: str
    meaning: Meaning
    stated_unit: str
    typical: float | None
    guesses: list[Guess] = field(default_factory=list)
    problem: str = ""


def draft_map(samples: Mapping[str, Sequence[float]], units: Mapping[str, str], furnace: str) -> list[Line]:
    """A line for each heading. `units` are those given apart from the headings, as in a units row."""
    lines = [
        _line(heading, meaning, units.get(heading, ""), samples[heading])
        for heading, meaning in meanings(samples).items()
    ]
    _leave_other_furnaces(lines, furnace)
    _rule_out_imperial(lines)
    _weigh_top_pressure(lines)
    _number(lines)
    _refuse_rivals(lines)
    return lines


def as_toml(lines: Sequence[Line], section: str) -> str:
    """
    >>> print(as_toml(draft_map({"HB_PRESS": [3.8], "X7": [12]}, {}, "bf1"), "furnaces.bf1.columns"))
    [furnaces.bf1.columns]
    "HB_PRESS" = { tag = "blast_pressure", unit = "bar" }  # about 380 kPa; unit judged by size
    # "X7" = "?"  # about 12: not recognised
    """
    return "\n".join([f"[{section}]", *map(_written, sorted(lines, key=lambda line: bool(line.problem)))])


def _line(heading: str, meaning: Meaning, unit_below: str, values: Sequence[float]) -> Line:
    unit = unit_below or meaning.unit
    line = Line(heading, meaning, unit, nonzero_median(values))
    tags = [tag for tag in meaning.tags if not unit or can_convert(unit, tag)]
    line.guesses = [
        Guess(tag, fitting, level)
        for tag in tags
        for fitting in ([unit] if unit else fitting_units(TAGS[tag], values))
        if (level := usual_level(TAGS[tag], fitting, values)) is not None
    ]
    if not meaning.tags or not (meaning.sure or line.guesses):
        line.problem = "not recognised"
    elif not line.guesses:
        tag = TAGS[(tags or meaning.tags)[0]]
        line.guesses = [Guess(tag.name, unit if unit and tags else tag.unit, None)]
        why = describe_unusual_values(tag, unit, values) if tags else f"its unit is not one of {tag.name}"
        line.problem = why or "no value to check"
    elif not meaning.sure:
        line.problem = "the name is only partly understood"
    elif meaning.unit and not _same(meaning.unit, unit, line.guesses[0].tag):
        line.problem = "the heading gives another unit"
    elif not unit and line.guesses[0].unit == "fraction" and line.guesses[0].tag != "gas_utilisation":
        line.problem = "a dead analyser reads the same"
    elif not unit and line.guesses[0].tag == "permeability":
        line.problem = "plants scale it in ways that size cannot tell; left out, it is worked out"
    return line


def _same(unit: str, other: str, tag: str) -> bool:
    return can_convert(unit, tag) and conversion(unit, TAGS[tag].unit) == conversion(other, TAGS[tag].unit)


def _standing(lines: list[Line]) -> list[Line]:
    return [line for line in lines if not line.problem]


def _leave_other_furnaces(lines: list[Line], furnace: str) -> None:
    if len({line.meaning.furnace for line in lines} - {None}) > 1:
        ours = [int(number) for number in re.findall(r"\d+", furnace)]
        for line in _standing(lines):
            if line.meaning.furnace not in (None, *ours):
                line.problem = f"it is of furnace {line.meaning.furnace}; see --furnace"


def _rule_out_imperial(lines: list[Line]) -> None:
    """A top temperature of 200 is in °C if some column can only be metric, and none only imperial."""
    systems = [
        {any(_same(unit, guess.unit, guess.tag) for unit in _IMPERIAL) for guess in line.guesses}
        for line in _standing(lines)
        if TAGS[line.guesses[0].tag].unit in ("°C", "kPa", "Nm³/min")
    ]
    if {False} in systems and {True} not in systems:
        for line in lines:
            line.guesses = [guess for guess in line.guesses if guess.unit not in _IMPERIAL] or line.guesses


def _weigh_top_pressure(lines: list[Line]) -> None:
    """Top pressures differ too much between furnaces for size alone to tell the unit, but pressure drops do not."""
    blast = [guess.level for line in _standing(lines) for guess in line.guesses if guess.tag == "blast_pressure"]
    if len(blast) == 1 and blast[0]:
        for line in _standing(lines):
            line.guesses = [
                guess
                for guess in line.guesses
                if guess.tag != "top_pressure"
                or not describe_unusual_values(TAGS["pressure_drop"], None, [blast[0] - (guess.level or 0)])
            ] or line.guesses


def _number(lines: list[Line]) -> None:
    """Uptakes and rods keep their numbers. Those with a letter or a direction take the free ones, in order."""
    for family in NUMBERED:
        members = [line for line in lines if line.meaning.place and [g.tag for g in line.guesses[:1]] == [family]]
        places = list(dict.fromkeys(line.meaning.place for line in members))
        free = (str(number) for number in count(1) if str(number) not in places)
        numbers = {place: place if re.fullmatch(r"\d\d?", place) else next(free) for place in places}
        for line in members:
            name = f"{family}_{numbers[line.meaning.place]}"
            line.guesses = [guess._replace(tag=name) for guess in line.guesses if guess.tag == family]


def _refuse_rivals(lines: list[Line]) -> None:
    claims = Counter(tag for line in _standing(lines) for tag in {guess.tag for guess in line.guesses})
    # A key of the map also catches its other spellings, and itself with something in brackets.
    caught = Counter(
        key
        for line in lines
        for plain in [unicodedata.normalize("NFKC", line.heading)]
        for key in {spelling_key(line.heading), spelling_key(re.sub(r"(?<=.)[(\[].+[)\]]$", "", plain))}
    )
    for line in _standing(lines):
        if len(line.guesses) > 1:
            line.problem = "several fit"
        elif claims[line.guesses[0].tag] > 1:
            line.problem = "another column fits this tag too; choose one"
        elif caught[spelling_key(line.heading)] > 1:
            line.problem = "another heading is spelt almost the same; rename one"


def _written(line: Line) -> str:
    key, guess = _quoted(line.heading), line.guesses[0] if line.guesses else None
    # The unit is always given, since that is what lets the reader pass over brackets that hold none.
    entry = f'{key} = {{ tag = "{guess.tag}", unit = {_quoted(guess.unit)} }}' if guess else f'{key} = "?"'
    if guess and not line.problem:
        return f"{entry}  # {_level(guess)}{'' if line.stated_unit else '; unit judged by size'}"
    logged = (
        "only zeros" if line.typical is None else f"about {format_rounded(line.typical)} {line.stated_unit}".strip()
    )
    remark = line.problem if line.problem.startswith("about") else f"{logged}: {line.problem}"
    if len(line.guesses) > 1:
        remark += f": {listing(f'{guess.tag} in {guess.unit} ({_level(guess)})' for guess in line.guesses)}"
    return f"# {entry}  # {_printable(remark)}"


def _level(guess: Guess) -> str:
    tag = TAGS.get(guess.tag) or TAGS[guess.tag.rpartition("_")[0]]
    return f"about {format_rounded(guess.level or 0)} {tag.unit}"


def _quoted(text: str) -> str:
    return '"' + _printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else f"\\U{ord(char):08X}" for char in text)
