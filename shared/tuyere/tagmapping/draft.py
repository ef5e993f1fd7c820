"""Drafts a tag map for `plant.toml`. A wrong line is worse than none, so a doubtful line becomes a comment."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from math import isclose
from typing import NamedTuple

from tuyere.errors import listing
from tuyere.plant.tag_types import FAMILIES, Tag
from tuyere.plant.tags import TAGS, known_tag, spelling_key
from tuyere.plant.typical_ranges import (
    describe_unusual_values,
    fitting_units,
    format_rounded,
    nonzero_median,
    usual_level,
)
from tuyere.plant.units import can_convert, conversion
from tuyere.tagmapping.name_matching import HeadingMatch, match_headings

_IMPERIAL = {"scfm", "kscfm", "gpm", "psi", "°F", "ft", "in", "ft/s", "lb", "lb/NT"}
# What is usual for each Nm³/min of wind, in the tag's unit.
_FOR_EACH_WIND = {
    "coal_injection": (0.002, 0.02),
    "coal_set_point": (0.002, 0.02),
    "production": (0.03, 0.1),
    "bosh_gas_volume": (1.15, 1.9),
}


class Guess(NamedTuple):
    tag: str
    unit: str
    level: float | None  # in the tag's unit; None if the values are not usual for it


@dataclass
class DraftLine:
    """A column, and the tags that it may be. It is mapped only if there is no `problem`."""

    heading: str
    match: HeadingMatch
    stated_unit: str
    median: float | None
    guesses: list[Guess] = field(default_factory=list)
    problem: str = ""
    hint: str = ""


def draft_map(samples: Mapping[str, Sequence[float]], units: Mapping[str, str], furnace: str) -> list[DraftLine]:
    """Return a line for each heading. `units` has those that are not in the headings, such as from a units row."""
    matches = match_headings(samples).items()
    lines = [_draft_line(heading, match, units.get(heading, ""), samples[heading]) for heading, match in matches]
    _reject_other_furnaces(lines, furnace)
    _rule_out_imperial(lines)
    _choose_top_pressure_unit(lines)
    _choose_units_by_wind(lines)
    _doubt_coal_set_point(lines)
    _number_places(lines)
    _reject_conflicts(lines)
    _offer_set_point_as_coal(lines)
    return lines


def as_toml(lines: Sequence[DraftLine], section: str) -> str:
    """
    >>> print(as_toml(draft_map({"HB_PRESS": [3.8], "X7": [12]}, {}, "bf1"), "furnaces.bf1.columns"))
    [furnaces.bf1.columns]
    "HB_PRESS" = { tag = "blast_pressure", unit = "bar" }  # about 380 kPa; unit judged by size
    # "X7" = "?"  # about 12: not recognised
    """
    return "\n".join([f"[{section}]", *map(_format_line, sorted(lines, key=lambda line: bool(line.problem)))])


def _draft_line(heading: str, match: HeadingMatch, unit_below: str, values: Sequence[float]) -> DraftLine:
    unit = unit_below or match.unit
    line = DraftLine(heading, match, unit, nonzero_median(values))
    tags = [tag for tag in match.tags if not unit or can_convert(unit, tag)]
    line.guesses = [
        Guess(tag, fitting, level)
        for tag in tags
        for fitting in ([unit] if unit else fitting_units(_tag_at(tag, match.place), values))
        if (level := usual_level(_tag_at(tag, match.place), fitting, values)) is not None
    ]
    if not match.tags or not (match.sure or line.guesses):
        line.problem = "not recognised"
    elif not line.guesses:
        tag = TAGS[(tags or match.tags)[0]]
        line.guesses = [Guess(tag.name, unit if unit and tags else tag.unit, None)]
        why = describe_unusual_values(tag, unit, values) if tags else f"its unit is not one of {tag.name}"
        line.problem = why or "no value to check"
    elif not match.sure:
        line.problem = "the name is only partly understood"
    elif match.unit and not _is_same_unit(match.unit, unit, line.guesses[0].tag):
        line.problem = "the heading gives another unit"
    elif not unit and line.guesses[0].unit == "fraction" and line.guesses[0].tag != "gas_utilisation":
        line.problem = "a dead analyser reads the same"
    elif not unit and line.guesses[0].tag == "permeability":
        line.problem = "plants scale it in ways that size cannot tell; left out, it is worked out"
    return line


def _tag_at(name: str, place: str) -> Tag:
    """One zone has less heat load than the whole furnace."""
    return (known_tag(f"{name}_1") if place else None) or TAGS[name]


def _is_same_unit(unit: str, other: str, tag: str) -> bool:
    return can_convert(unit, tag) and conversion(unit, TAGS[tag].unit) == conversion(other, TAGS[tag].unit)


def _mapped_lines(lines: list[DraftLine]) -> list[DraftLine]:
    return [line for line in lines if not line.problem]


def _reject_other_furnaces(lines: list[DraftLine], furnace: str) -> None:
    if len({line.match.furnace for line in lines} - {None}) > 1:
        ours = [int(number) for number in re.findall(r"\d+", furnace)]
        for line in _mapped_lines(lines):
            if line.match.furnace not in (None, *ours):
                line.problem = f"it is of furnace {line.match.furnace}; see --furnace"


def _rule_out_imperial(lines: list[DraftLine]) -> None:
    """Drop imperial guesses if some column can only be metric, and none can only be imperial."""
    systems = [
        {any(_is_same_unit(unit, guess.unit, guess.tag) for unit in _IMPERIAL) for guess in line.guesses}
        for line in _mapped_lines(lines)
        if TAGS[line.guesses[0].tag].unit in ("°C", "kPa", "Nm³/min")
    ]
    if {False} in systems and {True} not in systems:
        for line in lines:
            line.guesses = [guess for guess in line.guesses if guess.unit not in _IMPERIAL] or line.guesses


def _choose_top_pressure_unit(lines: list[DraftLine]) -> None:
    """Choose the top pressure's unit by the pressure drop that it implies, which varies less between furnaces."""
    blast = _levels(lines, "blast_pressure")
    if len(blast) == 1:
        for line in _mapped_lines(lines):
            line.guesses = [
                guess
                for guess in line.guesses
                if guess.tag != "top_pressure"
                or not describe_unusual_values(TAGS["pressure_drop"], None, [blast[0] - (guess.level or 0)])
            ] or line.guesses


def _levels(lines: list[DraftLine], tag: str) -> list[float]:
    """Return every level that a tag may have, by the lines that are still mapped."""
    return [guess.level for line in _mapped_lines(lines) for guess in line.guesses if guess.tag == tag and guess.level]


def _choose_units_by_wind(lines: list[DraftLine]) -> None:
    """Drop the guesses that do not fit the furnace's size, which its wind shows."""
    mapped = _mapped_lines(lines)
    certain = [line.guesses[0] for line in mapped if len(line.guesses) == 1]
    for line in mapped:
        if line.guesses[0].tag == "blast_volume":
            fitting = [wind for wind in line.guesses if all(_fits_wind(guess, wind.level) for guess in certain)]
            line.guesses = fitting or line.guesses
    winds = _levels(lines, "blast_volume")
    for line in mapped:
        fitting = [guess for guess in line.guesses if any(_fits_wind(guess, wind) for wind in winds)]
        line.guesses = fitting or line.guesses


def _fits_wind(guess: Guess, wind: float | None) -> bool:
    if guess.tag not in _FOR_EACH_WIND or not (guess.level and wind):
        return True
    low, high = _FOR_EACH_WIND[guess.tag]
    return low <= guess.level / wind <= high


def _doubt_coal_set_point(lines: list[DraftLine]) -> None:
    """Without a unit it may be in kg/t, unless it is near the coal in t/h, or far from the coal in kg/t."""
    certain = {line.guesses[0].tag: line.guesses[0].level for line in _mapped_lines(lines) if len(line.guesses) == 1}
    for line in _mapped_lines(lines):
        if line.guesses[0].tag == "coal_set_point" and not line.stated_unit:
            level = line.guesses[0].level or 0
            is_near = {tag: isclose(level, other, rel_tol=0.3) for tag, other in certain.items() if other}
            if is_near.get("coal_rate", not is_near.get("coal_injection")):
                line.problem = "it may be in kg/t"


def _number_places(lines: list[DraftLine]) -> None:
    """Number the members of each family. Those named by a letter or a direction take the free numbers, in order."""
    for family in FAMILIES:
        members = [line for line in lines if line.match.place and [g.tag for g in line.guesses[:1]] == [family]]
        places = list(dict.fromkeys(line.match.place for line in members))
        free = (str(number) for number in count(1) if str(number) not in places)
        numbers = {place: place if re.fullmatch(r"\d\d?", place) else next(free) for place in places}
        for line in members:
            name = f"{family}_{numbers[line.match.place]}"
            line.guesses = [guess._replace(tag=name) for guess in line.guesses if guess.tag == family]


def _reject_conflicts(lines: list[DraftLine]) -> None:
    """Reject lines with several guesses, and lines that compete for one tag or one key."""
    claims = Counter(tag for line in _mapped_lines(lines) for tag in {guess.tag for guess in line.guesses})
    # A key of the map also matches its other spellings, and itself followed by something in brackets.
    caught: Counter[str] = Counter()
    for line in lines:
        without_brackets = re.sub(r"(?<=.)[(\[].+[)\]]$", "", unicodedata.normalize("NFKC", line.heading))
        caught.update({spelling_key(line.heading), spelling_key(without_brackets)})
    for line in _mapped_lines(lines):
        if len(line.guesses) > 1:
            line.problem = "several fit"
        elif claims[line.guesses[0].tag] > 1:
            line.problem = "another column fits this tag too; choose one"
        elif caught[spelling_key(line.heading)] > 1:
            line.problem = "another heading is spelt almost the same; rename one"


def _offer_set_point_as_coal(lines: list[DraftLine]) -> None:
    """It is not mapped so unasked, because a set point does not show that the injection has tripped."""
    if not _levels(lines, "coal_injection"):
        for line in _mapped_lines(lines):
            if line.guesses[0].tag == "coal_set_point":
                line.hint = "; advice on coal and the bosh gas need coal_injection: with no meter, map this to it"


def _format_line(line: DraftLine) -> str:
    key = _toml_string(line.heading)
    guess = line.guesses[0] if line.guesses else None
    # The unit is always given, because then the reader ignores brackets that hold no unit.
    entry = f'{key} = {{ tag = "{guess.tag}", unit = {_toml_string(guess.unit)} }}' if guess else f'{key} = "?"'
    if guess and not line.problem:
        return f"{entry}  # {_format_level(guess)}{'' if line.stated_unit else '; unit judged by size'}{line.hint}"
    size = "only zeros" if line.median is None else f"about {format_rounded(line.median)} {line.stated_unit}".strip()
    remark = line.problem if line.problem.startswith("about") else f"{size}: {line.problem}"
    if len(line.guesses) > 1:
        remark += f": {listing(f'{guess.tag} in {guess.unit} ({_format_level(guess)})' for guess in line.guesses)}"
    return f"# {entry}  # {_printable(remark)}"


def _format_level(guess: Guess) -> str:
    tag = TAGS.get(guess.tag) or TAGS[guess.tag.rpartition("_")[0]]
    return f"about {format_rounded(guess.level or 0)} {tag.unit}".strip()


def _toml_string(text: str) -> str:
    return '"' + _printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else f"\\U{ord(char):08X}" for char in text)
